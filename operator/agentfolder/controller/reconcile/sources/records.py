"""A store of what one pass leaves for the next, bounded in bytes."""

import pickle
import zlib
from typing import Generic, TypeVar

from agentfolder.controller.kube.packing import ByteBudget
from agentfolder.controller.kube.resources import Key

Record = TypeVar("Record")

_SMALL_BYTES = 4096
_ALL_LARGE_BYTES = 16 * 1024 * 1024


class Records(Generic[Record]):
    """A record for each Agent. Large ones share a budget, and one that does not fit is not kept."""

    def __init__(self) -> None:
        self._packed: dict[Key, bytes] = {}
        self._budget = ByteBudget(_ALL_LARGE_BYTES, free_up_to=_SMALL_BYTES)

    def get(self, agent: Key) -> Record | None:
        packed = self._packed.get(agent)
        return pickle.loads(zlib.decompress(packed)) if packed else None

    def put(self, agent: Key, record: Record) -> None:
        self.drop(agent)
        packed = zlib.compress(pickle.dumps(record), 1)
        if self._budget.take(packed):
            self._packed[agent] = packed

    def drop(self, agent: Key) -> None:
        self._budget.give_back(self._packed.pop(agent, b""))
