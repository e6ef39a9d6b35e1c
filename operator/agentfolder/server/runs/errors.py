"""The reasons for which a caller's request is refused. Each message is for the caller."""


class CallerRefusedError(Exception):
    """The request changed nothing."""


class RunNotFoundError(CallerRefusedError):
    """There is no such run, or the caller may not see it."""


class RunEndedError(CallerRefusedError):
    """A run that has ended cannot be cancelled."""


class WrongConversationError(CallerRefusedError):
    """An answer names another conversation than that of its run."""


class OverLimitError(CallerRefusedError):
    """A budget is spent, or the caller has queued too many runs."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause = cause
        """The setting, such as `budget.dailyTokens`."""
