"""The work queue, which decides which Agent gets a pass next."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

Item = TypeVar("Item", bound=Hashable)


class WorkQueue(Generic[Item]):
    """A queue that holds an item once and gives it to one worker at a time, urgent items first."""

    def __init__(self) -> None:
        self._urgent: OrderedDict[Item, None] = OrderedDict()
        self._routine: OrderedDict[Item, None] = OrderedDict()
        self._taken: set[Item] = set()
        self._again: dict[Item, bool] = {}
        self._timers: dict[Item, asyncio.TimerHandle] = {}
        self._waiting = asyncio.Semaphore(0)

    def __len__(self) -> int:
        return len(self._urgent) + len(self._routine)

    def add(self, item: Item, *, urgent: bool = True) -> None:
        if item in self._taken:
            self._again[item] = urgent or self._again.get(item, False)
        elif item in self._routine and urgent:
            self._urgent[item] = self._routine.pop(item)
        elif item not in self._routine and item not in self._urgent:
            (self._urgent if urgent else self._routine)[item] = None
            self._waiting.release()

    async def take(self) -> Item:
        await self._waiting.acquire()
        item, _ = (self._urgent or self._routine).popitem(last=False)
        self._taken.add(item)
        if timer := self._timers.pop(item, None):
            timer.cancel()
        return item

    def done(self, item: Item, *, again_after: float | None = None, urgent: bool = False) -> None:
        """Give an item back. It is queued again after `again_after` seconds, if not before."""
        self._taken.remove(item)
        if item in self._again:
            self.add(item, urgent=self._again.pop(item))
        elif again_after is not None:
            loop = asyncio.get_running_loop()
            self._timers[item] = loop.call_later(again_after, lambda: self.add(item, urgent=urgent))
