"""Directories that several agents share. Each joins a folder as a further ConfigMap does."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self

from agentfolder.folder.checks.paths import path_problem
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.disk.reader import DirectoryReader, left_out_note
from agentfolder.folder.disk.tree import DiskDirectory, is_never_read
from agentfolder.folder.files import Folder
from agentfolder.folder.findings import Finding, FindingLog, error, errors_in
from agentfolder.folder.messages import Suggester, printable

MAX_PATH_LENGTH = 1024
"""Of `path` in `spec.folder.configMaps`."""


class SharedDirectory(NamedTuple):
    """A directory on disk, and where in a folder its files go."""

    directory: Path
    path: str
    """Without a `/` at either end. The folder's top is empty."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Reads `DIR:PATH`, where DIR may hold colons. Raises ValueError, with the fix."""
        directory, colon, path = text.rpartition(":")
        if not colon or (os.path.isdir(text) and not os.path.isdir(directory)):
            name = os.path.basename(os.path.abspath(text))
            raise ValueError(f"add where it goes in the folder, as in {text}:skills/{name}")
        if not (directory and path):
            raise ValueError(f"{text} lacks DIR or PATH; the PATH of the folder's top is a dot")
        # A shell leaves the tilde of `--with=~/skills:skills` alone.
        shared = cls(_existing(os.path.expanduser(directory)), _normalized(path))
        is_skill = os.path.isfile(shared.directory / "SKILL.md")
        if is_skill and posixpath.basename(shared.path) == "skills":
            example = f"{directory}:{shared.in_folder(shared.directory.resolve().name)}"
            raise ValueError(f"{directory} is one skill, so end PATH in its name, as in {example}")
        return shared

    def __str__(self) -> str:
        return f"{self.directory.as_posix()}:{self.path or '.'}"

    @property
    def label(self) -> str:
        """The directory as messages name it."""
        return printable(self.directory.as_posix(), MAX_PATH_LENGTH)

    def in_folder(self, relative: str) -> str:
        return posixpath.normpath(posixpath.join(self.path, relative))

    def relative(self, path: str) -> str | None:
        """A path of the folder as one of this directory; None if it lies elsewhere."""
        given = PurePosixPath(path)
        return str(given.relative_to(self.path)) if given.is_relative_to(self.path) else None


def _existing(directory: str) -> Path:
    if os.path.isfile(directory):
        raise ValueError(f"{directory} is a file; share a directory that holds it")
    if not os.path.isdir(directory):
        parent, name = Path(directory).parent, Path(directory).name
        _, beside, _ = next(os.walk(parent), ("", [], []))
        fix = Suggester().suggest(name, sorted(beside), "name one before the last colon")
        raise ValueError(f"there is no directory {directory}; {fix}")
    return Path(directory)


def _normalized(path: str) -> str:
    names = PurePosixPath(path).parts
    if path.startswith(("/", "~")) or ".." in names or "\\" in path:
        raise ValueError(f"{path} must be a relative path inside the folder, such as skills/tone")
    if unread := next(filter(is_never_read, names), None):
        raise ValueError(f"nothing under {unread} is read; choose another PATH")
    if len(path) > MAX_PATH_LENGTH:
        raise ValueError(f"PATH is over {MAX_PATH_LENGTH} characters; shorten it")
    if names and (problem := path_problem("/".join(names))):
        raise ValueError(f"{path}: {problem}")
    return "/".join(names)


class SharedFiles(NamedTuple):
    """A shared directory as it was read."""

    source: SharedDirectory
    folder: Folder
    """By their paths in the shared directory."""
    findings: tuple[Finding, ...] = ()
    """By their paths in the agent's folder."""
    left_out: str = ""


def read_shared(source: SharedDirectory) -> SharedFiles:
    """Reads the same files whatever the agent and the path, so that one ConfigMap serves all."""
    # Imported late, so that a folder without shared directories does not pay for it.
    from agentfolder.folder.formats.claude_code.selection import select_all

    real = os.path.realpath(source.directory)
    if not os.path.isdir(real):
        return SharedFiles(source, Folder({}), (_invalid(source, "is gone; bring it back"),))
    selection = select_all(DiskDirectory((real,)))
    reader = DirectoryReader(real, selection)
    folder, found = reader.read(), (*reader.log.findings, *selection.findings)
    findings = [each._replace(path=source.in_folder(each.path)) for each in found]
    note = left_out_note(reader.left_out, selection)
    if not (folder.files or errors_in(findings)):
        findings.append(_invalid(source, f"holds no file to share; {note or 'add one'}"))
    return SharedFiles(source, folder, tuple(findings), note and f"of {source.label}, {note}")


def join(
    directory: Path, own: Folder, shared: Sequence[SharedFiles]
) -> tuple[Folder, list[Finding]]:
    """The files of a folder's own directory together with the shared ones."""
    files, executable, log = dict(own.files), set(own.executable), FindingLog()
    origins = dict.fromkeys(files, "the folder")
    for source, folder, findings, _ in shared:
        log.findings += [*findings, *_overlaps(directory, own, source)]
        for relative, content in folder.files.items():
            if (path := source.in_folder(relative)) in origins:
                message = f"both {origins[path]} and {source.label} give this file"
                log.error(FolderCode.PATH_REPEATED, path, f"{message}; remove it from one")
                continue
            files[path], origins[path] = content, source.label
            if relative in folder.executable:
                executable.add(path)
    return Folder(files, frozenset(executable)), log.findings


def _overlaps(directory: Path, own: Folder, source: SharedDirectory) -> Iterator[Finding]:
    """A shared directory may lie inside a code repository, of which the folder takes only part."""
    top, shared = (Path(os.path.realpath(each)) for each in (directory, source.directory))
    if top.is_relative_to(shared):
        yield _invalid(source, "holds the agent's folder; name only the directory to share")
    elif shared.is_relative_to(top):
        prefix = f"{shared.relative_to(top).as_posix()}/"
        if any(path.startswith(prefix) for path in own.files):
            yield _invalid(source, "is inside the folder, which has its files already; move it out")


def _invalid(source: SharedDirectory, problem: str) -> Finding:
    message = f"the shared directory {source.label} {problem}"
    return error(FolderCode.SHARED_DIRECTORY_INVALID, source.path or ".", None, message)


def real_paths_of(shared: Iterable[SharedFiles]) -> dict[str, str]:
    """Where each shared file is on disk, by its path in the folder."""
    return {
        each.source.in_folder(relative): str(each.source.directory / relative)
        for each in shared
        for relative in each.folder.files
    }


def paths_given_by(shared: Iterable[SharedFiles]) -> set[str]:
    """The paths in the folder of the shared files, and of the directories above them."""
    files = real_paths_of(shared)
    return {*files, *parents_of(files)} - {"."}


def parents_of(paths: Iterable[str]) -> set[str]:
    """The directories above some relative paths. The top is a dot."""
    return {str(parent) for path in paths for parent in PurePosixPath(path).parents}


def shared_file(directory: Path, shared: Iterable[SharedDirectory], path: str) -> Path | None:
    """Where a path of the folder in `directory` is on disk, if that is in a shared directory.

    A file that is missing, such as a skill's SKILL.md, belongs to the nearest one above it.
    """
    own = directory / path
    if os.path.isfile(own) and is_inside(own, directory) and is_inside(own.parent, directory):
        return None
    places = {
        each.directory / relative: each
        for each in sorted(shared, key=lambda each: -len(each.path))
        if path != "." and (relative := each.relative(path))
    }
    # Not one at the top, below which every path lies, even the name of a variable.
    nearest = next((place for place, each in places.items() if each.path), None)
    return next(filter(os.path.lexists, places), None if os.path.lexists(own) else nearest)


def is_inside(path: Path, directory: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(directory))
