"""The kinds of object that the operator watches, and how much of each it needs."""

from typing import NamedTuple
from urllib.parse import quote

from agentfolder.api.base import API_VERSION, KIND
from agentfolder.api.crd import PLURAL


class Kind(NamedTuple):
    name: str
    api_version: str
    plural: str
    metadata_only: bool = False
    """Watched without its content, so that memory does not follow the size of the cluster."""
    only_ours: bool = True
    """Watched through the operator's labels."""

    @property
    def root(self) -> str:
        return f"/{'apis' if '/' in self.api_version else 'api'}/{self.api_version}"

    def path(self, namespace: str | None, name: str = "") -> str:
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"{self.root}{scope}/{self.plural}" + (f"/{quote(name, safe='')}" if name else "")


AGENT = Kind(KIND, API_VERSION, PLURAL, only_ours=False)
CONFIG_MAP = Kind("ConfigMap", "v1", "configmaps", metadata_only=True, only_ours=False)
SECRET = Kind("Secret", "v1", "secrets", metadata_only=True, only_ours=False)
DEPLOYMENT = Kind("Deployment", "apps/v1", "deployments")
REPLICA_SET = Kind("ReplicaSet", "apps/v1", "replicasets")
POD = Kind("Pod", "v1", "pods")
SERVICE = Kind("Service", "v1", "services", metadata_only=True)
CLAIM = Kind("PersistentVolumeClaim", "v1", "persistentvolumeclaims", metadata_only=True)
BUDGET = Kind("PodDisruptionBudget", "policy/v1", "poddisruptionbudgets", metadata_only=True)
POLICY = Kind("NetworkPolicy", "networking.k8s.io/v1", "networkpolicies", metadata_only=True)
INGRESS = Kind("Ingress", "networking.k8s.io/v1", "ingresses", metadata_only=True)
HTTP_ROUTE = Kind("HTTPRoute", "gateway.networking.k8s.io/v1", "httproutes", metadata_only=True)

EVENT = Kind("Event", "v1", "events")
LEASE = Kind("Lease", "coordination.k8s.io/v1", "leases")

ALWAYS_WATCHED = (
    *(AGENT, CONFIG_MAP, SECRET, DEPLOYMENT, REPLICA_SET, POD),
    *(SERVICE, CLAIM, BUDGET, POLICY, INGRESS),
)
BY_NAME = {kind.name: kind for kind in (*ALWAYS_WATCHED, HTTP_ROUTE)}


class Key(NamedTuple):
    """One object."""

    kind: Kind
    namespace: str
    name: str

    @property
    def path(self) -> str:
        return self.kind.path(self.namespace, self.name)

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"
