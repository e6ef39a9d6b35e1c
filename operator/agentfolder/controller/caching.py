"""The operator's rules for its cache: which Agent owns an object, and which fields are kept."""

from collections.abc import Callable

from agentfolder.controller import kinds
from agentfolder.controller.kube.cache import Cache
from agentfolder.controller.kube.resources import Key, Kind
from agentfolder.plan.configmaps import FILES_ANNOTATION
from agentfolder.plan.names import ANNOTATION_PREFIX, CONTAINER, KEEP_CLAIM, agent_of, short_hash
from agentfolder.plan.revisions.revision import KEY_VARIABLE, MODEL_VARIABLES
from agentfolder.plan.revisions.rollout import TEMPLATE_HASH
from agentfolder.plan.status.diagnosis import REVISION
from agentfolder.typedefs import Json

_IDENTITY = ("name", "namespace", "uid", "generation", "deletionTimestamp")


def new_cache() -> Cache:
    return Cache(_owning_agent, trim)


def _owning_agent(kind: Kind, body: Json) -> Key | None:
    metadata = body["metadata"]
    name = metadata["name"] if kind is kinds.AGENT else agent_of(metadata)
    return Key(kinds.AGENT, metadata["namespace"], name) if name else None


def trim(kind: Kind, body: Json) -> Json:
    """The fields that a pass reads. Of annotations only ours: kubectl's holds a Secret's values."""
    return _TRIMMERS.get(kind, _owned)(body)


def _pick(source: Json, *fields: str) -> Json:
    return {field: source[field] for field in fields if field in source}


def _metadata(holder: Json, *more: str) -> Json:
    metadata = holder.get("metadata", {})
    annotations = {
        key: value
        for key, value in (metadata.get("annotations") or {}).items()
        if key in (REVISION, *KEEP_CLAIM)
        or (key.startswith(ANNOTATION_PREFIX) and key != FILES_ANNOTATION)
    }
    return _pick(metadata, *_IDENTITY, *more) | {"annotations": annotations}


def _agent(body: Json) -> Json:
    return {"metadata": _metadata(body)} | _pick(body, "apiVersion", "spec", "status")


def _owned(body: Json) -> Json:
    metadata = _metadata(body)
    # Fields that only status writers manage say nothing about drift, and change all the time.
    metadata["managedFields"] = [
        entry
        for entry in body["metadata"].get("managedFields", ())
        if entry.get("subresource") != "status"
    ]
    return {"metadata": metadata}


def _workload(body: Json) -> Json:
    template = body["spec"]["template"]
    trimmed = {"metadata": _metadata(template), TEMPLATE_HASH: short_hash(template)}
    return {
        "spec": _pick(body["spec"], "replicas", "paused") | {"template": trimmed},
        "status": body.get("status", {}),
    }


def _deployment(body: Json) -> Json:
    """With the image and the model, from which a history is made for an Agent that has none."""
    trimmed = _owned(body) | _workload(body)
    containers = body["spec"]["template"]["spec"]["containers"]
    ours = next((each for each in containers if each["name"] == CONTAINER), containers[0])
    env = [each for each in ours.get("env", ()) if each["name"] in (*MODEL_VARIABLES, KEY_VARIABLE)]
    container = {"image": "", "env": env} | _pick(ours, "image", "command")
    trimmed["spec"]["template"]["spec"] = {"containers": [container]}
    return trimmed


def _job(body: Json) -> Json:
    status = _pick(body.get("status", {}), "active", "conditions")
    return {"metadata": _metadata(body, "creationTimestamp"), "status": status}


def _pod(body: Json) -> Json:
    status = body.get("status", {})
    trimmed = _pick(status, "phase", "reason") | {
        "conditions": [
            each
            for each in status.get("conditions", ())
            if each["type"] in ("PodScheduled", "Ready")
        ]
    }
    for field in ("initContainerStatuses", "containerStatuses"):
        trimmed[field] = [
            _pick(each, "name", "image", "started", "ready", "state", "lastState")
            for each in status.get(field, ())
        ]
    return {"metadata": _metadata(body, "labels"), "status": trimmed}


_TRIMMERS: dict[Kind, Callable[[Json], Json]] = {
    kinds.AGENT: _agent,
    kinds.DEPLOYMENT: _deployment,
    kinds.REPLICA_SET: lambda body: {"metadata": _metadata(body, "labels")} | _workload(body),
    kinds.POD: _pod,
    kinds.JOB: _job,
}
