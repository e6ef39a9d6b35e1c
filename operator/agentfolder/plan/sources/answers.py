"""The results of the checks and hashes that need secret values, which outlast those values."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

Result = TypeVar("Result")


class Answers:
    """A memo for one state of an Agent's sources. No answer may hold a secret."""

    def __init__(self, earlier: Mapping[bytes, Any] | None = None) -> None:
        self._earlier = earlier or {}
        self.used: dict[bytes, Any] = {}
        """Those that were asked for, by the digest of their question."""

    def get(self, question: bytes, compute: Callable[[], Result]) -> Result:
        if question not in self.used:
            self.used[question] = (
                self._earlier[question] if question in self._earlier else compute()
            )
        answer: Result = self.used[question]
        return answer


def digest_of(*inputs: object) -> bytes:
    return hashlib.sha256(json.dumps(inputs, default=bytes.hex).encode()).digest()
