"""The paths that are taken so far, and how much of a folder's limits they use."""

import posixpath
from collections import deque

from agentfolder.folder import limits
from agentfolder.folder.checks.paths import size_problem
from agentfolder.folder.checks.used_files import with_parents
from agentfolder.folder.disk_tree import DiskDirectory

_DEPENDENCIES_AND_CACHES = {
    *("node_modules", ".venv", "__pycache__", ".tox", ".nox"),
    *(".mypy_cache", ".pytest_cache", ".ruff_cache"),
}
_CLAUDE_CODE_STATE = {
    *("worktrees", "checkpoints", "projects", "todos", "shell-snapshots", "file-history"),
    *("session-env", "statsig", "debug", "logs", "agent-memory-local", "history.jsonl"),
    *("scheduled_tasks.lock", ".credentials.json"),
}


def is_generated(root: DiskDirectory, path: str) -> bool:
    """Whether a package manager, a tool or Claude Code itself wrote it."""
    parent, name = posixpath.split(path)
    if posixpath.basename(parent) == ".claude" and name in _CLAUDE_CODE_STATE:
        return True
    is_virtual_environment = "env" in name and root.file_size(f"{path}/pyvenv.cfg") is not None
    return name in _DEPENDENCIES_AND_CACHES or is_virtual_environment


class ChosenPaths:
    """A chosen directory stands for all below it that is not generated. The top is `""`."""

    def __init__(self, root: DiskDirectory) -> None:
        self.root = root
        self._marks: dict[str, bool] = {}
        """Taken or left out. The mark nearest above a path decides."""
        self._parents: set[str] = set()
        self._sizes: dict[str, int] = {}

    def includes(self, path: str) -> bool:
        return path in self._parents or self._mark_of(path) is True

    def is_refused(self, path: str) -> bool:
        """Whether it is generated, or the user has left it out."""
        return self._mark_of(path) is False

    def directories(self) -> list[str]:
        """Those below the top from which a file is taken."""
        parents = map(posixpath.dirname, self._sizes)
        return sorted({directory for parent in parents for directory in with_parents(parent)})

    def mark(self, path: str, *, is_taken: bool) -> None:
        """Takes or leaves out a path, whatever holds for the directories above it."""
        self._marks[path] = is_taken
        if is_taken:
            self._parents.update(with_parents(posixpath.dirname(path)))
            self._sizes |= self.files_at(path) or {}

    def take(self, path: str) -> None:
        """Takes a path even if that breaks a limit, so that the limit is reported."""
        if not self.is_refused(path):
            self.mark(path, is_taken=True)

    def take_if_it_fits(self, path: str, most_files: int = limits.MAX_FILES) -> bool:
        files = None if self.is_refused(path) else self.files_at(path, most_files)
        if files is None or any(size > limits.MAX_FILE_BYTES for size in files.values()):
            return False
        if not all(map(self.root.is_readable, files)):
            return False
        sizes = self._sizes | files
        if size_problem(len(sizes), sum(sizes.values()), len("".join(sizes).encode())):
            return False
        self.take(path)
        return True

    def files_at(self, path: str, most_files: int = limits.MAX_FILES) -> dict[str, int] | None:
        """The size of each file that taking `path` would bring; None if there are too many."""
        if (top := self.root.directory(path)) is None:
            size = self.root.file_size(path)
            return {} if size is None else {path: size}
        sizes: dict[str, int] = {}
        # Directories count too, since links can multiply them without end.
        pending, directories_left = deque([top]), most_files * 2
        while pending:
            directory = pending.popleft()
            names = [
                name for name in directory.files if self._marks.get(directory.path_of(name), 1)
            ]
            if (
                len(sizes) + len(names) > most_files
                or (directories_left := directories_left - 1) < 0
            ):
                return None
            sizes |= {directory.path_of(name): directory.files.size(name) for name in names}
            below = directory.directories.values()
            pending.extend(each for each in below if self._own_mark(each.path) is not False)
        return sizes

    def _mark_of(self, path: str) -> bool | None:
        marks = map(self._own_mark, (*with_parents(path), ""))
        return next((mark for mark in marks if mark is not None), None)

    def _own_mark(self, path: str) -> bool | None:
        if path in self._marks:
            return self._marks[path]
        return False if is_generated(self.root, path) else None
