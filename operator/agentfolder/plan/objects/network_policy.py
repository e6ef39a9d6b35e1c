"""The NetworkPolicy, which says who may connect to the pods."""

from agentfolder.plan.names import labels_for
from agentfolder.plan.workload import Workload
from agentfolder.typedefs import Json


def network_policy(workload: Workload) -> Json | None:
    if (peers := workload.agent.spec.allow_from) is None:
        return None
    return {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "spec": {
            "podSelector": {"matchLabels": labels_for(workload.agent.name)},
            "policyTypes": ["Ingress"],
            # A rule with no peers would let everyone in.
            "ingress": [{"from": [peer.as_json() for peer in peers]}] if peers else [],
        },
    }
