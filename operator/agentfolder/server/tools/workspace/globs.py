"""Glob patterns for paths, with `**` and `{a,b}`."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from agentfolder.server.tools.base import ToolError

MAX_ALTERNATIVES = 64
_BRACES = re.compile(r"\{([^{}]*)\}")


def glob_matcher(pattern: str) -> Callable[[Sequence[str]], bool]:
    """A function that says whether the pattern matches a path, given as its segments."""
    patterns = [[s for s in p.split("/") if s not in ("", ".")] for p in expand_braces(pattern)]
    return lambda path: any(segments_match(each, path) for each in patterns)


def expand_braces(pattern: str) -> list[str]:
    waiting, done = [_without_needless_braces(pattern)], []
    while waiting:
        text = waiting.pop()
        if braces := _BRACES.search(text):
            head, tail = text[: braces.start()], text[braces.end() :]
            options = braces[1].split(",", MAX_ALTERNATIVES)
            waiting += [head + option + tail for option in options]
        else:
            done.append(text)
        if len(waiting) + len(done) > MAX_ALTERNATIVES:
            raise ToolError(f"The pattern has more than {MAX_ALTERNATIVES} alternatives.")
    return done


def _without_needless_braces(pattern: str) -> str:
    """Drop those with one option, as in `{a}`, so that each expansion adds an alternative."""
    pieces = re.split("([{},])", pattern)
    opened: list[int] = []
    with_comma: set[int] = set()
    for index, piece in enumerate(pieces):
        if piece == "{":
            opened.append(index)
        elif piece == "," and opened:
            with_comma.add(opened[-1])
        elif piece == "}" and opened and (start := opened.pop()) not in with_comma:
            pieces[start] = pieces[index] = ""
    return "".join(pieces)


def segments_match(pattern: Sequence[str], path: Sequence[str]) -> bool:
    """Whether a glob pattern matches a path.

    Tracks how many segments each way of matching has used, so `**` never backtracks.
    """
    used, previous = {0}, ""
    for segment in pattern:
        if segment != "**":
            used = {n + 1 for n in used if n < len(path) and _name_matches(segment, path[n])}
        elif previous != "**":
            used = set(range(min(used), len(path) + 1))
        if not used:
            return False
        previous = segment
    return len(path) in used


def shortest_match(segment: str) -> int:
    """A lower bound for the length of a name that a pattern matches.

    Check it first: fnmatch takes quadratic time over brackets that are never closed.
    """
    rest = segment.rpartition("]")[2]
    return len(rest) - rest.count("*")


def _name_matches(segment: str, name: str) -> bool:
    return shortest_match(segment) <= len(name) and fnmatchcase(name, segment)
