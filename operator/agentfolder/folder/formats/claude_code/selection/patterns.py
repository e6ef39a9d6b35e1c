"""Path patterns as `.gitignore` spells them."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agentfolder.folder.checks.used_files import with_parents
from agentfolder.folder.disk.tree import DiskDirectory


class Pattern(NamedTuple):
    regex: re.Pattern[str]
    is_negated: bool

    def names(self, path: str) -> bool:
        """Whether it matches the path itself, and not only a parent. A directory ends in `/`."""
        if not self.regex.search(path):
            return False
        return any(found.end() == len(path) for found in self.regex.finditer(path))


def parse(line: str) -> Pattern | None:
    """None for a comment, a blank line or an invalid pattern."""
    # Imported here, as most commands read no pattern.
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    try:
        # The library lets `a/**` match `a` itself, which git does not.
        parsed = GitIgnoreSpecPattern(re.sub(r"/\*\*\s*$", "/**/*", line))
    except (ValueError, re.error):
        return None
    return Pattern(parsed.regex, not parsed.include) if parsed.regex else None


def parse_all(lines: Iterable[str]) -> list[Pattern]:
    return [pattern for line in lines if (pattern := parse(line))]


def covers(patterns: Sequence[Pattern], path: str) -> bool:
    """Whether one of them matches a file or a directory above it."""
    return any(pattern.regex.search(path) for pattern in patterns)


class GitIgnore:
    """What the `.gitignore` files within a directory ignore."""

    def __init__(self, root: DiskDirectory) -> None:
        self._root = root
        self._patterns: dict[str, list[Pattern]] = {}
        self._verdicts = {"": False}

    def ignores(self, path: str) -> bool:
        if path not in self._verdicts:
            parent = path.rpartition("/")[0]
            self._verdicts[path] = self.ignores(parent) or self._is_named(path, parent)
        return self._verdicts[path]

    def _is_named(self, path: str, parent: str) -> bool:
        """The nearest file that names the path decides, and in it the last line."""
        ending = "/" if self._root.directory(path) else ""
        for directory in (*with_parents(parent), ""):
            relative = path[len(directory) :].removeprefix("/") + ending
            for pattern in reversed(self._patterns_in(directory)):
                if pattern.names(relative):
                    return not pattern.is_negated
        return False

    def _patterns_in(self, directory: str) -> list[Pattern]:
        if directory not in self._patterns:
            content = self._root.content(posixpath.join(directory, ".gitignore")) or b""
            self._patterns[directory] = parse_all(
                content.decode("utf-8-sig", "replace").splitlines()
            )
        return self._patterns[directory]
