"""Reaching an Agent's pod from outside the cluster, with its token."""

import base64

from agentfolder.cli.a2a import A2aClient
from agentfolder.cli.cluster.client import Cluster
from agentfolder.cli.output.terminal import Failure
from agentfolder.plan.names import HTTP_PORT
from agentfolder.typedefs import Json


def agent_endpoint(cluster: Cluster, name: str, token: str | None) -> A2aClient:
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
    raise Failure(
        f'Agent "{name}" has no ready pod; see why with '
        f"agentfolder status {name} -n {cluster.namespace}"
    )


def _serves(pod: Json) -> bool:
    conditions = pod["status"].get("conditions", [])
    ready = any(c["type"] == "Ready" and c["status"] == "True" for c in conditions)
    return ready and "deletionTimestamp" not in pod["metadata"]


def _token(cluster: Cluster, pod: Json) -> str:
    """The pod names its Secret, whether that came from the Agent, a profile or the operator."""
    references = [
        variable["valueFrom"]["secretKeyRef"]
        for container in pod["spec"]["containers"]
        for variable in container.get("env", [])
        if variable["name"] == "A2A_BEARER_TOKENS" and "valueFrom" in variable
    ]
    if not references:
        raise Failure("this Agent runs a program of its own, which has no A2A endpoint to talk to")
    name, key = references[0]["name"], references[0]["key"]
    try:
        secret = cluster.get("secrets", name) or {}
    except Failure as failure:
        raise Failure(f"{failure.message}, or give a token with --token") from None
    listed = base64.b64decode(secret.get("data", {}).get(key, "")).decode(errors="replace")
    if tokens := [token.strip() for token in listed.split(",") if token.strip()]:
        return tokens[0]
    raise Failure(f'Secret "{name}" holds no token under "{key}"; give one with --token')
