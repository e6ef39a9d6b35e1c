"""The PodDisruptionBudget, which keeps a drain from taking several replicas at once."""

from agentfolder.plan.names import labels_for
from agentfolder.plan.workload import Store, Workload
from agentfolder.typedefs import Json


def disruption_budget(workload: Workload) -> Json | None:
    if workload.store is not Store.DATABASE or workload.agent.spec.replicas <= 1:
        return None
    return {
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "spec": {
            "maxUnavailable": 1,
            "selector": {"matchLabels": labels_for(workload.agent.name)},
            # A crashing agent must not hold up a node's drain.
            "unhealthyPodEvictionPolicy": "AlwaysAllow",
        },
    }
