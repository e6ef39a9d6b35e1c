"""What a pod runs, read from the pod or its template and not from the operator's records."""

import json
from typing import NamedTuple

from agentfolder.plan.names import COMPONENT_LABEL, VALUES, annotation


class PodRevision(NamedTuple):
    snapshot: str
    """The name of its one ConfigMap."""
    model: str
    image: str


def mounted_by(holder):
    """The ConfigMaps of the folder, for a pod, a ReplicaSet or a Deployment."""
    sources = _pod_of(holder)["spec"]["volumes"][0]["projected"]["sources"]
    return [each["configMap"]["name"] for each in sources]


def revision_in(holder):
    """For a pod, a Job or a Deployment."""
    (container,) = _pod_of(holder)["spec"]["containers"]
    (model,) = (each["value"] for each in container["env"] if each["name"] == "MODEL")
    (snapshot,) = mounted_by(holder)
    return PodRevision(snapshot, model, container["image"])


def revision_named_by(agent_name, entry):
    """The same for an entry of `status.history`."""
    return PodRevision(f"{agent_name}-{entry['snapshot']}-1", entry["model"], entry["image"])


def threshold_in(holder):
    """For a test pod or its Job."""
    return json.loads(annotation(_pod_of(holder), VALUES))["tests"]["threshold"]


def threshold_of(spec):
    """None for a spec with no gate."""
    return spec["tests"].get("threshold", 1) if "tests" in spec else None


def is_test(body):
    return body["metadata"].get("labels", {}).get(COMPONENT_LABEL) == "test"


def end_of(pod):
    """How its container ended. Empty until it has."""
    statuses = pod["status"].get("containerStatuses", ())
    return next((each["state"].get("terminated", {}) for each in statuses), {})


def is_rolled_out(deployment):
    status, wanted = deployment["status"], deployment["spec"]["replicas"]
    is_current = status.get("observedGeneration") == deployment["metadata"]["generation"]
    counts = {status.get(each) for each in ("replicas", "updatedReplicas", "availableReplicas")}
    return is_current and wanted > 0 and counts == {wanted}


def _pod_of(holder):
    return holder["spec"].get("template", holder)
