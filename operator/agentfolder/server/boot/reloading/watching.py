"""Wait for changes on disk.

Only the directories of the agent's own files are watched, each by itself. So the size of the
repository around them, with its .git and node_modules, costs nothing.
"""

import asyncio
import logging
import os
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping, Set
from contextlib import aclosing, suppress
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import TypeVar

from watchfiles import awatch
from watchfiles.main import FileChange

from agentfolder.folder.disk.tree import is_never_read
from agentfolder.server.boot.reloading.edits import is_editors_file, is_output

T = TypeVar("T")

STEP_MS = 75
# The folder is read between two quiet times of this length. Its directory is looked at as often,
# since nothing reports that a parent was moved.
QUIET_MS = 150
# A file that is written all the time must not hold an edit back for ever.
MOST_WAITS = 10
RETRY_SECONDS = 1
MOST_EMPTY_DIRECTORIES = 200

log = logging.getLogger(__name__)


class FolderWatcher:
    """Watches the directories that `paths` gives with their files, and one more file."""

    def __init__(self, paths: Callable[[], Mapping[Path, Set[str]]], file: Path | None) -> None:
        self._paths = paths
        self._files = {file, Path(os.path.realpath(file))} if file else set()
        self._polls = False
        self._waits = 0

    async def readings(self, read: Callable[[], T]) -> AsyncGenerator[T]:
        """Yield what `read` gives, at first and after each change. It runs in a thread."""
        while True:
            try:
                async with aclosing(self._watch_once(read)) as watch:
                    async for reading in watch:
                        yield reading
            except Exception as problem:  # No fault of the watcher is worth the server.
                self._poll_if_unwatchable(problem)
                await asyncio.sleep(RETRY_SECONDS)

    async def _watch_once(self, read: Callable[[], T]) -> AsyncGenerator[T]:
        """Set the watches, read, and end at the next change, which may have removed some."""
        identities = {root: identity_of(root) for root in self._paths()}
        directories = await asyncio.to_thread(self._directories)
        batches = awatch(
            *filter(_is_readable, directories | {file.parent for file in self._files}),
            watch_filter=None,
            step=STEP_MS,
            rust_timeout=QUIET_MS,
            yield_on_timeout=True,
            recursive=False,
            force_polling=self._polls or None,
            ignore_permission_denied=False,  # It would also hide that no watch is left.
        )

        async def is_quiet() -> bool:
            return not self._matters(await anext(batches), directories)

        async with aclosing(batches):
            self._waits += 1
            is_patient = self._waits < MOST_WAITS
            if not (was_quiet := await is_quiet()) and is_patient:
                return
            reading = await asyncio.to_thread(read)
            # A reading that a save has overlapped may hold half of it.
            if not (was_quiet := was_quiet and await is_quiet()) and is_patient:
                return
            self._waits = 0
            yield reading
            if was_quiet and directories == await asyncio.to_thread(self._directories):
                while _are_in_place(identities) and await is_quiet():
                    pass

    def _poll_if_unwatchable(self, problem: Exception) -> None:
        """Poll if the system has no watches left. Other faults pass.

        Such are a directory that has just gone, and an event for a name that is not UTF-8.
        """
        if self._polls or isinstance(problem, FileNotFoundError | ExceptionGroup):
            log.info("watching the folder again", extra={"error": repr(problem)})
        else:
            self._polls = True
            log.warning("cannot watch the folder, so it is polled", extra={"error": str(problem)})

    def _matters(self, batch: set[FileChange], directories: set[Path]) -> bool:
        for path in (Path(path) for _, path in batch):
            if path in self._files or path in directories:
                return True
            if path.parent in directories and not _is_ignored(path.name):
                return True
        return False

    def _directories(self) -> set[Path]:
        """Those that hold the folder's files, and the empty ones that a new file may go into."""
        found: set[Path] = set()
        for root, paths in self._paths().items():
            parents = {parent for path in paths for parent in PurePosixPath(path).parents}
            found |= {root, *(root / parent for parent in parents)}
            links = filter(os.path.islink, (root / path for path in paths))
            found |= {Path(os.path.realpath(link)).parent for link in links}
        found = set(filter(os.path.isdir, found))
        entries = (entry for each in sorted(found) for entry in _entries(each))
        others = (Path(entry.path) for entry in entries if entry.is_dir(follow_symlinks=False))
        empty = (each for other in others if other not in found for each in _empty_tree(other))
        return found | set(islice(empty, MOST_EMPTY_DIRECTORIES))


def identity_of(directory: Path) -> tuple[int, int] | None:
    """What tells a directory from another that has taken its place. None if it is gone."""
    with suppress(OSError):
        status = directory.stat()
        return status.st_dev, status.st_ino
    return None


def _are_in_place(identities: Mapping[Path, tuple[int, int] | None]) -> bool:
    return all(identity_of(root) == identity for root, identity in identities.items())


def _is_readable(directory: Path) -> bool:
    return os.access(directory, os.R_OK)


def _is_ignored(name: str) -> bool:
    return is_never_read(name) or is_editors_file(name) or is_output(name)


def _empty_tree(directory: Path, depth: int = 3) -> list[Path]:
    """A directory and those below it if they hold no file, as after `mkdir -p`. Else nothing."""
    tree = [directory]
    for entry in _entries(directory):
        is_directory = depth and entry.is_dir(follow_symlinks=False)
        if not (is_directory and (below := _empty_tree(Path(entry.path), depth - 1))):
            return []
        tree += below
    return tree


def _entries(directory: Path) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(directory) as entries:
        yield from (entry for entry in entries if not _is_ignored(entry.name))
