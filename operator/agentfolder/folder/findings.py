"""What is wrong, and where."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Finding(NamedTuple):
    severity: Severity
    code: str
    path: str
    """Relative to the folder, which itself is `.`; or a field of the Agent, such as `spec.env`."""
    line: int | None
    """Counted from the top of the file, starting at 1."""
    message: str
    """Names the cause and the fix. Never holds a value that could be a secret."""

    @property
    def place(self) -> str:
        return self.path if self.line is None else f"{self.path}:{self.line}"

    def __str__(self) -> str:
        return f"{self.place}: {self.severity}: {self.message}"


def error(code: str, path: str, line: int | None, message: str) -> Finding:
    return Finding(Severity.ERROR, code, path, line, message)


def warning(code: str, path: str, line: int | None, message: str) -> Finding:
    return Finding(Severity.WARNING, code, path, line, message)


def errors_in(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity is Severity.ERROR]


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Errors first, then by place, without repeats."""
    return tuple(
        sorted(set(findings), key=lambda f: (f.severity, f.path, f.line or 0, f.code, f.message))
    )
