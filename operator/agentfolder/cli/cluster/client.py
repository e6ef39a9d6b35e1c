"""Calling a cluster as kubectl would, with its failures put in plain words."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast
from urllib.parse import quote, urlencode

import urllib3
import yaml
from kubernetes import client, config
from kubernetes.stream import ws_client
from websocket import WebSocketException

from agentfolder.api.base import API_VERSION, GROUP
from agentfolder.cli.cluster.tunnel import Tunnel
from agentfolder.cli.errors import CommandError
from agentfolder.controller.kube.decoding import decode
from agentfolder.typedefs import Json

AGENTS_API = f"/apis/{API_VERSION}"
TIMEOUT_SECONDS = 15
# Fewer than kubectl's 500, since an Agent can hold its whole folder.
PAGE_SIZE = 100
POD_NAMESPACE_FILE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_NO_CRD = "this cluster has no Agent resource; install the agentfolder chart first"


class ForbiddenError(CommandError):
    """The user lacks a right."""


class StaleWriteError(CommandError):
    """The object has changed since it was read."""


class Cluster:
    """A client for one namespace of one cluster."""

    def __init__(self, kubeconfig: str | None, context: str | None, namespace: str | None) -> None:
        # The client logs its retries and failed logins; the failure that follows says it better.
        logging.getLogger("urllib3").setLevel(logging.ERROR)
        settings = client.Configuration()
        own_namespace = _log_in(settings, kubeconfig, context)
        settings.retries = False
        if not settings.verify_ssl:
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        self.namespace = namespace or own_namespace
        self._client = client.ApiClient(settings)

    def agent(self, name: str) -> Json:
        name = name.removeprefix("agent/").removeprefix(f"agent.{GROUP}/")
        path = f"{self._path('agents', AGENTS_API)}/{_segment(name)}"
        if name and (agent := self._call(path)):
            return agent
        if self._call(AGENTS_API) is None:
            raise CommandError(_NO_CRD)
        raise CommandError(f'no Agent "{name}" in namespace "{self.namespace}"; {self._hint(name)}')

    def agents(self, *, all_namespaces: bool) -> Iterator[Json]:
        """The Agents of the namespace or of the cluster, fetched a page at a time."""
        path = f"{AGENTS_API}/agents" if all_namespaces else self._path("agents", AGENTS_API)
        query = {"limit": PAGE_SIZE}
        while page := self._call(f"{path}?{urlencode(query)}"):
            yield from page.get("items") or []
            if not (token := page.get("metadata", {}).get("continue")):
                return
            query["continue"] = token
        raise CommandError(_NO_CRD)

    def patch_spec(self, agent: Json, fields: Json, manager: str) -> None:
        """Set fields of an Agent, or remove those that are None, unless it has changed since."""
        name, version = agent["metadata"]["name"], agent["metadata"]["resourceVersion"]
        # Strict, because an older CRD would drop an unknown field and report success.
        query = urlencode({"fieldManager": manager, "fieldValidation": "Strict"})
        path = f"{self._path('agents', AGENTS_API)}/{_segment(name)}?{query}"
        if not self._call(path, {"metadata": {"resourceVersion": version}, "spec": fields}):
            raise CommandError(f'Agent "{name}" has just been deleted')

    def get(self, resource: str, name: str) -> Json | None:
        return self._call(f"{self._path(resource)}/{_segment(name)}")

    def select(self, resource: str, selector: str) -> list[Json]:
        found = self._call(f"{self._path(resource)}?{urlencode({'labelSelector': selector})}")
        return list((found or {}).get("items") or [])

    def forward(self, pod: str, port: int) -> socket.socket:
        """One connection to a pod's port, through the API server. No local port is opened."""
        path = f"{self._path('pods')}/{_segment(pod)}/portforward?ports={port}"
        try:
            _, url, headers, *_ = self._request(path)
            url = ws_client.get_websocket_url(url)
            websocket = ws_client.create_websocket(self._client.configuration, url, headers)
        except (WebSocketException, OSError, ValueError) as problem:
            cause = str(problem).partition(" -+-+- ")[0]
            fix = "; ask for get and create on pods/portforward" if " 403 " in cause else ""
            raise CommandError(f'cannot forward a port to pod "{pod}": {cause}{fix}') from None
        return cast(socket.socket, Tunnel(websocket))

    def _request(self, path: str, patch: Json | None = None) -> Any:
        return self._client.param_serialize(
            "PATCH" if patch else "GET",
            path,
            header_params={"Content-Type": "application/merge-patch+json"} if patch else None,
            body=patch,
            auth_settings=["BearerToken"],
        )

    def _path(self, resource: str, api: str = "/api/v1") -> str:
        return f"{api}/namespaces/{_segment(self.namespace)}/{resource}"

    def _hint(self, name: str) -> str:
        try:
            agents = [agent["metadata"] for agent in self.agents(all_namespaces=True)]
        except CommandError:
            agents = []
        if elsewhere := [agent["namespace"] for agent in agents if agent["name"] == name]:
            return f"there is one in another namespace: add -n {elsewhere[0]}"
        if here := [agent["name"] for agent in agents if agent["namespace"] == self.namespace]:
            return f"it has {', '.join(here[:10])}"
        return "check the name and -n, or list them with kubectl get agents -A"

    def _call(self, path: str, patch: Json | None = None) -> Json | None:
        """The object at an API path, after any merge patch; None when there is no object."""
        host = self._client.configuration.host
        try:
            request = self._request(path, patch)
            response = self._client.call_api(*request, _request_timeout=TIMEOUT_SECONDS)
            content = response.read()
        except (urllib3.exceptions.HTTPError, client.ApiException, OSError, ValueError) as problem:
            raise CommandError(
                f"cannot reach the cluster at {host}: {_root_cause(problem)}; "
                "check that it is running, or choose another with --context"
            ) from None
        if response.status == 404:
            return None
        if response.status == 401:
            raise CommandError(
                f"the cluster at {host} refused the kubeconfig's login; log in again"
            )
        try:
            body = dict(decode(content))
        except (ValueError, TypeError):
            raise CommandError(f"{host} does not answer like a Kubernetes API server") from None
        if response.status != 200:
            raise _failure(response.status, body.get("message") or f"HTTP {response.status}")
        return body


def _failure(status: int, message: str) -> CommandError:
    if status == 403:
        return ForbiddenError(f"{message}; ask the cluster's administrator for it")
    return StaleWriteError(message) if status == 409 else CommandError(message)


def _segment(name: str) -> str:
    return quote(name, safe="", errors="replace")


def _log_in(settings: Any, kubeconfig: str | None, context: str | None) -> str:
    """Fill in the address and credentials, and return the context's namespace."""
    listed = kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
    files = [Path(name).expanduser() for name in listed.split(os.pathsep) if name]
    files = [file for file in files if os.path.isfile(file) and file.stat().st_size]
    if not files and "KUBERNETES_SERVICE_HOST" in os.environ and listed == "~/.kube/config":
        with _explained("the pod's service account"):
            config.load_incluster_config(settings)
            return POD_NAMESPACE_FILE.read_text().strip()
    if not files:
        raise CommandError(f"no kubeconfig at {listed}; name one with --kubeconfig or KUBECONFIG")
    with _explained(listed):
        # Of several files, kubectl follows the first that names a context; the client, the last.
        documents = [yaml.safe_load(file.read_bytes()) for file in files]
        context = context or next(filter(None, (d.get("current-context") for d in documents)), None)
        contexts = {c["name"]: c for d in reversed(documents) for c in d.get("contexts") or []}
        if context not in contexts:
            cause = f'no context "{context}"' if context else "no current context"
            known = ", ".join(sorted(contexts)) or "it has none"
            raise CommandError(f"{listed} has {cause}; choose one with --context ({known})")
        joined = os.pathsep.join(map(str, files))
        config.load_kube_config(joined, context, settings, persist_config=False)
        return str(contexts[context]["context"].get("namespace") or "default")


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except (config.ConfigException, OSError) as problem:
        raise CommandError(f"cannot log in with {source}: {problem}") from None
    except (yaml.YAMLError, AttributeError, LookupError, TypeError, ValueError):
        # The parser's own words would quote the file, which holds credentials.
        raise CommandError(
            f"{source} is not a kubeconfig; check it with kubectl config view"
        ) from None


def _root_cause(problem: BaseException) -> str:
    while cause := problem.__cause__ or problem.__context__:
        problem = cause
    return getattr(problem, "strerror", None) or str(problem)
