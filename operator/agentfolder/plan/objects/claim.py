"""The PersistentVolumeClaim that holds SQLite and the workspace, or a Gibson host key."""

from agentfolder.api.agent import StorageSpec
from agentfolder.plan.names import KEEP_CLAIM
from agentfolder.plan.workload import Store, Workload
from agentfolder.typedefs import Json


def claim(workload: Workload) -> Json | None:
    if workload.store is not Store.CLAIM:
        return None
    storage = workload.agent.spec.storage or StorageSpec()
    spec: Json = {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": storage.size}},
    }
    if storage.storage_class_name is not None:
        spec["storageClassName"] = storage.storage_class_name
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"annotations": KEEP_CLAIM},
        "spec": spec,
    }
