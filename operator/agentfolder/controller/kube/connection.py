"""The API server's address and credentials, from a pod's service account or a kubeconfig."""

import os
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import yaml
from kubernetes.aio import client, config

from agentfolder import __version__
from agentfolder.controller.kube.list_pages import PageLimiter, PageResponse

# A kubeconfig's token may be rotated in its file or by its plugin, like a service account's.
_RELOAD_SECONDS = 2


class CannotStartError(Exception):
    """The operator cannot run against this cluster. The message says why, for a person."""


class Connection:
    """A source of authenticated HTTP sessions with the API server."""

    def __init__(self, configuration: Any, reload: Callable[[], Awaitable[Any]]) -> None:
        self._configuration, self._reload = configuration, reload
        self._tls = client.rest.RESTClientObject(configuration).ssl_context
        self._loaded_at = time.monotonic()
        self.server: str = configuration.host.rstrip("/")
        self.path_prefix = urlsplit(self.server).path
        """Not empty behind a proxy that serves several clusters."""

    def session(
        self,
        middlewares: Sequence[aiohttp.ClientMiddlewareType] = (),
        response_class: type[PageResponse] = PageResponse,
    ) -> aiohttp.ClientSession:
        """A new session. It ignores proxy variables, which are meant for leaving the cluster."""
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self._tls, limit=0),
            headers={"User-Agent": f"agentfolder/{__version__}"},
            middlewares=(PageLimiter(), *middlewares, self._authenticate),
            proxy=self._configuration.proxy,
            response_class=response_class,
        )

    async def _authenticate(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        # Asked for each request, because a pod's loader reads the token file again each minute.
        if token := await self._configuration.get_api_key_with_prefix("BearerToken"):
            request.headers["Authorization"] = token.strip()
        request.server_hostname = self._configuration.tls_server_name
        response = await send(request)
        if response.status == 401 and time.monotonic() - self._loaded_at > _RELOAD_SECONDS:
            self._loaded_at = time.monotonic()
            self._configuration = await self._reload()
        return response


@asynccontextmanager
async def connect() -> AsyncIterator[Connection]:
    with ExitStack() as stack:
        # The loader writes a kubeconfig's embedded keys to files, and would leave them behind.
        scratch = None if _in_a_pod() else stack.enter_context(tempfile.TemporaryDirectory())
        try:
            connection = Connection(await _load(scratch), partial(_load, scratch))
        except (config.ConfigException, yaml.YAMLError, OSError, TypeError, ValueError) as cause:
            # A parser's message can quote the file, and so a credential.
            is_garbled = isinstance(cause, yaml.YAMLError | TypeError)
            detail = "the file is empty, or is not a kubeconfig in YAML" if is_garbled else cause
            message = f"no usable kubeconfig ({detail}); set KUBECONFIG, or run in a pod"
            raise CannotStartError(message) from None
        yield connection


def _in_a_pod() -> bool:
    return "KUBERNETES_SERVICE_HOST" in os.environ and "KUBECONFIG" not in os.environ


async def _load(scratch: str | None) -> Any:
    configuration = client.Configuration()
    if _in_a_pod():
        config.load_incluster_config(configuration)
    else:
        await config.load_kube_config(
            client_configuration=configuration, persist_config=False, temp_file_path=scratch
        )
    return configuration
