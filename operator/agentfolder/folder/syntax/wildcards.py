"""Patterns in which only `*` is special."""

from collections.abc import Callable


def wildcard_matcher(pattern: str) -> Callable[[str], bool]:
    """A test for whole texts. Each piece takes its first place, so nothing backtracks."""
    if "*" not in pattern:
        return lambda text: text == pattern
    head, *between, tail = pattern.split("*")
    middle = [piece for piece in between if piece]

    def matches(text: str) -> bool:
        position, end = len(head), len(text) - len(tail)
        if position > end or not text.startswith(head) or not text.endswith(tail):
            return False
        for piece in middle:
            if (position := text.find(piece, position, end)) < 0:
                return False
            position += len(piece)
        return True

    return matches


def matches_wildcard(pattern: str, text: str) -> bool:
    return wildcard_matcher(pattern)(text)
