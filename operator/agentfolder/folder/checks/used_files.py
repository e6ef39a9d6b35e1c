"""The record of which files a loader has read, so that the others can be reported."""

import posixpath
import re
from collections.abc import Iterator

_PATH = re.compile(r"([\w./@+-]++)(\*)?")
_MOST_WORDS = 50_000  # keeps a huge folder cheap; past it, a file may get a needless warning


class UsedFiles:
    """The paths that a loader has used, so that the rest can be reported as ignored."""

    def __init__(self) -> None:
        self.agent_directories: set[str] = set()
        """The directory of each agent and subagent; empty for the folder itself."""
        self.paths: set[str] = set()
        """Files that were read, and directories that count as a whole."""
        self.named_paths: set[str] = set()
        """What commands name, and so may read."""
        self._words_left = _MOST_WORDS

    def note_command(self, text: str) -> None:
        """Notes every word of a command that could be a path."""
        for found in _PATH.finditer(text):
            if self._words_left == 0:
                return
            self._words_left -= 1
            path, is_pattern = found.groups()
            named = posixpath.dirname(path) if is_pattern else path
            self.named_paths.add(posixpath.normpath(named))

    def covers(self, path: str) -> bool:
        return any(p in self.paths or p in self.named_paths for p in with_parents(path))

    def agent_directory_of(self, path: str) -> str | None:
        """The directory of the innermost agent that holds the file."""
        return next(
            (parent for parent in (*with_parents(path), "") if parent in self.agent_directories),
            None,
        )


def with_parents(path: str) -> Iterator[str]:
    """`a/b/c`, `a/b` and `a`."""
    while path:
        yield path
        path = path.rpartition("/")[0]
