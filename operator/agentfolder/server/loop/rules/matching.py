"""Match a folder's `deny` and `ask` rules against what a call does."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from agentfolder.folder.checks.paths import is_env_file
from agentfolder.folder.definition import CallRule, CommandRule, PathRule, ToolRule
from agentfolder.server.loop.rules.effects import Effects
from agentfolder.server.tools.workspace.globs import matches_wildcard, segments_match

NO_ENV_FILES = PathRule("read", "**/.env*")
"""Holds in every project, wherever the file is. It lets templates be read, and any be written."""
_ENV_TEMPLATE = re.compile(r"\.env\.(example|sample|template)")


def first_match(
    rules: Iterable[ToolRule], effects: Effects, *, reading_covers_writing: bool = False
) -> ToolRule | None:
    return next((each for each in rules if _matches(each, effects, reading_covers_writing)), None)


def described(rule: ToolRule) -> str:
    """What a rule is about, for the model."""
    match rule:
        case CommandRule(pattern):
            return f"the command `{pattern}`"
        case PathRule(access, pattern):
            return f"{'reading' if access == 'read' else 'changing'} {pattern}"
    return rule.tool if rule.argument is None else f"{rule.tool}({rule.pattern})"


def _matches(rule: ToolRule, effects: Effects, reading_covers_writing: bool) -> bool:
    match rule:
        case _ if rule is NO_ENV_FILES:
            names = (os.path.basename(path) for path in effects.reads)
            return any(is_env_file(name) and not _ENV_TEMPLATE.fullmatch(name) for name in names)
        case CommandRule(pattern):
            patterns = (pattern, pattern.removesuffix(" *"))
            return any(matches_wildcard(p, text) for p in patterns for text in effects.commands)
        case PathRule(access, pattern):
            paths = effects.reads if access == "read" else effects.writes
            return any(map(_covers(pattern), paths)) or (
                reading_covers_writing and any(map(_covers(pattern), effects.writes))
            )
    return _matches_call(rule, effects)


def _matches_call(rule: CallRule, effects: Effects) -> bool:
    if not any(matches_wildcard(rule.tool, name) for name in effects.tool_names):
        return False
    if rule.argument is None:
        return True
    values = effects.arguments.get(rule.argument, ())
    return any(matches_wildcard(rule.pattern, value) for value in values)


@cache
def _covers(pattern: str) -> Callable[[str], bool]:
    """A test for a path or what lies below it. Case is ignored, as some file systems ignore it."""
    pattern = os.path.expanduser(pattern) if pattern.startswith("~/") else pattern
    segments = [*_segments(pattern), "**"]
    is_absolute = pattern.startswith("/")

    def covers(path: str) -> bool:
        # Directories above the project, such as /srv/secrets, say nothing about its files.
        return path.startswith("/") == is_absolute and segments_match(segments, _segments(path))

    return covers


def _segments(path: str) -> Sequence[str]:
    return [segment for segment in path.casefold().split("/") if segment not in ("", ".")]
