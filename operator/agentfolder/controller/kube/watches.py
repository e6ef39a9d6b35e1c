"""Watches that fill the cache and report what changed. This is the only module that uses kopf.

kopf gets an HTTP session of ours, for what it has no setting for: watching metadata only, learning
that a list is complete, filling the cache from a list without a task for each object, skipping the
events of our own writes, and getting past an object that Python cannot parse. That relies on kopf
reading lists with `response.json()` and watches with `content.iter_chunked()`, which the cluster
tests cover. It is why pyproject.toml holds kopf to one minor version.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any, cast

import aiohttp
import kopf
from kopf._core.reactor.inventory import ResourceMemories, ResourceMemory

from agentfolder.controller.kube.cache import Cache, Change
from agentfolder.controller.kube.client import REQUEST_SECONDS, describe
from agentfolder.controller.kube.connection import Connection
from agentfolder.controller.kube.list_pages import MOST_OBJECTS, PageResponse
from agentfolder.controller.kube.resources import Key, Kind, key_of
from agentfolder.controller.kube.watch_stream import WatchStream
from agentfolder.typedefs import Json

logger = logging.getLogger(__name__)

# The API server ends each watch after this long, and it resumes without a list. So a longer
# silence is a dead connection, and rights that were withdrawn show soon.
_WATCH_SECONDS = 20
_SILENT_SECONDS = _WATCH_SECONDS + 5
# A starting API server refuses everything for a moment; a refusal that outlasts these ends the
# process. Their sum must stay below _SILENT_SECONDS, after which kopf starts counting anew.
_RETRY_SECONDS = (0.5, 0.5, 1, 1, 1, 2, 2, 2, 2)
# For all that kopf would retry for ever: an outage, a refused token, a kind that it did not find.
_UNANSWERED_SECONDS = 120

Scope = tuple[Kind, str | None]


class WatchError(Exception):
    """A watch has failed for so long that the cache cannot be trusted."""


class _NoDiffs(kopf.DiffBaseStorage):
    """A diff storage that stores nothing, which spares two deep copies of each event's object."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        pass


class _NoMemories(ResourceMemories):
    """kopf's state for each object, not kept: one deleted while its watch is down would stay."""

    async def recall(self, raw_body: kopf.RawBody, **_: Any) -> ResourceMemory:
        return ResourceMemory()


class Watches:
    """A watch for each kind in each namespace. `on_relist` is called after a complete list."""

    def __init__(
        self,
        connection: Connection,
        cache: Cache,
        kinds: Sequence[Kind],
        namespaces: Collection[str],
        *,
        on_change: Callable[[Change], None],
        on_relist: Callable[[], None],
    ) -> None:
        self._connection, self._cache = connection, cache
        self._kinds, self._namespaces = kinds, namespaces
        self._on_change, self._on_relist = on_change, on_relist
        self._scopes: dict[str, Scope] = {
            kind.path(namespace): (kind, namespace)
            for kind in kinds
            for namespace in list(namespaces) or [""]
        }
        self._unlisted = set(self._scopes)
        self._listing: dict[str, set[Key]] = {}
        self._answered_at = dict.fromkeys(self._scopes, time.monotonic())
        self.synced = asyncio.Event()
        """Set once every kind has been listed."""

    async def start(self) -> list[asyncio.Task[Any]]:
        """Start watching, and return the tasks. If one ever ends, the process must too."""
        tasks = await kopf.spawn_tasks(
            registry=self._registry(),
            settings=self._settings(),
            memories=_NoMemories(),
            standalone=True,
            # Unused without peering, but finding one fails for a uid that has no user name.
            identity=cast(Any, "agentfolder"),
            clusterwide=not self._namespaces,
            namespaces=self._namespaces,
        )
        return [*tasks, asyncio.create_task(self._fail_when_unanswered())]

    def _registry(self) -> kopf.OperatorRegistry:
        registry = kopf.OperatorRegistry()
        kopf.on.login(registry=registry)(self._log_in())
        for kind in self._kinds:
            group, _, version = kind.api_version.rpartition("/")
            kopf.on.event(group, version, kind.plural, registry=registry)(self._handler(kind))
        return registry

    def _settings(self) -> kopf.OperatorSettings:
        settings = kopf.OperatorSettings()
        settings.posting.enabled = False
        settings.persistence.diffbase_storage = _NoDiffs()
        # Scanning lists namespaces and CRDs, which a Role cannot grant.
        settings.scanning.disabled = True
        settings.networking.request_timeout = 2 * REQUEST_SECONDS
        settings.networking.connect_timeout = 10
        settings.networking.error_backoffs = _RETRY_SECONDS
        settings.watching.server_timeout = _WATCH_SECONDS
        settings.watching.inactivity_timeout = _SILENT_SECONDS
        settings.watching.chunk_size = MOST_OBJECTS
        # kopf keeps a task, and the object's last body, for this long after each event.
        settings.queueing.idle_timeout = 0.1
        for kind in self._kinds:
            if kind.selector:
                group, _, version = kind.api_version.rpartition("/")
                settings.watching.label_selectors[group, version, kind.plural] = kind.selector
        return settings

    def _log_in(self) -> Callable[..., Any]:
        attempts = 0
        store_list = self._store_list

        class Response(PageResponse):
            async def json(self, **options: Any) -> Any:
                body, is_continued = await super().json(**options), "continue" in self.url.query
                return store_list(self.url.path, body, is_continued) if self.ok else body

        async def log_in(**_: Any) -> kopf.AiohttpSession:
            nonlocal attempts
            attempts += 1
            if attempts > 1:
                # kopf logs in again at once after a 401, however often that fails.
                await asyncio.sleep(2)
            middlewares = [self._ask_for_metadata, self._filter_events, _retry_during_outage]
            session = self._connection.session(middlewares, Response)
            return kopf.AiohttpSession(server=self._connection.server, aiohttp_session=session)

        return log_in

    def _handler(self, kind: Kind) -> Callable[..., Any]:
        async def on_event(event: Json, **_: Any) -> None:
            body = event["object"]
            if event["type"] == "DELETED":
                version = int(body["metadata"]["resourceVersion"])
                self._notify(self._cache.remove(key_of(kind, body), version))
            else:
                self._notify(self._cache.put(kind, body))

        return on_event

    def _notify(self, change: Change | None) -> None:
        if change and self.synced.is_set():
            self._on_change(change)

    def _scope_path(self, url_path: str) -> str:
        return url_path.removeprefix(self._connection.path_prefix)

    async def _ask_for_metadata(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        path = self._scope_path(request.url.path)
        if path in self._scopes and self._scopes[path][0].metadata_only:
            form = "PartialObjectMetadata" + ("" if "watch" in request.url.query else "List")
            request.headers["Accept"] = f"application/json;as={form};g=meta.k8s.io;v=v1"
        response = await send(request)
        if response.ok and path in self._scopes:
            self._answered_at[path] = time.monotonic()
        return response

    async def _filter_events(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        response = await send(request)
        if response.ok and "watch" in request.url.query:
            kind, _ = self._scopes[self._scope_path(request.url.path)]
            stream = WatchStream(response.content, kind, self._cache.knows)
            response.content = cast(aiohttp.StreamReader, stream)
        return response

    def _store_list(self, url_path: str, page: Json, is_continued: bool) -> Json:
        """Put a page of a list into the cache, and leave kopf only the version to watch from."""
        path = self._scope_path(url_path)
        if path not in self._scopes:
            return page
        kind, _ = self._scopes[path]
        if not is_continued:
            self._listing[path] = set()
        for body in page["items"] or ():
            self._listing[path].add(key_of(kind, body))
            self._notify(self._cache.put(kind, body))
        if not page["metadata"].get("continue"):
            self._finish_list(path, int(page["metadata"]["resourceVersion"]))
        return page | {"items": []}

    def _finish_list(self, path: str, version: int) -> None:
        kind, namespace = self._scopes[path]
        for change in self._cache.sweep(kind, namespace or None, self._listing.pop(path), version):
            self._notify(change)
        self._unlisted.discard(path)
        if not self._unlisted:
            self.synced.set()
            self._on_relist()

    async def _fail_when_unanswered(self) -> None:
        while True:
            await asyncio.sleep(_UNANSWERED_SECONDS / 8)
            for path, answered_at in self._answered_at.items():
                if time.monotonic() - answered_at > _UNANSWERED_SECONDS:
                    raise WatchError(f"the watch of {path} has had no answer for minutes")


async def _retry_during_outage(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Retry until the server answers, saving kopf's retries for the refusals that follow."""
    try:
        return await send(request)
    except aiohttp.ClientConnectionError as failure:
        logger.warning("cannot watch %s for now: %s", request.url.path, describe(failure))
    while True:
        await asyncio.sleep(1)
        with suppress(aiohttp.ClientConnectionError):
            return await send(request)
