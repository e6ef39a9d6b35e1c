"""The ways in which a turn ends without an answer."""


class TurnFailedError(Exception):
    def __init__(self, word: str, message: str) -> None:
        super().__init__(message)
        self.word = word
        """For programs; the message is for people."""


class TurnRefusedError(Exception):
    """A hook dropped the user's message."""


class UnansweredError(Exception):
    """The text is a question, and the run parks until the user answers it."""
