"""The base of the errors that stop work on a run without failing it."""


class RunInterruptedError(Exception):
    """The run goes on later or elsewhere, if at all. No tool may take this for its own failure."""
