"""The log of refused JWTs, which strangers cannot flood."""

import logging
import math
from time import monotonic

PERIOD_SECONDS = 60
LINES_PER_PERIOD = 10

log = logging.getLogger(__name__)


class RefusalLog:
    """Logs each refusal once a period, so that a client that retries hides nobody else's."""

    def __init__(self) -> None:
        self._started = -math.inf
        self._logged: list[dict[str, str]] = []
        self._omitted = 0

    def add(self, fields: dict[str, str]) -> None:
        if monotonic() - self._started >= PERIOD_SECONDS:
            self._started, self._logged = monotonic(), []
        if fields in self._logged or len(self._logged) >= LINES_PER_PERIOD:
            self._omitted += 1
            return
        omitted = {"omitted": self._omitted} if self._omitted else {}
        log.warning("JWT refused", extra={**fields, **omitted})
        self._logged.append(fields)
        self._omitted = 0
