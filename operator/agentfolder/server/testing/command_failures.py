"""The failures of hooks and prompt commands. A run goes on after them, and only logs them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from agentfolder.server.loop import hooks


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.messages:
            self.messages.append(message)


@contextmanager
def command_failures() -> Iterator[list[str]]:
    """Collects the hooks' warnings in place of the log, whatever its level is."""
    logger, collector = logging.getLogger(hooks.__name__), _Collector()
    level, propagates = logger.level, logger.propagate
    logger.addHandler(collector)
    logger.setLevel(logging.WARNING)
    logger.propagate = False
    try:
        yield collector.messages
    finally:
        logger.removeHandler(collector)
        logger.setLevel(level)
        logger.propagate = propagates
