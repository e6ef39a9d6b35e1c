"""The tokens in callers' Secrets, as digests."""

import codecs
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from agentfolder.api.callers import CallerSpec, token_digest
from agentfolder.plan.checks.references import Source


class StoredToken(NamedTuple):
    """What a key of a Secret holds."""

    digest: str | None
    """None if it is no usable token."""
    is_blank: bool


class CallerTokens(NamedTuple):
    """The keys that an Agent's callers name, in each of their Secrets that exists."""

    found: Mapping[Source, Mapping[str, StoredToken]] = {}
    unchecked: frozenset[Source] = frozenset()
    """Secrets that could not be read."""

    def digest_for(self, caller: CallerSpec) -> str | None:
        if (ref := caller.token_secret_ref) is None:
            return None
        stored = self.found.get(Source("Secret", ref.name), {}).get(ref.key)
        return stored.digest if stored else None


def stored_tokens(data: Mapping[str, bytes], keys: Iterable[str]) -> dict[str, StoredToken]:
    return {key: _stored_token(data[key]) for key in keys if key in data}


def _stored_token(value: bytes) -> StoredToken:
    token = usable_token(value)
    return StoredToken(token_digest(token) if token else None, not value.strip())


def usable_token(value: bytes) -> bytes | None:
    """The token in a Secret's value; None if it is blank, or no HTTP client could send it."""
    token = value.removeprefix(codecs.BOM_UTF8).strip()
    return token if re.fullmatch(rb"[ -~]+", token) else None
