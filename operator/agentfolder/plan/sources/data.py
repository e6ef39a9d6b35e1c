"""The keys and values that an Agent's pods read.

A plan always has the names of the keys. It reads values only within `SourceData.derive`, so that a
later plan for the same sources can do without them.
"""

import hmac
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agentfolder.folder.findings import error
from agentfolder.plan.checks.references import (
    PRIVATE_KEYS,
    Source,
    SourceReference,
    missing_object,
    reference_not_found,
)
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.names import READY_MARKER_PREFIX
from agentfolder.plan.reasons import Problem, Reason
from agentfolder.plan.sources.answers import Answers, Result
from agentfolder.plan.sources.tokens import CallerTokens

MAX_KEYS = 100_000
"""Of all the sources of one Agent together."""
MAX_HELD_BYTES = 4 * 1024 * 1024
"""Twice the environment that Linux lets a process start with, by default."""

Piece = bytes | tuple[Source, str]
"""A part of a keyed hash's message: bytes, or the value of a source's key."""


class SourceKeys(NamedTuple):
    """Those keys of a Secret or ConfigMap that an Agent refers to."""

    sizes: Mapping[str, int]
    file_only: frozenset[str] = frozenset()
    """Those under a ConfigMap's `binaryData`, which a kubelet mounts but makes no variable of."""
    is_generated: bool = False
    """It is a Secret that the operator made, for any Agent."""
    is_excess: bool = False
    """Its keys would pass `MAX_KEYS`, and are left out."""


class ValuesNeededError(Exception):
    """A question has no answer yet, and the values have not been read."""


class LargeValuesError(Exception):
    """A keyed hash covers values that are not held, or too many bytes to hash within a plan."""

    def __init__(self, question: bytes, key: bytes, pieces: Sequence[Piece]) -> None:
        super().__init__()
        self.question, self.key, self.pieces = question, key, pieces


class KeyedHash:
    """An HMAC of a sequence of byte strings."""

    def __init__(self, key: bytes) -> None:
        self._hmac = hmac.new(key, digestmod="sha256")

    def add(self, pieces: Iterable[Piece], values: Mapping[Source, Mapping[str, bytes]]) -> None:
        for piece in pieces:
            content = piece if isinstance(piece, bytes) else values[piece[0]][piece[1]]
            self._hmac.update(len(content).to_bytes(8, "big"))
            self._hmac.update(content)

    def result(self) -> str:
        return self._hmac.hexdigest()[:32]


@dataclass(frozen=True, repr=False)
class SourceData:
    """What is known of the Secrets and ConfigMaps that an Agent refers to."""

    found: Mapping[Source, SourceKeys]
    values: Mapping[Source, Mapping[str, bytes]] | None = None
    """None if they have not been read. Otherwise all but those that are too large to hold."""
    unchecked: frozenset[Source] = frozenset()
    """Sources that could not be looked up, and are taken on trust."""
    tokens: CallerTokens = field(default_factory=CallerTokens)
    generated: Mapping[str, Mapping[str, bytes]] = field(default_factory=dict)
    """The data of the operator's Secrets for this Agent, by their names."""
    answers: Answers = field(default_factory=Answers)

    def keys(self, reference: SourceReference) -> list[str]:
        """The keys that a reference yields, in order."""
        if (found := self.found.get(reference.source)) is None:
            return []
        if reference.key is not None:
            keys = [reference.key] if reference.key in found.sizes else []
        else:
            # Or two Agents that read each other's token Secret would roll each other for ever.
            keys = sorted(key for key in found.sizes if not key.startswith(READY_MARKER_PREFIX))
            if private := self.private_keys(reference.source):
                keys = [key for key in keys if key not in private]
        if reference.as_variable and found.file_only:
            keys = [key for key in keys if key not in found.file_only]
        return keys

    def value(self, reference: SourceReference) -> bytes | None:
        """The value of a key that exists; None if it is too large to hold. Only for `derive`."""
        return self._values()[reference.source].get(str(reference.key))

    def derive(self, question: Callable[[], bytes], compute: Callable[[], Result]) -> Result:
        """A result that needs values. `question` gives a digest of all else that decides it."""
        return self.answers.get(question(), compute) if self.found else compute()

    def keyed_hash(self, question: Callable[[], bytes], key: bytes, pieces: Iterable[Piece]) -> str:
        def compute() -> str:
            message, keyed = list(pieces), KeyedHash(key)
            wanted = [piece for piece in message if not isinstance(piece, bytes)]
            values = self._values() if wanted else {}
            size = sum(self.found[source].sizes[name] for source, name in wanted)
            if size > MAX_HELD_BYTES or not all(name in values[source] for source, name in wanted):
                raise LargeValuesError(question(), key, message)
            keyed.add(message, values)
            return keyed.result()

        return self.derive(question, compute)

    def private_keys(self, source: Source) -> tuple[str, ...]:
        """The keys of a Secret that the operator made which are not for a pod's variables."""
        return PRIVATE_KEYS if source in self.found and self.found[source].is_generated else ()

    def absence(self, reference: SourceReference) -> Problem | None:
        """The problem with a reference whose object or key is missing, if there is one."""
        source, key = reference.source, reference.key
        if source in self.found and self.found[source].is_excess:
            return _too_many_keys(reference)
        if reference.optional or source in self.unchecked:
            return None
        if source not in self.found:
            return missing_object(reference)
        if key and key not in self.found[source].sizes:
            return reference_not_found(
                reference, f'has no key "{key}"; add it, or correct the reference'
            )
        if key and not self.keys(reference):
            cause = f'has the key "{key}" under binaryData, which gives no variable'
            return reference_not_found(reference, f"{cause}; move it to data")
        return None

    def _values(self) -> Mapping[Source, Mapping[str, bytes]]:
        if self.values is None:
            raise ValuesNeededError
        return self.values


def _too_many_keys(reference: SourceReference) -> Problem:
    message = (
        f"with {reference.source}, the pods would read more than {MAX_KEYS:,} keys; name only the"
        " keys that they need"
    )
    finding = error(AgentCode.TOO_MANY_KEYS, reference.field, None, message)
    return Problem(Reason.REQUIREMENTS_NOT_MET, finding)
