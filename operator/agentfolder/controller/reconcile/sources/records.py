"""A store of what one pass leaves for the next, bounded in bytes."""

import pickle
import zlib
from typing import Generic, TypeVar

from agentfolder.controller.kube.resources import Key

Record = TypeVar("Record")

_SMALL_BYTES = 4096
_ALL_LARGE_BYTES = 16 * 1024 * 1024


class Records(Generic[Record]):
    """A record for each Agent. Large ones share a budget, and one that does not fit is not kept."""

    def __init__(self) -> None:
        self._packed: dict[Key, bytes] = {}
        self._large_bytes = 0

    def get(self, agent: Key) -> Record | None:
        packed = self._packed.get(agent)
        return pickle.loads(zlib.decompress(packed)) if packed else None

    def put(self, agent: Key, record: Record) -> None:
        self.drop(agent)
        packed = zlib.compress(pickle.dumps(record), 1)
        if self._large_bytes + _charge(packed) <= _ALL_LARGE_BYTES:
            self._large_bytes += _charge(packed)
            self._packed[agent] = packed

    def drop(self, agent: Key) -> None:
        self._large_bytes -= _charge(self._packed.pop(agent, b""))


def _charge(packed: bytes) -> int:
    return len(packed) if len(packed) > _SMALL_BYTES else 0
