"""Read the Secrets and ConfigMaps that an Agent's pods and callers refer to."""

from collections.abc import Iterable, Mapping

from agentfolder.controller.kinds import BY_NAME
from agentfolder.controller.kube.cache import Cache
from agentfolder.controller.kube.client import UNREACHABLE, ApiError, Client
from agentfolder.controller.kube.resources import Key
from agentfolder.plan.checks.references import Source, SourceData, data_of


class SourceReader:
    """Reads the data of Secrets and ConfigMaps, once for each version."""

    def __init__(self, client: Client, cache: Cache) -> None:
        self._client, self._cache = client, cache

    async def values(self, namespace: str, sources: Iterable[Source]) -> SourceData:
        found = {}
        for source in sorted(sources):
            if (data := await self._data(key_for(namespace, source))) is not None:
                found[source] = data
        return SourceData(found)

    async def readable_values(
        self, namespace: str, sources: Iterable[Source]
    ) -> tuple[SourceData, Exception | None]:
        """As `values`, with the sources that could not be read as unchecked, and the reason."""
        found: dict[Source, Mapping[str, bytes]] = {}
        unread, failure = set(), None
        for source in sorted(sources):
            try:
                found |= (await self.values(namespace, [source])).found
            except (ApiError, *UNREACHABLE) as cause:
                unread.add(source)
                failure = cause
        return SourceData(found, frozenset(unread)), failure

    async def _data(self, key: Key) -> Mapping[str, bytes] | None:
        entry = self._cache.entry(key)
        if entry and entry.values is not None:
            return entry.values
        # Asked for even when no watch has shown it: it may have been applied with the Agent.
        if (body := await self._client.get(key)) is None:
            return None
        values = data_of(body)
        self._cache.keep_values(key, body, values)
        return values


def key_for(namespace: str, source: Source) -> Key:
    return Key(BY_NAME[source.kind], namespace, source.name)
