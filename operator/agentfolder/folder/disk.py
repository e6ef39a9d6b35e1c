"""Read a folder from disk."""

import os
import re
import stat
from collections import deque
from pathlib import Path

from agentfolder.folder import limits
from agentfolder.folder.checks.paths import (
    is_env_file,
    is_system_metadata,
    is_utf8,
    path_problem,
    size_problem,
)
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.files import Folder
from agentfolder.folder.findings import Finding, FindingLog, errors_in, in_order
from agentfolder.folder.loading import load
from agentfolder.folder.report import Report

# Links can multiply a few empty directories into billions of paths, so all entries count.
_MAX_ENTRIES = limits.MAX_FILES * limits.MAX_PATH_DEPTH
_ENV_VALUES = re.compile(r"\.env(?!.*(example|sample|template|dist))([-._].*)?", re.IGNORECASE)
_KUBELET_ENTRY = re.compile(r"\.\.(data(_tmp)?|[0-9_.]+)")


class _TooLargeError(Exception):
    pass


def read_directory(path: Path) -> tuple[Folder, list[Finding]]:
    """Reads the files. It follows links, as in a ConfigMap mount, but never out of `path`."""
    reader = _Reader(os.path.realpath(path))
    try:
        reader.read()
    except _TooLargeError as excess:
        reader.log.error(FolderCode.FOLDER_TOO_LARGE, ".", str(excess))
    return Folder(reader.files, frozenset(reader.executable)), reader.log.findings


def load_directory(
    path: Path,
    *,
    format: str | None = None,
    entry: str | None = None,
    default_name: str | None = None,
    is_snapshot: bool = False,
) -> tuple[Folder, Report]:
    """Reads and loads a folder.

    Without `default_name`, an agent whose files hold no name is named for its directory.
    """
    folder, findings = read_directory(path)
    name = default_name or os.path.basename(os.path.abspath(path))
    if not name or not name.isprintable():
        name = "agent"
    report = load(folder, format=format, entry=entry, default_name=name, is_snapshot=is_snapshot)
    if errors_in(findings):
        report = report._replace(definition=None, findings=report.findings if folder.files else ())
    return folder, report._replace(findings=in_order([*findings, *report.findings]))


def _is_left_out(name: str) -> bool:
    return name == ".git" or is_env_file(name) or is_system_metadata(name)


class _Reader:
    def __init__(self, root: str) -> None:
        self.files: dict[str, bytes] = {}
        self.executable: set[str] = set()
        self.log = FindingLog()
        self._root = root
        self._entries = self._content_bytes = self._name_bytes = 0
        # Each directory still to list, with the real paths that lead to it, its own last.
        self._pending: deque[tuple[str, tuple[str, ...]]] = deque([("", (root,))])

    def read(self) -> None:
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
            names = os.listdir(real)
        except OSError as failure:
            self._unreadable(directory, failure)
            return []
        self._entries += len(names)
        if self._entries > _MAX_ENTRIES:
            raise _TooLargeError(size_problem(self._entries, 0, 0))
        for name in names:
            self._warn_if_users_file(f"{directory}/{name}" if directory else name, real)
        return sorted(name for name in names if not (name.startswith("..") or _is_left_out(name)))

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
        if problem := self._reason_to_skip(path, real, ancestors):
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

    def _reason_to_skip(self, path: str, real: str, ancestors: tuple[str, ...]) -> str | None:
        if not is_utf8(path):
            return "left out: the name is not UTF-8; rename it"
        if real in ancestors:
            return "left out: the link leads back to a directory above it; remove it"
        inside = os.path.join(self._root, "")
        if not real.startswith(inside):
            return "left out: the link points outside the folder; copy its target in"
        if any(map(_is_left_out, real.removeprefix(inside).split(os.sep))):
            return "left out: the link points to a file that is itself left out; remove it"
        if not os.path.exists(real) and os.access(ancestors[-1], os.X_OK):
            return "left out: the link is broken; repair or remove it"
        return None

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
