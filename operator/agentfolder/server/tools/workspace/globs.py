"""Glob patterns for paths, with `**` and `{a,b}`, and for names, with `*` alone."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from agentfolder.server.tools.base import ToolError

MAX_ALTERNATIVES = 64
_BRACES = re.compile(r"\{([^{}]*)\}")


def matches_wildcard(pattern: str, text: str) -> bool:
    """Whether a pattern matches a text. Only `*` is special."""
    return fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))


def glob_matcher(pattern: str) -> Callable[[Sequence[str]], bool]:
    """A function that says whether the pattern matches a path, given as its segments."""
    patterns = [[s for s in p.split("/") if s not in ("", ".")] for p in expand_braces(pattern)]
    return lambda path: any(segments_match(each, path) for each in patterns)


def expand_braces(pattern: str) -> list[str]:
    waiting, done = [pattern], []
    while waiting:
        text = waiting.pop()
        if braces := _BRACES.search(text):
            head, tail = text[: braces.start()], text[braces.end() :]
            waiting += [head + option + tail for option in braces[1].split(",")]
        else:
            done.append(text)
        if len(waiting) + len(done) > MAX_ALTERNATIVES:
            raise ToolError(f"The pattern has more than {MAX_ALTERNATIVES} alternatives.")
    return done


def segments_match(pattern: Sequence[str], path: Sequence[str]) -> bool:
    """Whether a glob pattern matches a path.

    Tracks how many segments each way of matching has used, so `**` never backtracks.
    """
    used = {0}
    for segment in pattern:
        if segment == "**" and used:
            used = set(range(min(used), len(path) + 1))
        else:
            used = {n + 1 for n in used if n < len(path) and fnmatchcase(path[n], segment)}
    return len(path) in used
