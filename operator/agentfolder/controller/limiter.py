"""A limit on how many passes do something costly at once. The others wait without a worker."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Item = TypeVar("Item", bound=Hashable)


class LimitReachedError(Exception):
    """Ends a pass that will be woken when its turn comes."""


class Limiter(Generic[Item]):
    def __init__(self, places: int, wake: Callable[[Item], None]) -> None:
        self._places, self._wake = places, wake
        self._inside: set[Item] = set()
        self._waiting: dict[Item, None] = {}

    def enter(self, item: Item) -> None:
        if item not in self._inside and len(self._inside) == self._places:
            self._waiting[item] = None
            raise LimitReachedError
        self._inside.add(item)

    def leave(self, item: Item) -> None:
        """Call at the end of every pass: one that was woken holds a place, used or not."""
        if item not in self._inside:
            return
        self._inside.remove(item)
        if self._waiting:
            longest = next(iter(self._waiting))
            del self._waiting[longest]
            self._inside.add(longest)
            self._wake(longest)
