"""The layout and levels of the server's log, and what it says of a failure."""

import json
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from agentfolder.folder.findings import Finding, error, in_order
from agentfolder.logs import JsonFormatter, LogEntry, log_to_stdout
from agentfolder.server.codes import ExitCode, ServerCode, StartupError
from agentfolder.server.redaction import Redactor
from agentfolder.typedefs import Json

LEVELS = {
    "off": logging.CRITICAL,
    "error": logging.ERROR,
    "warn": logging.WARNING,
    "info": logging.INFO,
    "debug": logging.DEBUG,
    "trace": logging.DEBUG,
}
LEVEL_NAMES = {"WARNING": "WARN", "CRITICAL": "ERROR"}
# A kubelet keeps only this much of the file.
TERMINATION_LOG_BYTES = 4096
LONGEST_TEXT = 300

log = logging.getLogger(__name__)


class LogLayout:
    """The fields of a log line, as adam-agent names them, with secrets redacted."""

    def __init__(self) -> None:
        self.redact = Redactor()
        """Replaced once start-up has found the secrets."""
        self._secrets: set[str] = set()

    def add_secrets(self, secrets: Iterable[str]) -> None:
        """The earlier ones stay masked, since runs that began before a reload still use them."""
        self._secrets.update(secrets)
        self.redact = Redactor(self._secrets)

    def __call__(self, entry: LogEntry) -> Json:
        return {
            "timestamp": entry.time.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
            "level": LEVEL_NAMES.get(entry.level, entry.level),
            "target": entry.logger,
            "fields": self.redact.within(entry.fields),
        }


def start_logging(log_filter: str, stream: TextIO | None = None) -> LogLayout:
    """Log at the bare level of a RUST_LOG filter. Libraries say no more than warnings."""
    words = (word.strip().lower() for word in log_filter.split(","))
    level = next((LEVELS[word] for word in words if word in LEVELS), logging.INFO)
    layout = LogLayout()
    log_to_stdout(JsonFormatter(layout, compact=True), level, max(level, logging.WARNING), stream)
    # It logs a caller's every mistake as an error, with the request's text.
    logging.getLogger("a2a").setLevel(logging.CRITICAL)
    return layout


def warn_of_skipped(fields: Iterable[str]) -> None:
    for field in fields:
        log.warning("--values: %s needs a cluster, so it is skipped", field)


def failure_in(problem: Exception, what: str) -> StartupError:
    """The StartupError in an exception, or else one that says `what` met an internal fault."""
    if failure := next(_startup_errors(problem), None):
        return failure
    log.error("internal fault", exc_info=problem)
    message = f"{what} on an internal fault ({type(problem).__name__}); read its log"
    return StartupError(ExitCode.INTERNAL, error(ServerCode.INTERNAL_FAULT, ".", None, message))


def _startup_errors(problem: BaseException) -> Iterator[StartupError]:
    """The StartupErrors in an exception, which task groups may have wrapped."""
    if isinstance(problem, StartupError):
        yield problem
    elif isinstance(problem, BaseExceptionGroup):
        for inner in problem.exceptions:
            yield from _startup_errors(inner)


def write_termination_log(findings: Iterable[Finding]) -> None:
    if path := os.environ.get("AGENT_TERMINATION_LOG", "").strip():
        try:
            Path(path).write_text(termination_report(findings), encoding="utf-8")
        except OSError as problem:
            log.warning("cannot write the termination log", extra={"error": problem})


def termination_report(findings: Iterable[Finding]) -> str:
    """The termination message: as many findings as fit, errors first. One always does."""
    kept: list[dict[str, object]] = []
    for finding in in_order(findings):
        entry = finding._replace(path=_short(finding.path), message=_short(finding.message))
        if len(_report([*kept, entry._asdict()]).encode()) > TERMINATION_LOG_BYTES:
            break
        kept.append(entry._asdict())
    return _report(kept)


def _report(findings: list[dict[str, object]]) -> str:
    return json.dumps({"findings": findings}, ensure_ascii=False, separators=(",", ":"))


def _short(text: str) -> str:
    text = text.encode(errors="replace").decode()
    return text if len(text) <= LONGEST_TEXT else f"{text[: LONGEST_TEXT - 3]}..."
