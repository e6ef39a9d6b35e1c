"""An A2A client for an Agent in a cluster, through a port-forward and with its token."""

import base64
from contextlib import suppress

from agentfolder.cli.agent.client import A2aClient, TokenRefusedError
from agentfolder.cli.cluster.client import Cluster
from agentfolder.cli.cluster.fleet import is_true
from agentfolder.cli.errors import CommandError
from agentfolder.cli.output.terminal import note
from agentfolder.plan.names import ADMIN_TOKEN_KEY, HTTP_PORT, agent_of
from agentfolder.plan.workload import generated_secret_names
from agentfolder.typedefs import Json


def agent_client(cluster: Cluster, name: str, token: str | None, *, as_admin: bool) -> A2aClient:
    """Without a `token`, it uses the admin's if that is asked for and works, else the Agent's."""
    agent = cluster.agent(name)
    if token:
        return _client(cluster, agent, token)
    reference = _token_reference(_serving_pod(cluster, agent))
    if not as_admin:
        return _client(cluster, agent, _first_token(cluster, reference))
    cause = "No admin token can be read from the Agent's Secret"
    if admin_token := _admin_token(cluster, agent["metadata"]["name"]):
        with suppress(TokenRefusedError):
            admin = _client(cluster, agent, admin_token)
            admin.tasks(limit=1)
            return admin
        cause = "The Agent's server does not know the admin token"
    client = _client(cluster, agent, _first_token(cluster, reference))
    note(f"{cause}, so the ordinary token is used, and only its runs are shown.")
    return client


def _client(cluster: Cluster, agent: Json, token: str) -> A2aClient:
    name = agent["metadata"]["name"]
    # The pod is chosen for each message, so that a conversation outlives a rollout.
    return A2aClient(
        f"http://{name}.{cluster.namespace}.svc:{HTTP_PORT}/",
        token,
        tunnel=lambda: cluster.forward(_serving_pod(cluster, agent)["metadata"]["name"], HTTP_PORT),
    )


def _serving_pod(cluster: Cluster, agent: Json) -> Json:
    selector = agent.get("status", {}).get("selector")
    if selector and (pods := [pod for pod in cluster.select("pods", selector) if _serves(pod)]):
        return max(pods, key=lambda pod: pod["metadata"]["creationTimestamp"])
    name = agent["metadata"]["name"]
    raise CommandError(
        f'Agent "{name}" has no ready pod; see why with '
        f"agentfolder status {name} -n {cluster.namespace}"
    )


def _serves(pod: Json) -> bool:
    return is_true(pod["status"], "Ready") and "deletionTimestamp" not in pod["metadata"]


def _token_reference(pod: Json) -> Json:
    """The Secret key with the pod's tokens: the Agent's, a profile's or ours."""
    references: list[Json] = [
        variable["valueFrom"]["secretKeyRef"]
        for container in pod["spec"]["containers"]
        for variable in container.get("env", [])
        if variable["name"] == "A2A_BEARER_TOKENS" and "valueFrom" in variable
    ]
    if not references:
        raise CommandError(
            "this Agent runs a program of its own, which has no A2A endpoint to talk to"
        )
    return references[0]


def _first_token(cluster: Cluster, reference: Json) -> str:
    name, key = reference["name"], reference["key"]
    try:
        secret = cluster.get("secrets", name) or {}
    except CommandError as error:
        raise CommandError(f"{error.message}, or give a token with --token") from None
    if tokens := [token.strip() for token in _value(secret, key).split(",") if token.strip()]:
        return tokens[0]
    raise CommandError(f'Secret "{name}" holds no token under "{key}"; give one with --token')


def _admin_token(cluster: Cluster, agent_name: str) -> str | None:
    for name in generated_secret_names(agent_name):
        with suppress(CommandError):  # A role may name just one of the two.
            secret = cluster.get("secrets", name) or {}
            is_ours = agent_of(secret.get("metadata", {})) == agent_name
            if is_ours and (token := _value(secret, ADMIN_TOKEN_KEY)):
                return token
    return None


def _value(secret: Json, key: str) -> str:
    return base64.b64decode(secret.get("data", {}).get(key, "")).decode(errors="replace")
