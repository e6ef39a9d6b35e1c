"""Keep the values of secrets out of logs, stored runs and replies."""

import hmac
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

MASK = "[redacted]"
# Masking shorter values would mangle ordinary text, and reveal them by where it did.
SHORTEST_SECRET = 6


class Redactor:
    """Replaces each known secret in a text by a mask, also as a string of JSON would hold it."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        values = {value for secret in secrets if len(value := secret.strip()) >= SHORTEST_SECRET}
        values |= {json.dumps(value, ensure_ascii=False)[1:-1] for value in values}
        self._secrets = sorted(values, key=lambda value: (-len(value), value))
        self._prefixes = {secret[:length] for secret in values for length in (1, 2)}
        self._pattern = re.compile("|".join(map(re.escape, self._secrets))) if values else None

    def __call__(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text

    def within(self, value: Any) -> Any:
        """Redact every string of a JSON value."""
        match value:
            case str():
                return self(value)
            case list():
                return [self.within(item) for item in value]
            case dict():
                return {self(key): self.within(item) for key, item in value.items()}
        return value

    def references(self, text: str) -> tuple[str, ...]:
        """What stands behind each mask of the redacted text, in a form that is safe to store."""
        if self._pattern is None or not self._pattern.search(text):
            return ()
        found = re.findall(f"{self._pattern.pattern}|{re.escape(MASK)}", text)
        return tuple(map(self._reference, found))

    def restore(self, redacted: str, references: Sequence[str]) -> str | None:
        """The text before it was redacted, or None if the secrets have changed since."""
        if not references:
            return redacted
        known = {self._reference(value): value for value in (*self._secrets, MASK)}
        *pieces, last = redacted.split(MASK)
        if len(pieces) != len(references) or not known.keys() >= set(references):
            return None
        return "".join(p + known[each] for p, each in zip(pieces, references, strict=True)) + last

    def _reference(self, value: str) -> str:
        """An id of a secret. It is keyed with all the secrets, so it confirms no guess at one."""
        key = ascii(self._secrets).encode()
        return hmac.digest(key, ascii(value).encode(), "sha256").hex()[:16]

    def split(self, text: str) -> tuple[str, str]:
        """For a stream: what can go out now, redacted, and an end that may yet become a secret."""
        if not self._pattern:
            return text, ""
        starts = range(max(0, len(text) - len(self._secrets[0])), len(text))
        cut = next((start for start in starts if self._begins_secret(text[start:])), len(text))
        for found in self._pattern.finditer(text):
            if found.start() < cut < found.end():
                cut = found.start()
        return self(text[:cut]), text[cut:]

    def _begins_secret(self, text: str) -> bool:
        return text[:2] in self._prefixes and any(
            secret.startswith(text) for secret in self._secrets
        )
