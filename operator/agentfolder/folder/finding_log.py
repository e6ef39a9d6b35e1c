"""Findings as they are collected: safe to print, and only so many for each file."""

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.findings import Finding, Severity
from agentfolder.folder.limits import MAX_FINDINGS_PER_FILE
from agentfolder.folder.quoting import printable

_PATH_LENGTH = 1024


def shown_path(path: str) -> str:
    return printable(path, _PATH_LENGTH) or "."


class FindingLog:
    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self.has_errors = False
        self._counts: dict[tuple[Severity, str], int] = {}

    def is_full(self, severity: Severity, path: str) -> bool:
        return self._counts.get((severity, path), 0) > MAX_FINDINGS_PER_FILE

    def add(self, severity: Severity, code: str, path: str, line: int | None, message: str) -> None:
        self.has_errors |= severity is Severity.ERROR
        if self.is_full(severity, path):
            return
        self._counts[severity, path] = self._counts.get((severity, path), 0) + 1
        if self.is_full(severity, path):
            code = FolderCode.TOO_MANY_FINDINGS
            message = f"only the first {MAX_FINDINGS_PER_FILE} {severity}s are listed; fix those"
        self.findings.append(Finding(severity, str(code), shown_path(path), line, message))

    def error(self, code: str, path: str, message: str) -> None:
        self.add(Severity.ERROR, code, path, None, message)

    def warn(self, code: str, path: str, message: str) -> None:
        self.add(Severity.WARNING, code, path, None, message)
