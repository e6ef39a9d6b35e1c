"""Read an Agent's sources, and keep only versions, names of keys and results between passes."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from agentfolder.controller.kinds import BY_NAME
from agentfolder.controller.kube.cache import Cache
from agentfolder.controller.kube.client import UNREACHABLE, ApiError, Client, ConflictError
from agentfolder.controller.kube.resources import Key
from agentfolder.controller.reconcile.slots import PassSlots, Slot
from agentfolder.controller.reconcile.sources.fetcher import Fetcher
from agentfolder.controller.reconcile.sources.records import Records
from agentfolder.plan.checks.references import Source, SourceReference
from agentfolder.plan.sources.answers import Answers, digest_of
from agentfolder.plan.sources.data import (
    KeyedHash,
    LargeValuesError,
    Piece,
    SourceData,
    SourceKeys,
    ValuesNeededError,
)
from agentfolder.plan.sources.excerpt import Excerpt
from agentfolder.plan.sources.tokens import CallerTokens, StoredToken, stored_tokens

# Only a few passes at once may read more than this, or plan with more keys.
_LARGE_BYTES = 4 * 1024 * 1024
_MANY_KEYS = 2000
_HASHED_AT_ONCE = 16 * 1024 * 1024

Result = TypeVar("Result")


class _Known(NamedTuple):
    """What passes have learnt from one state of the sources of an Agent's pods."""

    references: bytes
    """A digest of what was read."""
    versions: Mapping[Source, int | None]
    found: Mapping[Source, SourceKeys]
    key_count: int
    answers: Mapping[bytes, Any]


class _KnownTokens(NamedTuple):
    """What the keys that were looked for hold, in one version of a Secret."""

    version: int
    keys: set[str]
    tokens: dict[str, StoredToken]


class SourceReader:
    """Reads sources when they or the questions about them have changed, and otherwise not."""

    def __init__(
        self,
        client: Client,
        cache: Cache,
        is_shared: Callable[[Key], bool],
        slots: PassSlots,
    ) -> None:
        self._fetcher = Fetcher(client, cache, is_shared)
        self._slots = slots
        self._known: Records[_Known] = Records()
        self._tokens: Records[dict[Source, _KnownTokens]] = Records()

    def forget(self, agent: Key) -> None:
        self._known.drop(agent)
        self._tokens.drop(agent)

    async def tokens(
        self, agent: Key, wanted: Mapping[Source, set[str]]
    ) -> tuple[CallerTokens, Exception | None]:
        """The callers' tokens, and the reason if some of their Secrets could not be read.

        This never waits for a slot, which would hold up a revocation.
        """
        before, known = self._tokens.get(agent) or {}, {}
        unread, failure = set(), None
        for source, keys in wanted.items():
            key = key_for(agent.namespace, source)
            try:
                if current := await self._tokens_in(key, keys, before.get(source)):
                    known[source] = current
            except (ApiError, *UNREACHABLE) as cause:
                unread.add(source)
                failure = cause
        if known != before:
            self._tokens.put(agent, known)
        found = {source: each.tokens for source, each in known.items()}
        return CallerTokens(found, frozenset(unread)), failure

    async def _tokens_in(
        self, secret: Key, keys: set[str], before: _KnownTokens | None
    ) -> _KnownTokens | None:
        if before and (before.version, before.keys) == (self._fetcher.version(secret), keys):
            return before
        if (fetched := await self._fetcher.fetch(secret)) is None:
            return None
        return _KnownTokens(fetched.version, keys, stored_tokens(fetched.content.data, keys))

    async def use(
        self,
        agent: Key,
        references: Sequence[SourceReference],
        plan: Callable[[SourceData], Awaitable[Result]],
    ) -> Result:
        """Call `plan`, and again each time that it needs more to be read. It must not write."""
        if not references:
            self._known.drop(agent)
            return await plan(SourceData({}))
        digest = digest_of(references)
        known = self._known.get(agent)
        if known and known.references == digest and await self._is_current(agent, known):
            self._limit(agent, keys=known.key_count)
            data = SourceData(known.found, answers=Answers(known.answers))
            try:
                return await plan(data)
            except ValuesNeededError:
                pass
        self._known.drop(agent)
        excerpt, versions = await self._read(agent, references)
        data = SourceData(excerpt.found, excerpt.values)
        while True:
            try:
                result = await plan(data)
            except LargeValuesError as large:
                data.answers.used[large.question] = await self._hash(agent, large, data, versions)
            else:
                known = _Known(digest, versions, data.found, excerpt.key_count, data.answers.used)
                self._known.put(agent, known)
                return result

    async def _is_current(self, agent: Key, known: _Known) -> bool:
        keys = {key_for(agent.namespace, source): at for source, at in known.versions.items()}
        if any(self._fetcher.version(key) != version for key, version in keys.items()):
            return False
        for key, version in keys.items():
            if version is None and await self._fetcher.fetch(key):
                return False
        return True

    async def _read(
        self, agent: Key, references: Sequence[SourceReference]
    ) -> tuple[Excerpt, dict[Source, int | None]]:
        excerpt, size = Excerpt(references), 0
        versions: dict[Source, int | None] = dict.fromkeys(excerpt.sources)
        for source in excerpt.sources:
            if fetched := await self._fetcher.fetch(key_for(agent.namespace, source)):
                versions[source], size = fetched.version, size + fetched.size
                excerpt.add(source, fetched.content)
                self._limit(agent, size=size, keys=excerpt.key_count)
        return excerpt, versions

    def _limit(self, agent: Key, *, size: int = 0, keys: int) -> None:
        if size > _LARGE_BYTES or keys > _MANY_KEYS:
            self._slots.take(agent, Slot.LARGE_SOURCES)

    async def _hash(
        self,
        agent: Key,
        large: LargeValuesError,
        data: SourceData,
        versions: Mapping[Source, int | None],
    ) -> str:
        self._slots.take(agent, Slot.LARGE_SOURCES)
        keyed = KeyedHash(large.key)
        for batch, wanted in _batches(large.pieces, data.found):
            values = {}
            for source, names in wanted.items():
                key = key_for(agent.namespace, source)
                fetched = await self._fetcher.fetch(key)
                if fetched is None or fetched.version != versions[source]:
                    raise ConflictError(409, f"{key.kind.name} {key} has changed")
                values[source] = {name: fetched.content.data[name] for name in names}
            await asyncio.to_thread(keyed.add, batch, values)
        return keyed.result()


def _batches(
    pieces: Sequence[Piece], found: Mapping[Source, SourceKeys]
) -> Iterator[tuple[Sequence[Piece], Mapping[Source, set[str]]]]:
    """Runs of pieces whose values can be held together, each with the keys that it needs."""
    start = size = 0
    wanted = defaultdict[Source, set[str]](set)
    for index, piece in enumerate(pieces):
        if isinstance(piece, bytes) or piece[1] in wanted.get(piece[0], ()):
            continue
        source, name = piece
        if size >= _HASHED_AT_ONCE:
            yield pieces[start:index], wanted
            start, size, wanted = index, 0, defaultdict(set)
        wanted[source].add(name)
        size += found[source].sizes[name]
    yield pieces[start:], wanted


def key_for(namespace: str, source: Source) -> Key:
    return Key(BY_NAME[source.kind], namespace, source.name)
