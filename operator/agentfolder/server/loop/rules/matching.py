"""Match a folder's `deny` and `ask` rules against what a call does."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache

from agentfolder.folder.checks.paths import is_env_file
from agentfolder.folder.definition import CallRule, CommandRule, PathRule, ToolRule
from agentfolder.folder.syntax.wildcards import wildcard_matcher
from agentfolder.server.loop.rules.effects import Effects
from agentfolder.server.tools.workspace.globs import segments_match

NO_ENV_FILES = PathRule("read", "**/.env*")
"""Holds in every project, wherever the file is. It lets templates be read, and any be written."""
_ENV_TEMPLATE = re.compile(r"\.env\.(example|sample|template)")
_WILDCARD = re.compile(r"\?|\[.*", re.DOTALL)
_PIECES_TO_SEARCH = 4


def first_match(
    rules: Iterable[ToolRule], effects: Effects, *, reading_covers_writing: bool = False
) -> ToolRule | None:
    return next(filter(_Matcher(effects, reading_covers_writing).matches, rules), None)


def described(rule: ToolRule) -> str:
    """What a rule is about, for the model."""
    match rule:
        case CommandRule(pattern):
            return f"the command `{pattern}`"
        case PathRule(access, pattern):
            return f"{'reading' if access == 'read' else 'changing'} {pattern}"
    return rule.tool if rule.argument is None else f"{rule.tool}({rule.pattern})"


class _Texts:
    """Commands or paths, indexed so that a rule is not compared with each of thousands."""

    def __init__(self, texts: Iterable[str], separator: str) -> None:
        self._texts, self._separator = dict.fromkeys(texts), separator
        self._joined = separator.join(self._texts)
        self._words = set(self._joined.split(separator))

    def candidates(self, pattern: str) -> Iterable[str]:
        """The texts that have the fixed parts of a pattern, in which `*` is any text."""
        words = pattern.split(self._separator)
        if not self._words.issuperset(word for word in words if "*" not in word):
            return ()
        pieces = {piece for word in words for piece in word.split("*")}
        longest = sorted(pieces, key=len)[-_PIECES_TO_SEARCH:]
        if not all(piece in self._joined for piece in reversed(longest)):
            return ()
        return (text for text in self._texts if all(piece in text for piece in longest))


class _Matcher:
    def __init__(self, effects: Effects, reading_covers_writing: bool) -> None:
        self._effects = effects
        self._commands = _Texts(effects.commands, " ")
        read = effects.reads | effects.writes if reading_covers_writing else effects.reads
        # Case is ignored, as some file systems ignore it.
        self._paths = {
            "read": _Texts(map(str.casefold, read), "/"),
            "write": _Texts(map(str.casefold, effects.writes), "/"),
        }

    def matches(self, rule: ToolRule) -> bool:
        match rule:
            case _ if rule is NO_ENV_FILES:
                names = (os.path.basename(path) for path in self._effects.reads)
                return any(is_env_file(n) and not _ENV_TEMPLATE.fullmatch(n) for n in names)
            case CommandRule(pattern):
                return any(map(self._matches_command, {pattern, pattern.removesuffix(" *")}))
            case PathRule(access, pattern):
                return _covers_any(pattern, self._paths[access])
        return _matches_call(rule, self._effects)

    def _matches_command(self, pattern: str) -> bool:
        return any(map(wildcard_matcher(pattern), self._commands.candidates(pattern)))


def _matches_call(rule: CallRule, effects: Effects) -> bool:
    if not any(map(wildcard_matcher(rule.tool), effects.tool_names)):
        return False
    if rule.argument is None:
        return True
    return any(map(wildcard_matcher(rule.pattern), effects.arguments.get(rule.argument, ())))


def _covers_any(pattern: str, paths: _Texts) -> bool:
    """Whether a pattern matches one of the paths, or a directory above it."""
    segments, outline = _parsed(pattern)
    is_absolute = segments[0] == "/"
    # Directories above the project, such as /srv/secrets, say nothing about its files.
    alike = (path for path in paths.candidates(outline) if path.startswith("/") == is_absolute)
    return any(segments_match(segments, _segments(path)) for path in alike)


@cache
def _parsed(pattern: str) -> tuple[Sequence[str], str]:
    """A path's pattern as segments, and with `*` in place of its other wildcards."""
    pattern = os.path.expanduser(pattern) if pattern.startswith("~/") else pattern
    segments = _segments(pattern.casefold())
    return [*segments, "**"], "/".join(_WILDCARD.sub("*", each) for each in segments or ["*"])


def _segments(path: str) -> Sequence[str]:
    """An absolute path's first is `/`."""
    names = [segment for segment in path.split("/") if segment not in ("", ".")]
    return ["/", *names] if path.startswith("/") else names
