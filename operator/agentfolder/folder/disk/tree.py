"""A directory on disk that is read only where it is looked at, so that it may be of any size."""

import itertools
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from agentfolder.folder import limits
from agentfolder.folder.checks.paths import is_env_file, is_system_metadata, is_utf8, path_problem
from agentfolder.folder.files import Directory
from agentfolder.folder.findings import Finding


class Selection(NamedTuple):
    """Which of a directory's files are the folder."""

    includes: Callable[[str], bool]
    """Whether to read the file, or to look into the directory, at a path."""
    advice: str = ""
    """Why other paths are left out, and how to take one."""
    findings: tuple[Finding, ...] = ()
    withholds: Callable[[str], bool] = lambda _path: False
    """Whether a path is left out only because it may hold secrets."""


def is_never_read(name: str) -> bool:
    return name == ".git" or is_env_file(name) or is_system_metadata(name)


def reason_to_skip(path: str, real: str, ancestors: tuple[str, ...]) -> str | None:
    """`ancestors` are the real paths of the directories above, the folder's own first."""
    if not is_utf8(path):
        return "left out: the name is not UTF-8; rename it"
    if real in ancestors:
        return "left out: the link leads back to a directory above it; remove it"
    inside = os.path.join(ancestors[0], "")
    if not real.startswith(inside):
        return "left out: the link points outside the folder; copy its target in, or use --with"
    if any(map(is_never_read, real.removeprefix(inside).split(os.sep))):
        return "left out: the link points to a file that is itself left out; remove it"
    if not os.path.exists(real) and os.access(ancestors[-1], os.X_OK):
        return "left out: the link is broken; repair or remove it"
    return None


class DiskFiles(Mapping[str, bytes]):
    """The files of one directory. One that cannot be read is empty, and a large one is cut."""

    def __init__(self, real_paths: dict[str, str]) -> None:
        self._real_paths = real_paths

    def __getitem__(self, name: str) -> bytes:
        with suppress(OSError), open(self._real_paths[name], "rb") as file:
            return file.read(limits.MAX_FILE_BYTES + 1)
        return b""

    def __contains__(self, name: object) -> bool:
        return name in self._real_paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._real_paths)

    def __len__(self) -> int:
        return len(self._real_paths)

    def size(self, name: str) -> int:
        with suppress(OSError):
            return os.path.getsize(self._real_paths[name])
        return 0

    def allows(self, name: str, access: int) -> bool:
        return os.access(self._real_paths[name], access)


class DiskDirectory(Directory):
    """A directory on disk, without the entries that reading the folder would skip or refuse.

    `added` has files that lie elsewhere on disk: the real path of each, by its path below this one.
    A directory that only such files make up has no `ancestors`.
    """

    def __init__(
        self,
        ancestors: tuple[str, ...],
        path: str = "",
        links: Iterator[int] | None = None,
        added: Mapping[str, str] | None = None,
    ) -> None:
        self.path = path
        self._ancestors = ancestors
        self._added = added or {}
        # Counted over the whole tree, as links can multiply a few directories into billions.
        self._links = links or itertools.count()

    @cached_property
    def files(self) -> DiskFiles:  # type: ignore[override]
        added = {name: real for name, real in self._added.items() if "/" not in name}
        return DiskFiles(added | {e.name: e.path for e in self._entries if e.is_file()})

    @cached_property
    def directories(self) -> dict[str, "DiskDirectory"]:  # type: ignore[override]
        on_disk = {
            entry.name: _real_path(entry)
            for entry in self._entries
            if entry.is_dir() and not (entry.is_symlink() and next(self._links) > limits.MAX_FILES)
        }
        added: dict[str, dict[str, str]] = {}
        for path, real in self._added.items():
            name, _, rest = path.partition("/")
            if rest:
                added.setdefault(name, {})[rest] = real
        return {
            name: DiskDirectory(
                (*self._ancestors, on_disk[name]) if name in on_disk else (),
                self.path_of(name),
                self._links,
                added.get(name),
            )
            for name in sorted({*on_disk, *added})
        }

    def directory(self, path: str) -> "DiskDirectory | None":
        """The directory at a relative path, which is empty for this one."""
        found = self.below(path) if path else self
        return found if isinstance(found, DiskDirectory) else None

    def file_size(self, path: str) -> int | None:
        """None if there is no file at the relative path."""
        parent, _, name = path.rpartition("/")
        directory = self.directory(parent)
        return directory.files.size(name) if directory and name in directory.files else None

    def is_readable(self, path: str) -> bool:
        return self._allows(path, os.R_OK)

    def is_executable(self, path: str) -> bool:
        return self._allows(path, os.X_OK)

    def _allows(self, path: str, access: int) -> bool:
        parent, _, name = path.rpartition("/")
        directory = self.directory(parent)
        return directory is not None and directory.files.allows(name, access)

    @cached_property
    def _entries(self) -> list[os.DirEntry[str]]:
        if self._ancestors:
            with suppress(OSError), os.scandir(self._ancestors[-1]) as entries:
                return sorted(filter(self._is_usable, entries), key=lambda entry: entry.name)
        return []

    def _is_usable(self, entry: os.DirEntry[str]) -> bool:
        path = self.path_of(entry.name)
        if is_never_read(entry.name) or path_problem(path):
            return False
        if not entry.is_symlink():
            return True
        return os.path.exists(entry) and not reason_to_skip(
            path, _real_path(entry), self._ancestors
        )


def _real_path(entry: os.DirEntry[str]) -> str:
    return os.path.realpath(entry) if entry.is_symlink() else entry.path
