"""The part of its Secrets and ConfigMaps that an Agent refers to, within a bound."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from agentfolder.plan.checks.references import Source, SourceReference
from agentfolder.plan.configmaps import values_of
from agentfolder.plan.names import CALLERS_KEY
from agentfolder.plan.sources.data import MAX_HELD_BYTES, MAX_KEYS, SourceKeys
from agentfolder.typedefs import Json

# Kubernetes bounds a key's length, but not that of the prefix that `envFrom` puts before it.
_LONGEST_KEY = 253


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

    A key counts once for each reference to it, since a plan makes a variable of each.
    """

    def __init__(self, references: Iterable[SourceReference]) -> None:
        self._references: defaultdict[Source, list[SourceReference]] = defaultdict(list)
        for reference in references:
            self._references[reference.source].append(reference)
        # Apart, so that mounted files displace no value that a check reads.
        self._room = {"variables": MAX_HELD_BYTES, "others": MAX_HELD_BYTES}
        self.key_count = 0
        self.found: dict[Source, SourceKeys] = {}
        self.values: dict[Source, dict[str, bytes]] = {}

    @property
    def sources(self) -> list[Source]:
        return list(self._references)

    def add(self, source: Source, content: SourceContent) -> None:
        data, references = content.data, self._references[source]
        is_generated = source.kind == "Secret" and CALLERS_KEY in data
        count = sum(
            len(_keys(each, data)) * (1 + len(each.prefix) // _LONGEST_KEY) for each in references
        )
        if self.key_count + count > MAX_KEYS:
            self.found[source] = SourceKeys({}, is_generated=is_generated, is_excess=True)
            return
        self.key_count += count
        sizes = {key: len(data[key]) for each in references for key in _keys(each, data)}
        self.found[source] = SourceKeys(sizes, content.file_only.intersection(sizes), is_generated)
        self.values[source] = {key: data[key] for key in self._to_hold(source)}

    def _to_hold(self, source: Source) -> Iterator[str]:
        """The keys whose values there is room for."""
        found = self.found[source]
        variables = Counter(
            key
            for each in self._references[source]
            if each.is_in_environment
            for key in _keys(each, found.sizes)
            if key not in found.file_only
        )
        for key, size in found.sizes.items():
            use, cost = ("variables", size * variables[key]) if variables[key] else ("others", size)
            if cost <= self._room[use]:
                self._room[use] -= cost
                yield key


def _keys(reference: SourceReference, existing: Collection[str]) -> Collection[str]:
    if reference.key is None:
        return existing
    return [reference.key] if reference.key in existing else []
