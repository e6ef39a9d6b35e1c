"""Measure work by counting, which gives the same answer on a busy machine."""

import sys


def lines_run(function, *arguments):
    """How many lines of Python a call runs, each round of a loop included."""
    count, previous = 0, sys.gettrace()

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        function(*arguments)
    finally:
        sys.settrace(previous)
    return count


def growth(work, size):
    """How many times the lines `work` runs at four times the size: 4 if linear, 16 if square."""
    work(size)  # Late imports and first uses of caches would hide the growth.
    return lines_run(work, 4 * size) / lines_run(work, size)
