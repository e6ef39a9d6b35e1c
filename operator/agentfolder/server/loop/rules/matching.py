"""Match a folder's `deny` and `ask` rules against what a call does."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from agentfolder.folder.checks.paths import is_env_file
from agentfolder.folder.definition import CallRule, CommandRule, PathRule, ToolRule
from agentfolder.folder.syntax.wildcards import wildcard_matcher
from agentfolder.server.loop.rules.effects import Effects
from agentfolder.server.tools.workspace.globs import segments_match

NO_ENV_FILES = PathRule("read", "**/.env*")
"""Holds in every project, wherever the file is. It lets templates be read, and any be written."""
TOO_COSTLY = CommandRule("*")
"""What a call matches if finding out would take too long, so that it gets round no rule."""
MAX_WORK = 1_000_000_000
"""For one call and one list of rules, in characters searched. It takes about a second."""
_WORK_FOR_A_TEXT = 1000
_WORK_FOR_A_SEGMENT = 250
_ENV_TEMPLATE = re.compile(r"\.env\.(example|sample|template)")
_WILDCARD = re.compile(r"\?|\[.*", re.DOTALL)
_PIECES_TO_SEARCH = 4


def first_match(
    rules: Iterable[ToolRule], effects: Effects, *, reading_covers_writing: bool = False
) -> ToolRule | None:
    return RuleMatcher(effects, reading_covers_writing=reading_covers_writing).first_match(rules)


def may_hide_a_match(rules: Iterable[ToolRule], effects: Effects) -> bool:
    """Whether one of the rules could match the part of a call that was not read."""
    names_env = any(".env" in command for command in effects.commands)
    return any(
        names_env if rule is NO_ENV_FILES else not isinstance(rule, CallRule) for rule in rules
    )


def described(rule: ToolRule) -> str:
    """What a rule is about, for the model."""
    match rule:
        case _ if rule is TOO_COSTLY:
            return "what is too large to be checked against its rules; use smaller calls"
        case CommandRule(pattern):
            return f"the command `{pattern}`"
        case PathRule(access, pattern):
            return f"{'reading' if access == 'read' else 'changing'} {pattern}"
    return rule.tool if rule.argument is None else f"{rule.tool}({rule.pattern})"


class _OutOfWorkError(Exception):
    """The comparisons have passed MAX_WORK."""


class _Budget:
    def __init__(self) -> None:
        self._left = MAX_WORK

    def spend(self, work: int) -> None:
        self._left -= work
        if self._left < 0:
            raise _OutOfWorkError


class _Texts:
    """Commands or paths, indexed so that a rule is not compared with each of thousands."""

    def __init__(self, texts: Iterable[str], separator: str, budget: _Budget) -> None:
        self._texts, self._separator = dict.fromkeys(texts), separator
        self._joined = separator.join(self._texts)
        self._words = set(self._joined.split(separator))
        self._budget = budget

    def candidates(self, pattern: str) -> Iterator[str]:
        """The texts that have the fixed parts of a pattern, in which `*` is any text."""
        words = pattern.split(self._separator)
        if not self._words.issuperset(word for word in words if "*" not in word):
            return
        pieces = {piece for word in words for piece in word.split("*") if piece}
        longest = sorted(pieces, key=lambda piece: (-len(piece), piece))[:_PIECES_TO_SEARCH]
        for piece in longest:
            self._budget.spend(len(self._joined))
            if piece not in self._joined:
                return
        self._budget.spend(len(self._joined) + _WORK_FOR_A_TEXT * len(self._texts))
        yield from (text for text in self._texts if all(piece in text for piece in longest))


class RuleMatcher:
    """Matches rules against one call, within one limit on the work."""

    def __init__(self, effects: Effects, *, reading_covers_writing: bool = False) -> None:
        self._effects = effects
        self._budget = budget = _Budget()
        self._commands = _Texts(effects.commands, " ", budget)
        read = effects.reads | effects.writes if reading_covers_writing else effects.reads
        # Case is ignored, as some file systems ignore it.
        self._paths = {
            "read": _Texts(map(str.casefold, read), "/", budget),
            "write": _Texts(map(str.casefold, effects.writes), "/", budget),
        }

    def first_match(self, rules: Iterable[ToolRule]) -> ToolRule | None:
        try:
            return next(filter(self._matches, rules), None)
        except _OutOfWorkError:
            return TOO_COSTLY

    def _matches(self, rule: ToolRule) -> bool:
        match rule:
            case _ if rule is NO_ENV_FILES:
                names = (os.path.basename(path) for path in self._effects.reads)
                return any(is_env_file(n) and not _ENV_TEMPLATE.fullmatch(n) for n in names)
            case CommandRule(pattern):
                patterns = dict.fromkeys((pattern, pattern.removesuffix(" *")))
                return any(self._matches_any(p, self._commands.candidates(p)) for p in patterns)
            case PathRule(access, pattern):
                return self._covers_any(pattern, self._paths[access])
        if not any(map(wildcard_matcher(rule.tool), self._effects.tool_names)):
            return False
        if rule.argument is None:
            return True
        return self._matches_any(rule.pattern, self._effects.arguments.get(rule.argument, ()))

    def _matches_any(self, pattern: str, texts: Iterable[str]) -> bool:
        matches, stars = wildcard_matcher(pattern), pattern.count("*")
        for text in texts:
            self._budget.spend(len(text) + _WORK_FOR_A_SEGMENT * min(stars, len(text)))
            if matches(text):
                return True
        return False

    def _covers_any(self, pattern: str, paths: _Texts) -> bool:
        """Whether a pattern matches one of the paths, or a directory above it."""
        segments, outline = _parsed(pattern)
        for path in paths.candidates(outline):
            # Directories above the project, such as /srv/secrets, say nothing about its files.
            if path.startswith("/") == (segments[0] == "/"):
                names = _segments(path)
                self._budget.spend(_WORK_FOR_A_SEGMENT * len(segments) * len(names))
                if segments_match(segments, names):
                    return True
        return False


@cache
def _parsed(pattern: str) -> tuple[Sequence[str], str]:
    """A path's pattern as segments, and with `*` in place of its other wildcards."""
    pattern = os.path.expanduser(pattern) if pattern.startswith("~/") else pattern
    segments = _segments(pattern.casefold())
    return [*segments, "**"], "/".join(_WILDCARD.sub("*", each) for each in segments or ["*"])


def _segments(path: str) -> Sequence[str]:
    """A path's names. An absolute path's first is `/`."""
    names = [segment for segment in path.split("/") if segment not in ("", ".")]
    return ["/", *names] if path.startswith("/") else names
