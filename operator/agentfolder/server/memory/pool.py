"""A pool of bytes that callers share in turn."""

import asyncio
from collections import Counter, deque
from typing import NamedTuple


class _Waiter(NamedTuple):
    size: int
    granted: asyncio.Future[None]


class FairPool:
    """A weighted semaphore with a queue for each caller, which it serves round robin.

    A caller's requests together get at most as much as they leave free, so one caller's backlog
    leaves room for the others. A caller that holds nothing gets whatever fits.
    """

    def __init__(self, capacity: int, largest: int) -> None:
        """A request above `largest` counts as that much, so that it can run at all."""
        self._free = capacity
        self._largest = largest
        self._held: Counter[str] = Counter()
        self._waiting: dict[str, deque[_Waiter]] = {}

    async def acquire(self, caller: str, size: int) -> None:
        waiter = _Waiter(min(size, self._largest), asyncio.get_running_loop().create_future())
        self._waiting.setdefault(caller, deque()).append(waiter)
        self._grant()
        try:
            await waiter.granted
        except asyncio.CancelledError:
            if not waiter.granted.cancelled():
                self.release(caller, size)
            self._grant()
            raise

    def release(self, caller: str, size: int) -> None:
        size = min(size, self._largest)
        self._free += size
        self._held -= Counter({caller: size})
        if caller in self._waiting:  # It has had its turn.
            self._waiting[caller] = self._waiting.pop(caller)
        self._grant()

    def _grant(self) -> None:
        while (caller := self._next_caller()) is not None:
            queue = self._waiting.pop(caller)
            size, granted = queue.popleft()
            if queue:
                self._waiting[caller] = queue
            if not granted.cancelled():
                self._free -= size
                self._held[caller] += size
                granted.set_result(None)

    def _next_caller(self) -> str | None:
        is_room_owed = False  # To a caller that holds nothing, and is earlier in turn.
        for caller, queue in self._waiting.items():
            (size, granted), held = queue[0], self._held[caller]
            left = self._free - size
            fits = not is_room_owed and held + size <= left if held else left >= 0
            if fits or granted.cancelled():
                return caller
            is_room_owed = is_room_owed or not held
        return None
