"""The errors that end a turn without an answer."""


class TurnFailedError(Exception):
    """The model failed, or the turn reached a limit."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        """Machine-readable, such as `error_max_turns`. The message is for people."""


class TurnRejectedError(Exception):
    """A hook dropped the user's message."""


class InputRequiredError(Exception):
    """A tool asked the user a question, which is the text. The run waits for the answer."""
