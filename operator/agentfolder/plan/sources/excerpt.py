"""The part of its Secrets and ConfigMaps that an Agent refers to, within a bound."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from agentfolder.plan.checks.references import Source, SourceReference
from agentfolder.plan.configmaps import values_of
from agentfolder.plan.names import CALLERS_KEY
from agentfolder.plan.sources.data import MAX_KEYS, SourceKeys
from agentfolder.typedefs import Json

# Twice the environment that Linux lets a process start with, by default.
_HELD_BYTES = 4 * 1024 * 1024


@dataclass(frozen=True, repr=False)
class SourceContent:
    """The whole data of a Secret or ConfigMap."""

    data: Mapping[str, bytes]
    file_only: frozenset[str]


def content_of(body: Json) -> SourceContent:
    binary = body.get("binaryData") if body["kind"] == "ConfigMap" else None
    return SourceContent(values_of(body), frozenset(binary or ()))


class Excerpt:
    """Collects keys and values from one source after another, in the order of `sources`.

    Where not all values fit, those of earlier references are held.
    """

    def __init__(self, references: Iterable[SourceReference]) -> None:
        self._wanted: defaultdict[Source, dict[str | None, None]] = defaultdict(dict)
        for reference in references:
            self._wanted[reference.source][reference.key] = None
        self._held_bytes = self.key_count = 0
        self.found: dict[Source, SourceKeys] = {}
        self.values: dict[Source, dict[str, bytes]] = {}

    @property
    def sources(self) -> list[Source]:
        return list(self._wanted)

    def add(self, source: Source, content: SourceContent) -> None:
        data, wanted = content.data, self._wanted[source]
        named = [key for key in wanted if key is not None and key in data]
        sizes = {key: len(data[key]) for key in (*named, *(data if None in wanted else ()))}
        is_excess = self.key_count + len(sizes) > MAX_KEYS
        if is_excess:
            sizes = {}
        self.key_count += len(sizes)
        is_generated = source.kind == "Secret" and CALLERS_KEY in data
        file_only = content.file_only.intersection(sizes)
        self.found[source] = SourceKeys(sizes, file_only, is_generated, is_excess)
        self.values[source] = {}
        for key, size in sizes.items():
            if self._held_bytes + size <= _HELD_BYTES:
                self._held_bytes += size
                self.values[source][key] = data[key]
