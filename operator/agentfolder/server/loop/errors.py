"""The errors that end a turn without an answer."""

from agentfolder.server.interruption import RunInterruptedError
from agentfolder.server.runs.events import InputRequest


class TurnFailedError(Exception):
    """The model failed, or the turn reached a limit."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        """Machine-readable, such as `error_max_turns`. The message is for people."""


class TurnRejectedError(Exception):
    """A hook dropped the user's message."""


class InputRequiredError(RunInterruptedError):
    """The run must wait for a person: for the answer to a question, or for an approval."""

    def __init__(self, request: InputRequest) -> None:
        super().__init__(request.kind)
        self.request = request


class EndedByHookError(RunInterruptedError):
    """A hook ended the whole run, perhaps from within a subagent."""
