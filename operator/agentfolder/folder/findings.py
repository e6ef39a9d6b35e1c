"""Findings: errors and warnings, each with a code, a place and a fix."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import StrEnum
from typing import Any, NamedTuple, Self

from agentfolder.folder.allowance import spend_allowance
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.limits import MAX_FINDINGS_PER_FILE
from agentfolder.folder.messages import printable

_PATH_LENGTH = 1024
_most_ungrouped: ContextVar[int | None] = ContextVar("most_ungrouped", default=None)


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


class Finding(NamedTuple):
    """One error or warning, with its code and place."""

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


class FindingGroup(Finding):
    """A finding that also stands for others of its severity, which were not kept."""

    size: int

    @classmethod
    def of(cls, finding: Finding, size: int) -> Self:
        group = cls(*finding)
        group.size = size
        return group

    def _replace(self, **changes: Any) -> Self:
        return self.of(super()._replace(**changes), self.size)


def count_of(findings: Iterable[Finding]) -> int:
    return sum(each.size if isinstance(each, FindingGroup) else 1 for each in findings)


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


def shown_path(path: str) -> str:
    return printable(path, _PATH_LENGTH) or "."


@contextmanager
def grouping_after(count: int) -> Iterator[None]:
    """A block in which a log with so many findings adds only one group for each file and code."""
    token = _most_ungrouped.set(count)
    try:
        yield
    finally:
        _most_ungrouped.reset(token)


class FindingLog:
    """Collects findings, with printable paths and only so many for each file."""

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.has_errors = False
        self._counts: dict[tuple[Severity, str], int] = {}
        self._most_ungrouped = _most_ungrouped.get()
        self._groups: dict[tuple[Severity, str, str], FindingGroup] = {}
        self._grouped_hashes: set[int] = set()

    def is_full(self, severity: Severity, path: str) -> bool:
        return self._counts.get((severity, path), 0) > MAX_FINDINGS_PER_FILE

    def add(
        self,
        severity: Severity,
        code: str,
        path: str,
        line: int | None,
        message: str,
        *,
        may_group: bool = True,
    ) -> None:
        """A finding that a spec or a profile can take back must not be in a group."""
        spend_allowance(1)
        self.has_errors |= severity is Severity.ERROR
        if self.is_full(severity, path):
            return
        self._counts[severity, path] = self._counts.get((severity, path), 0) + 1
        if self.is_full(severity, path):
            code = FolderCode.TOO_MANY_FINDINGS
            message = f"only the first {MAX_FINDINGS_PER_FILE} {severity}s are listed; fix those"
        finding = Finding(severity, str(code), shown_path(path), line, message)
        is_crowded = self._most_ungrouped is not None and len(self.findings) >= self._most_ungrouped
        if may_group and is_crowded:
            self._add_to_group(finding)
        else:
            self.findings.append(finding)

    def _add_to_group(self, finding: Finding) -> None:
        if hash(finding) in self._grouped_hashes:
            return
        self._grouped_hashes.add(hash(finding))
        kind = finding.severity, finding.path, finding.code
        if kind not in self._groups:
            self._groups[kind] = FindingGroup.of(finding, 0)
            self.findings.append(self._groups[kind])
        self._groups[kind].size += 1

    def error(self, code: str, path: str, message: str) -> None:
        self.add(Severity.ERROR, code, path, None, message)

    def warn(self, code: str, path: str, message: str) -> None:
        self.add(Severity.WARNING, code, path, None, message)
