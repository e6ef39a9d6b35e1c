"""What one request holds of the server's pools.

A request takes from them in the order of `Stage`, so no two requests wait for each other.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from enum import Enum, auto

from agentfolder.server.memory.pool import FairPool
from agentfolder.server.memory.weights import SMALL_BYTES

_MIB = 1 << 20


class Stage(Enum):
    UPLOAD = auto()
    """The bytes of a body. A slow sender holds only these."""
    PARSE = auto()
    """A whole body, by its weight, from when it is parsed until it is stored."""
    REPLY = auto()
    """What is read from the database, by its weight, until it is sent."""
    COMPUTE = auto()
    """The event loop, while a large body is parsed or a large reply is made."""


def new_pools() -> dict[Stage, FairPool]:
    """A pool for each stage. At its peak, JSON takes about ten times its weight."""
    return {
        Stage.UPLOAD: FairPool(48 * _MIB, largest=24 * _MIB),
        Stage.PARSE: FairPool(12 * _MIB, largest=9 * _MIB),
        Stage.REPLY: FairPool(16 * _MIB, largest=8 * _MIB),
        Stage.COMPUTE: FairPool(1, largest=1),
    }


class RequestMemory:
    """One request's share of each pool."""

    def __init__(self, pools: Mapping[Stage, FairPool], caller: str) -> None:
        self.caller = caller
        self._pools = pools
        self._held: dict[Stage, int] = {}
        self._has_ended = False

    def room(self, stage: Stage) -> int:
        return self._held.get(stage, SMALL_BYTES)

    async def reserve(self, stage: Stage, size: int) -> None:
        """Wait until the request may hold this much in all."""
        if size <= self.room(stage):
            return
        self.release(stage)
        await self._pools[stage].acquire(self.caller, size)
        self.release(stage)  # Another task of the request may have reserved meanwhile.
        self._held[stage] = size
        if self._has_ended:  # A task that is shielded from cancellation outlives its request.
            self._pools[stage].release(self.caller, size)

    async def wait_to_compute(self, stage: Stage) -> None:
        """Wait for a turn to work on what the request holds, if that is large.

        The turn lasts until the request next awaits. Then small requests get as much time.
        """
        if stage not in self._held:
            return
        loop, pool = asyncio.get_running_loop(), self._pools[Stage.COMPUTE]
        await pool.acquire(self.caller, 1)
        started = loop.time()
        loop.call_soon(lambda: loop.call_later(loop.time() - started, pool.release, self.caller, 1))

    def release(self, *stages: Stage) -> None:
        for stage in stages:
            if (size := self._held.pop(stage, 0)) and not self._has_ended:
                self._pools[stage].release(self.caller, size)

    def release_body(self) -> None:
        """Call it once nothing refers to the body or to what was parsed from it."""
        self.release(Stage.UPLOAD, Stage.PARSE)

    @contextmanager
    def as_current(self) -> Iterator[None]:
        """Make it that of `request_memory` until the request ends."""
        token = _current.set(self)
        try:
            yield
        finally:
            self.release(*Stage)
            self._has_ended = True
            _current.reset(token)

    @asynccontextmanager
    async def turn_at(self, pool: FairPool) -> AsyncIterator[None]:
        await pool.acquire(self.caller, 1)
        try:
            yield
        finally:
            pool.release(self.caller, 1)


_current: ContextVar[RequestMemory] = ContextVar("request_memory")


def request_memory() -> RequestMemory:
    """That of the request that is being served. Work outside a request waits for nobody."""
    if (memory := _current.get(None)) is None:
        _current.set(memory := RequestMemory(new_pools(), ""))
    return memory
