"""The paths that are taken so far, and how much of a folder's limits they use."""

import posixpath
from collections import deque
from collections.abc import Mapping

from agentfolder.folder import limits
from agentfolder.folder.checks.paths import size_problem
from agentfolder.folder.checks.used_files import with_parents
from agentfolder.folder.disk.tree import DiskDirectory
from agentfolder.folder.formats.claude_code.selection.private_files import PrivateFiles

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
    """The paths that are taken or left out so far. The top is `""`.

    A chosen directory stands for all below it that is not generated.
    However a file is chosen, it stays out if it is private or too large, unless it is required.
    """

    def __init__(self, root: DiskDirectory) -> None:
        self.root = root
        self.private = PrivateFiles(root)
        self.too_large: set[str] = set()
        """Files that are chosen, and stay out for their size."""
        self._marks: dict[str, bool] = {}
        """Taken or left out. The mark nearest above a path decides."""
        self._parents: set[str] = set()
        self._sizes: dict[str, int] = {}
        self._parts: set[str] = set()

    def includes(self, path: str) -> bool:
        if path in self._parents:
            return True
        return bool(self._mark_of(path)) and not (path in self.too_large or path in self.private)

    def withholds(self, path: str) -> bool:
        """Whether it is chosen, and stays out as it is private."""
        return bool(self._mark_of(path)) and path in self.private

    def is_refused(self, path: str) -> bool:
        """Whether it is generated, or the user has left it out."""
        return self._mark_of(path) is False

    def follow_user(self, verdicts: Mapping[str, bool]) -> None:
        """Takes or leaves out each path, whatever holds for the directories above it."""
        self._marks |= verdicts
        taken = [path for path, is_taken in verdicts.items() if is_taken]
        self.private.required.update(taken)
        for path in taken:
            self.take(path)

    def require(self, path: str) -> None:
        """Takes what the agent cannot do without. If that is too large, the loader refuses it."""
        if not (path in self._parts or self.is_refused(path)):
            self._parts.add(path)
            self.private.required.add(path)
            self.too_large.discard(path)
            self.take(path)

    def take(self, path: str) -> None:
        """Takes a path even if that breaks the folder's limits, so that they are reported."""
        if self.is_refused(path):
            return
        self._marks[path] = True
        if path not in self.private:
            self._parents.update(with_parents(posixpath.dirname(path)))
            files = self.files_at(path) or {}
            self._sizes |= (small := self._within_size_limit(files))
            self.too_large |= files.keys() - small.keys()

    def has_room_for(self, files: Mapping[str, int]) -> bool:
        if not all(map(self.root.is_readable, files.keys() - self._sizes.keys())):
            return False
        sizes = self._sizes | self._within_size_limit(files)
        return not size_problem(len(sizes), sum(sizes.values()), len("".join(sizes).encode()))

    def files_at(self, path: str, most_files: int = limits.MAX_FILES) -> dict[str, int] | None:
        """The size of each file at `path` that may be taken; None if there are too many."""
        if self.is_refused(path) or path in self.private:
            return {}
        if (top := self.root.directory(path)) is None:
            size = self.root.file_size(path)
            return {} if size is None else {path: size}
        sizes: dict[str, int] = {}
        # Directories count too, since links can multiply them without end.
        pending, directories_left = deque([top]), most_files * 2
        while pending:
            directory = pending.popleft()
            for name in directory.files:
                if self._may_take(directory.path_of(name)):
                    sizes[directory.path_of(name)] = directory.files.size(name)
                if len(sizes) > most_files:
                    return None
            if (directories_left := directories_left - 1) < 0:
                return None
            pending.extend(d for d in directory.directories.values() if self._may_take(d.path))
        return sizes

    def _may_take(self, path: str) -> bool:
        return self._own_mark(path) is not False and path not in self.private

    def _within_size_limit(self, files: Mapping[str, int]) -> dict[str, int]:
        most = limits.MAX_FILE_BYTES
        return {path: size for path, size in files.items() if size <= most or path in self._parts}

    def _mark_of(self, path: str) -> bool | None:
        marks = map(self._own_mark, (*with_parents(path), ""))
        return next((mark for mark in marks if mark is not None), None)

    def _own_mark(self, path: str) -> bool | None:
        if path in self._marks:
            return self._marks[path]
        return False if is_generated(self.root, path) else None
