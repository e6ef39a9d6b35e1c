"""The Service in front of the pods."""

from agentfolder.plan.names import labels_for
from agentfolder.plan.workload import Program, Workload
from agentfolder.typedefs import Json


def service(workload: Workload) -> Json | None:
    if workload.port is None:
        return None
    name = "grpc" if workload.program is Program.GIBSON else "http"
    port = {"name": name, "protocol": "TCP", "port": workload.port, "targetPort": name}
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "spec": {"type": "ClusterIP", "selector": labels_for(workload.agent.name), "ports": [port]},
    }
