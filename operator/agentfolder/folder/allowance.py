"""An allowance of work for a load, with which a caller finds out cheaply that a folder is costly.

Its unit is the work of reading one value. Unlike a limit, it has no bearing on what is valid.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_left: ContextVar[int | None] = ContextVar("allowance", default=None)


class AllowanceSpentError(Exception):
    """The load was given up."""


@contextmanager
def allowance(units: int | None) -> Iterator[None]:
    """A block in which loads may do so much work. None is any amount."""
    token = _left.set(units)
    try:
        yield
    finally:
        _left.reset(token)


def spend_allowance(units: int) -> None:
    if (left := _left.get()) is not None:
        if units > left:
            raise AllowanceSpentError
        _left.set(left - units)
