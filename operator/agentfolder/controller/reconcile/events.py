"""Kubernetes Events, which mark a change of the Ready condition's reason or of the revision.

Of others' Events, only those of a server's failed probes are read.
"""

import logging

from agentfolder.api.base import API_VERSION, KIND
from agentfolder.controller.kinds import EVENT
from agentfolder.controller.kube.client import UNREACHABLE, ApiError, Client, describe
from agentfolder.plan.drift import MANAGER
from agentfolder.plan.reasons import READY_REASONS, Reason
from agentfolder.plan.status.conditions import ready_condition
from agentfolder.plan.status.unready import UnreadyServer
from agentfolder.typedefs import Json

# A kubelet keeps one for each distinct failure.
_MOST_EVENTS = "50"

logger = logging.getLogger(__name__)


async def post_event(client: Client, manifest: Json, status: Json, now: str) -> None:
    earlier, ready, revision = manifest.get("status", {}), ready_condition(status), _wanted(status)
    # An Agent whose status is from before there were revisions has not changed by getting one.
    is_same_revision = _wanted(earlier).get("revision") in (None, revision.get("revision"))
    if ready_condition(earlier).get("reason") == ready["reason"] and is_same_revision:
        return
    if revision:
        which = f"revision {revision['revision']}, {revision.get('digest', 'digest unknown')}"
        ready = ready | {"message": f"[{which}, {revision['outcome']}] {ready['message']}"}
    metadata = manifest["metadata"]
    about = {"agent": f"{metadata['namespace']}/{metadata['name']}", "reason": ready["reason"]}
    logger.info("%s", ready["message"], extra=about)
    # That a new Agent starts to roll out is no news, and it would be a sixth of its writes.
    if not ready_condition(earlier) and ready["reason"] == Reason.ROLLING_OUT:
        return
    try:
        await client.create(EVENT, _event(metadata, ready, now))
    except (ApiError, *UNREACHABLE) as failure:
        logger.warning("cannot post an Event: %s", describe(failure), extra=about)


async def read_probe_events(client: Client, server: UnreadyServer) -> list[Json]:
    """The Events of a pod's failed probes. The right to list them is optional."""
    namespace, selector = server.workload.agent.namespace, server.event_selector
    try:
        return await client.list(EVENT, namespace, fieldSelector=selector, limit=_MOST_EVENTS)
    except (ApiError, *UNREACHABLE) as failure:
        logger.debug("cannot list Events: %s", describe(failure))
        return []


def _wanted(status: Json) -> Json:
    """The entry in the history of the revision that is meant to serve."""
    number = status.get("rollout", {}).get("revision")
    return next((each for each in status.get("history", ()) if each["revision"] == number), {})


def _event(metadata: Json, ready: Json, now: str) -> Json:
    subject = {key: metadata[key] for key in ("name", "namespace", "uid", "resourceVersion")}
    is_normal = ready["reason"] in {*READY_REASONS, Reason.ROLLING_OUT, Reason.TESTING}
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
