"""The layout and levels of the operator's log."""

from agentfolder.logs import JsonFormatter, LogEntry, log_to_stdout
from agentfolder.typedefs import Json


def start_logging(level: str) -> None:
    log_to_stdout(JsonFormatter(_layout), level.upper())


def _layout(entry: LogEntry) -> Json:
    return {
        "time": entry.time.isoformat(timespec="milliseconds"),
        "level": entry.level.lower(),
        "logger": entry.logger,
        **entry.fields,
    }
