"""Kubernetes Events, which mark a change of the Ready condition's reason."""

import logging

from agentfolder.api.base import API_VERSION, KIND
from agentfolder.controller.kinds import EVENT
from agentfolder.controller.kube.client import UNREACHABLE, ApiError, Client, describe
from agentfolder.plan.drift import MANAGER
from agentfolder.plan.reasons import READY_REASONS, Reason
from agentfolder.plan.status.conditions import ready_condition
from agentfolder.typedefs import Json

logger = logging.getLogger(__name__)


async def post_event(client: Client, manifest: Json, status: Json, now: str) -> None:
    before, after = ready_condition(manifest.get("status", {})), ready_condition(status)
    if before.get("reason") == after["reason"]:
        return
    metadata = manifest["metadata"]
    about = {"agent": f"{metadata['namespace']}/{metadata['name']}", "reason": after["reason"]}
    logger.info("%s", after["message"], extra=about)
    try:
        await client.create(EVENT, _event(metadata, after, now))
    except (ApiError, *UNREACHABLE) as failure:
        logger.warning("cannot post an Event: %s", describe(failure), extra=about)


def _event(metadata: Json, ready: Json, now: str) -> Json:
    subject = {key: metadata[key] for key in ("name", "namespace", "uid", "resourceVersion")}
    is_normal = ready["reason"] in {*READY_REASONS, Reason.ROLLING_OUT}
    return {
        "apiVersion": EVENT.api_version,
        "kind": EVENT.name,
        "metadata": {"generateName": f"{metadata['name']}.", "namespace": metadata["namespace"]},
        "involvedObject": {"apiVersion": API_VERSION, "kind": KIND, **subject},
        "type": "Normal" if is_normal else "Warning",
        "reason": ready["reason"],
        "message": ready["message"],
        "source": {"component": MANAGER},
        "count": 1,
        "firstTimestamp": now,
        "lastTimestamp": now,
    }
