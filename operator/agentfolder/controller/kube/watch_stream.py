"""The body of a watch's response, as kopf gets to read it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from typing import Any, Literal

import aiohttp
from pydantic import BaseModel, Field, ValidationError

from agentfolder.controller.kube.decoding import parsable
from agentfolder.controller.kube.resources import Key, Kind

_BOOKMARK = b'{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"%d"}}}'
# A watch is busy while its events are less than this far apart.
_BUSY_SECONDS = 0.1
_PAUSE_SECONDS = 0.02


class _Metadata(BaseModel):
    namespace: str
    name: str
    version: int = Field(alias="resourceVersion")


class _Object(BaseModel):
    metadata: _Metadata


class _Write(BaseModel):
    """The event of a write, as far as it says which. The rest never becomes Python objects."""

    type: Literal["ADDED", "MODIFIED"]
    object: _Object


class WatchStream:
    """A stream of watch events in which each line is parsable, and old news is a bookmark.

    Each of our writes comes back as an event, for which kopf would start a task. From a bookmark
    it only takes the version to resume from, and that the watch is alive.
    """

    def __init__(
        self, content: aiohttp.StreamReader, kind: Kind, is_known: Callable[[Key, int], bool]
    ) -> None:
        self._content, self._kind, self._is_known = content, kind, is_known

    def __getattr__(self, name: str) -> Any:
        return getattr(self._content, name)

    async def iter_chunked(self, size: int) -> AsyncIterator[bytes]:
        unfinished, busy_until = b"", 0.0
        async for chunk in self._content.iter_chunked(size):
            # An event often overtakes the answer to its write. A busy watch lets that answer
            # arrive, and then finds its next events in one piece. Half an event means a backlog.
            if time.monotonic() < busy_until and chunk.endswith(b"\n"):
                await asyncio.sleep(_PAUSE_SECONDS)
            busy_until = time.monotonic() + _BUSY_SECONDS
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            for line in lines:
                yield (self._as_bookmark(line) or parsable(line)) + b"\n"

    def _as_bookmark(self, line: bytes) -> bytes | None:
        try:
            written = _Write.model_validate_json(line).object.metadata
        except ValidationError:
            return None
        key = Key(self._kind, written.namespace, written.name)
        return _BOOKMARK % written.version if self._is_known(key, written.version) else None
