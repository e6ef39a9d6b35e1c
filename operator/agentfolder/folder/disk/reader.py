"""Read the selected files of one directory, within a folder's limits."""

import os
import re
import stat
from collections import deque
from pathlib import Path

from agentfolder.folder import limits
from agentfolder.folder.checks.paths import path_problem, size_problem
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.disk.tree import Selection, is_never_read, reason_to_skip
from agentfolder.folder.files import Folder
from agentfolder.folder.findings import Finding, FindingLog
from agentfolder.folder.messages import printable

EVERYTHING = Selection(lambda _path: True)

# Links can multiply a few empty directories into billions of paths, so all entries count.
_MAX_ENTRIES = limits.MAX_FILES * limits.MAX_PATH_DEPTH
_ENV_VALUES = re.compile(r"\.env(?!.*(example|sample|template|dist))([-._].*)?", re.IGNORECASE)
_KUBELET_ENTRY = re.compile(r"\.\.(data(_tmp)?|[0-9_.]+)")
_MOST_NAMED = 12


class _TooLargeError(Exception):
    pass


def read_directory(path: Path) -> tuple[Folder, list[Finding]]:
    """Reads all files. It follows links, as in a ConfigMap mount, but never out of `path`."""
    reader = DirectoryReader(os.path.realpath(path), EVERYTHING)
    return reader.read(), reader.log.findings


def left_out_note(paths: list[str], selection: Selection) -> str:
    private = {path for path in paths if selection.withholds(path.removesuffix("/"))}
    others = [path for path in paths if path not in private]
    clauses = [f"left out {_named(others)}"] if others else []
    if private:
        clauses.append(f"left out as key-like or git-ignored: {_named(sorted(private))}")
    return "; ".join([*clauses, selection.advice]) if paths else ""


def _named(paths: list[str]) -> str:
    """Directories come first and hidden names last, as the list is cut short."""
    paths = sorted(paths, key=lambda path: (path.startswith("."), not path.endswith("/")))
    named = ", ".join(printable(path, 80) for path in paths[:_MOST_NAMED])
    more = f" and {len(paths) - _MOST_NAMED:,} more" if len(paths) > _MOST_NAMED else ""
    return named + more


class DirectoryReader:
    """Reads a directory once, and notes what it leaves out."""

    def __init__(self, root: str, selection: Selection) -> None:
        self.files: dict[str, bytes] = {}
        self.executable: set[str] = set()
        self.left_out: list[str] = []
        """What the selection does not include. A directory ends in `/`."""
        self.log = FindingLog()
        self._selection = selection
        self._entries = self._content_bytes = self._name_bytes = 0
        # Each directory still to list, with the real paths that lead to it, its own last.
        self._pending: deque[tuple[str, tuple[str, ...]]] = deque([("", (root,))])

    def read(self) -> Folder:
        try:
            self._read_pending()
        except _TooLargeError as excess:
            self.log.error(FolderCode.FOLDER_TOO_LARGE, ".", str(excess))
        return Folder(self.files, frozenset(self.executable))

    def _read_pending(self) -> None:
        """Breadth first, so that the files which tell the format come before any limit."""
        while self._pending:
            directory, ancestors = self._pending.popleft()
            for name in self._names_in(directory, ancestors[-1]):
                path = f"{directory}/{name}" if directory else name
                try:
                    self._visit(path, os.path.join(ancestors[-1], name), ancestors)
                except OSError as failure:
                    self._unreadable(path, failure)

    def _names_in(self, directory: str, real: str) -> list[str]:
        try:
            names = sorted(os.listdir(real))
        except OSError as failure:
            self._unreadable(directory, failure)
            return []
        names = [name for name in names if self._is_selected(directory, name, real)]
        self._entries += len(names)
        if self._entries > _MAX_ENTRIES:
            raise _TooLargeError(size_problem(self._entries, 0, 0))
        for name in names:
            self._warn_if_users_file(f"{directory}/{name}" if directory else name, real)
        return [name for name in names if not (name.startswith("..") or is_never_read(name))]

    def _is_selected(self, directory: str, name: str, real_parent: str) -> bool:
        path = f"{directory}/{name}" if directory else name
        if self._selection.includes(path):
            return True
        if not is_never_read(name):
            self.left_out.append(path + "/" * os.path.isdir(os.path.join(real_parent, name)))
        return False

    def _warn_if_users_file(self, path: str, real_parent: str) -> None:
        """Warns of a name that is left out although a user probably wrote the file."""
        name = path.rpartition("/")[2]
        if _ENV_VALUES.fullmatch(name) and os.path.isfile(os.path.join(real_parent, name)):
            message = "left out: a .env file is never read; pass its values through a Secret"
            self.log.warn(FolderCode.ENV_FILE, path, f"{message} (outside a cluster, export them)")
        elif name.startswith("..") and not _KUBELET_ENTRY.fullmatch(name):
            self.log.warn(
                FolderCode.ENTRY_SKIPPED, path, 'left out: the name starts with ".."; rename it'
            )

    def _visit(self, path: str, real: str, ancestors: tuple[str, ...]) -> None:
        if os.path.islink(real):
            real = os.path.realpath(real)
        if problem := reason_to_skip(path, real, ancestors):
            self.log.warn(FolderCode.ENTRY_SKIPPED, path, problem)
            return
        mode = os.stat(real).st_mode
        if problem := path_problem(path):
            self.log.error(FolderCode.INVALID_PATH, path, problem)
        elif stat.S_ISDIR(mode):
            self._pending.append((path, (*ancestors, real)))
        elif stat.S_ISREG(mode):
            self._read_file(path, real, mode)
        else:
            self.log.warn(FolderCode.ENTRY_SKIPPED, path, "left out: not a regular file; remove it")

    def _read_file(self, path: str, real: str, mode: int) -> None:
        with open(real, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            content = file.read(min(size, limits.MAX_FOLDER_BYTES - self._content_bytes) + 1)
        self.files[path] = content
        if mode & stat.S_IXUSR:
            self.executable.add(path)
        self._content_bytes += len(content)
        self._name_bytes += len(path.encode())
        if problem := size_problem(len(self.files), self._content_bytes, self._name_bytes):
            raise _TooLargeError(problem)

    def _unreadable(self, path: str, failure: OSError) -> None:
        message = f"cannot be read ({failure.strerror}); check the path and its permissions"
        self.log.error(FolderCode.UNREADABLE, path, message)
