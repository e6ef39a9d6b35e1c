"""A client of the Kubernetes API server, which takes and returns plain dictionaries."""

import asyncio
import json
import re
from collections.abc import Callable, Mapping, Sequence

import aiohttp
from prometheus_client import Counter

from agentfolder.controller.kube.decoding import decode
from agentfolder.controller.kube.list_pages import MOST_OBJECTS
from agentfolder.controller.kube.resources import Key, Kind
from agentfolder.typedefs import Json

API_REQUESTS = Counter(
    "agentfolder_api_requests", "API calls, other than watches.", ["method", "resource", "code"]
)
REQUEST_SECONDS = 30
_LONGEST_PAUSE_SECONDS = 10
_METADATA = "json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
# An apply patch is parsed as YAML, which refuses these characters raw and surrogate pairs escaped.
_NOT_RAW_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class ApiError(Exception):
    """An answer of the API server with a status of 400 or above."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"the API server answered {status}: {message}")
        self.status, self.message = status, message


class ConflictError(ApiError):
    """The object is not in the state that the write assumed."""


class NotFoundError(ApiError):
    """The object, or its kind, does not exist."""


UNREACHABLE = (aiohttp.ClientError, TimeoutError)


def describe(failure: BaseException) -> str:
    """A failure as text for a log. aiohttp's repr holds the request's headers, and so the token."""
    return f"{type(failure).__name__}: {failure}".removesuffix(": ")


class Client:
    """A client that patches as `field_manager`. `before_write` can stop a write by raising."""

    def __init__(
        self,
        session: aiohttp.ClientSession,
        server: str,
        field_manager: str,
        before_write: Callable[[], None] = lambda: None,
    ) -> None:
        self._session, self._server, self._before_write = session, server, before_write
        self._field_manager = field_manager

    async def get(self, key: Key) -> Json | None:
        try:
            return await self._call("GET", key.kind.plural, key.path)
        except NotFoundError:
            return None

    async def list(self, kind: Kind, namespace: str | None, **query: str) -> list[Json]:
        return (await self._call("GET", kind.plural, kind.path(namespace), query))["items"] or []

    async def list_all(
        self, kind: Kind, namespace: str, selector: str, trim: Callable[[Kind, Json], Json]
    ) -> Sequence[Json]:
        """The objects with some labels, trimmed page by page."""
        query, found = {"labelSelector": selector, "limit": str(MOST_OBJECTS)}, []
        while True:
            page = await self._call("GET", kind.plural, kind.path(namespace), query)
            found += [trim(kind, body) for body in page.pop("items") or ()]
            if not (token := page["metadata"].get("continue")):
                return found
            query["continue"] = token

    async def serves(self, kind: Kind) -> bool:
        try:
            resources = (await self._call("GET", kind.plural, kind.root))["resources"]
        except NotFoundError:
            return False
        return any(resource["name"] == kind.plural for resource in resources)

    async def document(self, path: str, media_type: str) -> Json:
        """What the API server serves at a path that is no resource's."""
        return await self._call("GET", path.rpartition("/")[2], path, accept=media_type)

    async def create(self, kind: Kind, body: Json) -> Json:
        return await self._call(
            "POST", kind.plural, kind.path(body["metadata"]["namespace"]), body=body
        )

    async def replace(self, key: Key, body: Json) -> Json:
        return await self._call("PUT", key.kind.plural, key.path, body=body)

    async def apply(self, key: Key, body: Json) -> Json:
        """Server-side apply. A ConfigMap can be large, so only its metadata is returned."""
        accept = _METADATA if key.kind.name == "ConfigMap" else "json"
        return await self._patch("apply-patch+yaml", key, "", body, accept, force="true")

    async def merge(self, key: Key, patch: Json, subresource: str = "") -> Json:
        return await self._patch("merge-patch+json", key, subresource, patch)

    async def set_field(
        self, key: Key, version: str, field: str, value: object, subresource: str = ""
    ) -> Json:
        """Replace one field as a whole, provided that the object is still at `version`."""
        patch = [
            {"op": "replace", "path": "/metadata/resourceVersion", "value": version},
            {"op": "add", "path": field, "value": value},
        ]
        return await self._patch("json-patch+json", key, subresource, patch)

    async def delete(self, key: Key, uid: str) -> None:
        options = {"preconditions": {"uid": uid}, "propagationPolicy": "Background"}
        await self._call("DELETE", key.kind.plural, key.path, body=options)

    async def _patch(
        self,
        media_type: str,
        key: Key,
        subresource: str,
        body: object,
        accept: str = "json",
        **query: str,
    ) -> Json:
        path = f"{key.path}/{subresource}" if subresource else key.path
        # By default the API server parses a patch once more, only to warn in a header.
        query |= {"fieldManager": self._field_manager, "fieldValidation": "Ignore"}
        return await self._call("PATCH", key.kind.plural, path, query, body, media_type, accept)

    async def _call(
        self,
        method: str,
        resource: str,
        path: str,
        query: Mapping[str, str] | None = None,
        body: object = None,
        media_type: str = "json",
        accept: str = "json",
    ) -> Json:
        if method != "GET":
            self._before_write()
        code = "error"
        try:
            async with self._session.request(
                method,
                self._server + path,
                params=query,
                data=None if body is None else _encode(body),
                headers={
                    "Content-Type": f"application/{media_type}",
                    "Accept": f"application/{accept}",
                },
                timeout=aiohttp.ClientTimeout(total=REQUEST_SECONDS),
            ) as response:
                answer = await response.read()
                code = str(response.status)
        finally:
            API_REQUESTS.labels(method, resource, code).inc()
        if (
            response.status == 429
            and (pause := response.headers.get("Retry-After", "")).isdecimal()
        ):
            # Holding the worker slows the whole operator down, which is what the server asks for.
            await asyncio.sleep(min(int(pause), _LONGEST_PAUSE_SECONDS))
        if not response.ok:
            raise _error(response.status, answer)
        return decode(answer)


def _encode(body: object) -> bytes:
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    return _NOT_RAW_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode()


def _error(status: int, answer: bytes) -> ApiError:
    try:
        message = str(json.loads(answer)["message"])
    except (ValueError, LookupError, TypeError):
        message = answer[:200].decode(errors="replace").strip()
    return {404: NotFoundError, 409: ConflictError}.get(status, ApiError)(status, message)
