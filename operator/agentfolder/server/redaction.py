"""Keep the values of secrets out of logs, stored runs and replies."""

import re
from collections.abc import Iterable

MASK = "[redacted]"
# Masking shorter values would mangle ordinary text, and reveal them by where it did.
SHORTEST_SECRET = 6


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        values = {value for secret in secrets if len(value := secret.strip()) >= SHORTEST_SECRET}
        longest_first = sorted(values, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first))) if values else None

    def __call__(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self._pattern else text
