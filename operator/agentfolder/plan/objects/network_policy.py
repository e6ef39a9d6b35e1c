"""The NetworkPolicies, which say who may connect to the pods and where the pods may connect.

Each direction has an object of its own, so that one can be updated while the other is left alone.
"""

from agentfolder.api.core import Peer
from agentfolder.api.egress import EgressRule
from agentfolder.plan.names import (
    INSTANCE_LABEL,
    MANAGED_BY,
    labels_for,
    name_for_egress,
    name_for_tests,
)
from agentfolder.plan.workload import PodRole, Workload
from agentfolder.typedefs import Json

# A node's DNS cache is on the host's network, where no selector finds it. It answers at a
# link-local address or at that of the DNS Service. Public addresses are left out, or port 53
# would carry anything to anyone.
_PRIVATE_RANGES = (
    "10.0.0.0/8",
    "100.64.0.0/10",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "fc00::/7",
)


def network_policy(workload: Workload) -> Json | None:
    """For the pods of the workload's role. Nothing needs to reach a test pod or its sidecars."""
    name, peers = workload.agent.name, workload.agent.spec.allow_from
    if peers is not None and workload.role is PodRole.TEST:
        return _policy(name_for_tests(name), labels_for(name, "test"), "Ingress", [])
    return ingress_policy(name, peers)


def ingress_policy(agent_name: str, peers: list[Peer] | None) -> Json | None:
    """For the pods that serve."""
    if peers is None:
        return None
    # A rule with no peers would let everyone in.
    rules = [{"from": [peer.as_json() for peer in peers]}] if peers else []
    return _policy(agent_name, labels_for(agent_name), "Ingress", rules)


def egress_policy(agent_name: str, rules: list[EgressRule] | None) -> Json | None:
    """For the pods of every role."""
    if rules is None:
        return None
    pods = MANAGED_BY | {INSTANCE_LABEL: agent_name}
    allowed = [*(rule.as_json() for rule in rules), _dns_rule()]
    return _policy(name_for_egress(agent_name), pods, "Egress", allowed)


def _dns_rule() -> Json:
    system = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}}}
    return {
        "to": [system, *({"ipBlock": {"cidr": cidr}} for cidr in _PRIVATE_RANGES)],
        "ports": [{"protocol": protocol, "port": 53} for protocol in ("UDP", "TCP")],
    }


def _policy(name: str, pods: dict[str, str], direction: str, rules: list[Json]) -> Json:
    return {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": {"name": name},
        "spec": {
            "podSelector": {"matchLabels": pods},
            "policyTypes": [direction],
            direction.lower(): rules,
        },
    }
