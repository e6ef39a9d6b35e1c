"""Objects as compressed JSON, and a budget for those that are large even so."""

import json
import zlib

from agentfolder.controller.kube.resources import Kind
from agentfolder.typedefs import Json

_DICTIONARY_BYTES = 8192


class Packer:
    """Compresses each object against the first of its kind, which it mostly repeats."""

    def __init__(self) -> None:
        self._dictionaries: dict[Kind, bytes] = {}

    def pack(self, kind: Kind, body: Json) -> bytes:
        text = json.dumps(body, separators=(",", ":")).encode()
        dictionary = self._dictionaries.setdefault(kind, text[:_DICTIONARY_BYTES])
        compressor = zlib.compressobj(zlib.Z_BEST_SPEED, zdict=dictionary)
        return compressor.compress(text) + compressor.flush()

    def unpack(self, kind: Kind, packed: bytes) -> Json:
        body: Json = json.loads(
            zlib.decompressobj(zdict=self._dictionaries[kind]).decompress(packed)
        )
        return body


class ByteBudget:
    """An allowance that large items share. Small ones are free, so large ones displace none."""

    def __init__(self, total: int, *, free_up_to: int) -> None:
        self._left, self._free_up_to = total, free_up_to

    def take(self, item: bytes) -> bool:
        """Whether it fits. If so, it counts until it is given back."""
        if self._charge(item) > self._left:
            return False
        self._left -= self._charge(item)
        return True

    def give_back(self, item: bytes) -> None:
        self._left += self._charge(item)

    def _charge(self, item: bytes) -> int:
        return len(item) if len(item) > self._free_up_to else 0
