"""JSON log lines on standard output, and the termination log."""

import json
import logging
import sys
from collections.abc import Iterable
from datetime import UTC, datetime

from agentfolder.folder.findings import Finding, in_order
from agentfolder.server.redaction import Redactor

LEVELS = {
    "off": logging.CRITICAL,
    "error": logging.ERROR,
    "warn": logging.WARNING,
    "info": logging.INFO,
    "debug": logging.DEBUG,
    "trace": logging.DEBUG,
}
LEVEL_NAMES = {"WARNING": "WARN", "CRITICAL": "ERROR"}
NOT_FIELDS = {*vars(logging.makeLogRecord({})), "message", "color_message"}
# A kubelet keeps only this much of the file.
TERMINATION_LOG_BYTES = 4096
LONGEST_TEXT = 300


class JsonLines(logging.Formatter):
    redact = Redactor()

    def format(self, record: logging.LogRecord) -> str:
        fields = {"message": record.getMessage()} | {
            name: value if isinstance(value, int | float) else str(value)
            for name, value in vars(record).items()
            if name not in NOT_FIELDS
        }
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        moment = datetime.fromtimestamp(record.created, UTC)
        return json.dumps(
            {
                "timestamp": moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
                "level": LEVEL_NAMES.get(record.levelname, record.levelname),
                "target": record.name,
                "fields": self.redact.within(fields),
            },
            separators=(",", ":"),
        )


def start_logging(log_filter: str) -> JsonLines:
    """Of a RUST_LOG filter the bare level counts. Libraries say no more than warnings."""
    words = (word.strip().lower() for word in log_filter.split(","))
    level = next((LEVELS[word] for word in words if word in LEVELS), logging.INFO)
    lines = JsonLines()
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(lines)
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.getLogger("agentfolder").setLevel(level)
    # It logs a caller's every mistake as an error, with the request's text.
    logging.getLogger("a2a").setLevel(logging.CRITICAL)
    logging.captureWarnings(True)
    return lines


def termination_report(findings: Iterable[Finding]) -> str:
    """As many findings as fit, errors first. One always does."""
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
