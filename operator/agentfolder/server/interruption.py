"""The base of the errors that stop work on a run from within a tool or a subagent."""


class RunInterruptedError(Exception):
    """A stop of the work on a whole run. No tool may take it for its own failure."""
