"""A folder's files in a temporary directory, for the programs that read them from disk."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from agentfolder.folder.disk.reader import read_directory
from agentfolder.folder.disk.shared import SharedDirectory, parents_of
from agentfolder.folder.files import Folder

log = logging.getLogger(__name__)


class FolderCopy:
    """A directory that follows a folder. On exit it is removed, unless a program wrote to it."""

    def __init__(self, name: str, prefix: str) -> None:
        self._temporary = Path(tempfile.mkdtemp(prefix=prefix)).resolve()
        self.path = self._temporary / (name or "agent")
        self._files: dict[str, tuple[bytes, bool]] = {}
        """What was written, and whether as a program."""
        self._links: dict[str, Path] = {}

    def __enter__(self) -> Self:
        self.path.mkdir()
        return self

    def __exit__(self, *_: object) -> None:
        now = _entries(read_directory(self.path)[0])
        if any(not path.endswith(".pyc") for path, _ in now.items() - self._files.items()):
            log.warning("a program wrote to the folder's copy, so it is kept: %s", self.path)
        else:
            shutil.rmtree(self._temporary, ignore_errors=True)

    def update(self, folder: Folder, links: Mapping[str, Path]) -> None:
        """Writes only what has changed, since programs may be running here."""
        files = _entries(folder)
        # Links go first, or a file could be written through one.
        for path in [path for path, target in self._links.items() if links.get(path) != target]:
            self._remove(path)
        for path in self._files.keys() - files.keys():
            self._remove(path)
        for path, entry in files.items() - self._files.items():
            self._write(path, *entry)
        for path, target in links.items():
            if not os.path.lexists(self.path / path):
                (self.path / path).symlink_to(target)
                self._links[path] = target

    def _remove(self, path: str) -> None:
        (self.path / path).unlink(missing_ok=True)
        self._files.pop(path, None)
        self._links.pop(path, None)
        with suppress(OSError):  # It stops at the first directory that is not empty.
            for parent in Path(path).parents[:-1]:
                (self.path / parent).rmdir()

    def _write(self, path: str, content: bytes, is_program: bool) -> None:
        """Replaces the file whole: a shell reads its script while it runs it."""
        draft = self._temporary / ".draft"
        draft.write_bytes(content)
        draft.chmod(0o755 if is_program else 0o644)
        (self.path / path).parent.mkdir(parents=True, exist_ok=True)
        draft.replace(self.path / path)
        self._files[path] = content, is_program


def _entries(folder: Folder) -> dict[str, tuple[bytes, bool]]:
    return {path: (content, path in folder.executable) for path, content in folder.files.items()}


def entries_beside(folder: Folder, sources: Iterable[SharedDirectory]) -> dict[str, Path]:
    """What lies among a folder's files and is no part of it, such as node_modules and logs.

    Not .git, or a commit from a copy would replace the project's directories by links.
    """
    parents, found = parents_of(folder.files), dict[str, Path]()
    for source in sources:
        for parent in filter(None, map(source.relative, parents)):
            with suppress(OSError):  # An edit may have removed the directory.
                for entry in (source.directory.absolute() / parent).iterdir():
                    found.setdefault(source.in_folder(f"{parent}/{entry.name}"), entry)
    return {
        path: entry
        for path, entry in found.items()
        if not (entry.name == ".git" or path in folder.files or path in parents)
    }
