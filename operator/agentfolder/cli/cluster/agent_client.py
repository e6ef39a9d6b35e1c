"""An A2A client for an Agent in a cluster, through a port-forward and with its token."""

import base64

from agentfolder.cli.chat_client import A2aClient
from agentfolder.cli.cluster.client import Cluster
from agentfolder.cli.errors import CommandError
from agentfolder.plan.names import HTTP_PORT
from agentfolder.typedefs import Json


def agent_client(cluster: Cluster, name: str, token: str | None) -> A2aClient:
    agent = cluster.agent(name)
    name = agent["metadata"]["name"]
    token = token or _token(cluster, _serving_pod(cluster, agent))
    # The pod is chosen for each message, so that a conversation outlives a rollout.
    return A2aClient(
        f"http://{name}.{cluster.namespace}.svc:{HTTP_PORT}/",
        token,
        tunnel=lambda: cluster.forward(_serving_pod(cluster, agent)["metadata"]["name"], HTTP_PORT),
    )


def _serving_pod(cluster: Cluster, agent: Json) -> Json:
    selector = agent.get("status", {}).get("selector")
    if (
        pods := [pod for pod in cluster.select("pods", selector) if _serves(pod)]
        if selector
        else []
    ):
        return max(pods, key=lambda pod: pod["metadata"]["creationTimestamp"])
    name = agent["metadata"]["name"]
    raise CommandError(
        f'Agent "{name}" has no ready pod; see why with '
        f"agentfolder status {name} -n {cluster.namespace}"
    )


def _serves(pod: Json) -> bool:
    conditions = pod["status"].get("conditions", [])
    ready = any(c["type"] == "Ready" and c["status"] == "True" for c in conditions)
    return ready and "deletionTimestamp" not in pod["metadata"]


def _token(cluster: Cluster, pod: Json) -> str:
    """The first token in the Secret that the pod names: the Agent's, a profile's or ours."""
    references = [
        variable["valueFrom"]["secretKeyRef"]
        for container in pod["spec"]["containers"]
        for variable in container.get("env", [])
        if variable["name"] == "A2A_BEARER_TOKENS" and "valueFrom" in variable
    ]
    if not references:
        raise CommandError(
            "this Agent runs a program of its own, which has no A2A endpoint to talk to"
        )
    name, key = references[0]["name"], references[0]["key"]
    try:
        secret = cluster.get("secrets", name) or {}
    except CommandError as error:
        raise CommandError(f"{error.message}, or give a token with --token") from None
    listed = base64.b64decode(secret.get("data", {}).get(key, "")).decode(errors="replace")
    if tokens := [token.strip() for token in listed.split(",") if token.strip()]:
        return tokens[0]
    raise CommandError(f'Secret "{name}" holds no token under "{key}"; give one with --token')
