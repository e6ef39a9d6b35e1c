"""The reasons for which a caller's request is refused. Each message is for the caller."""


class CallerRefusedError(Exception):
    """The request changed nothing."""

    def __init__(self, message: str = "", cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause
        """For programs: the setting that refuses it, if one does, such as `budget.dailyTokens`."""


class RunNotFoundError(CallerRefusedError):
    """There is no such run, or the caller may not see it."""


class RunEndedError(CallerRefusedError):
    """A run that has ended cannot be cancelled."""


class WrongConversationError(CallerRefusedError):
    """An answer names another conversation than that of its run."""


class AttachmentRefusedError(CallerRefusedError):
    """A file is of a kind that agents cannot read, or the files are too many or too large."""


class MessageTooLargeError(CallerRefusedError):
    """A message's text is larger than a request without files may be."""


class OverLimitError(CallerRefusedError):
    """A budget is spent, or the caller has queued too many runs."""
