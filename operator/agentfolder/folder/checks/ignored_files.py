"""Warnings for files that look like part of an agent, but that its format does not read."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from agentfolder.folder.checks.file_kinds import FileKind, is_document, kind_of
from agentfolder.folder.checks.used_files import UsedFiles, with_parents
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.files import Directory
from agentfolder.folder.messages import listed, quoted
from agentfolder.folder.review import Review

_MOST_WARNINGS_PER_DIRECTORY = 20
_EXPLAINED = (FolderCode.FILE_IGNORED, FolderCode.INVALID_NAME)
_FIX_WITH_A_PLACE = {
    FileKind.PROMPT: "move the text there, or remove the file",
    FileKind.SETTINGS: "set what you need there or on the Agent, and remove the file",
    FileKind.OTHER: "move it there, or out of the folder",
}
_FIX_WITHOUT_A_PLACE = {
    FileKind.SETTINGS: "set what you need on the Agent, and remove the file",
    FileKind.OTHER: "move it out of the folder",
}


class Layout(NamedTuple):
    """Where a format reads each kind of file."""

    format: str
    places: Mapping[FileKind, str]
    """Relative to the agent's directory."""

    def explain(self, kind: FileKind, home: str = "") -> str:
        """Why a file of this kind is ignored, and the fix."""
        if kind not in self.places:
            fix = _FIX_WITHOUT_A_PLACE.get(kind, "remove it, or use a format that does")
            return f"the {self.format} format reads no {kind}; {fix}"
        fix = _FIX_WITH_A_PLACE.get(kind, "move or rename it (case counts)")
        inside = f" in {quoted(home)}" if home else ""
        return f"the {self.format} format reads {kind} only from {self.places[kind]}{inside}; {fix}"


class _Ignored(NamedTuple):
    path: str
    kind: FileKind
    home: str
    """The agent's directory in which it would count."""
    group: str
    """The directory on which many like it are reported together."""


def warn_of_ignored_files(review: Review, root: Directory, layout: Layout) -> None:
    """For a folder without errors. With one, a loader may have stopped before it read a file."""
    groups: dict[tuple[str, FileKind, str], list[str]] = defaultdict(list)
    for path, kind, home, group in _ignored(review, root):
        groups[group, kind, home].append(path)
    for (group, kind, home), paths in groups.items():
        reason = layout.explain(kind, home)
        if len(paths) > (1 if kind is FileKind.OTHER else _MOST_WARNINGS_PER_DIRECTORY):
            names = listed(path.removeprefix(f"{group}/") for path in paths)
            message = f"{len(paths)} files ({names}) are ignored, as {reason}"
            review.at(group).warn(FolderCode.FILE_IGNORED, None, message)
            continue
        for path in paths:
            message = f"{quoted(posixpath.basename(path))} is ignored, as {reason}"
            review.at(path).warn(FolderCode.FILE_IGNORED, None, message)


def _ignored(review: Review, root: Directory) -> Iterator[_Ignored]:
    usage, paths = review.usage, sorted(path for path, _ in root.walk())
    explained = {finding.path for finding in review.log.findings if finding.code in _EXPLAINED}
    unread = [path for path in paths if not usage.covers(path)]
    resources = _skill_resources(unread, usage)
    has_program = "." in usage.named_paths or any(
        path in usage.named_paths and not is_document(path) for path in paths
    )
    outermost_home = min(sorted(usage.homes), key=len, default="")
    for path in unread:
        if path in resources or not explained.isdisjoint(with_parents(path)):
            continue
        home = usage.home_of(path)
        below = path.removeprefix(f"{home}/") if home else path
        if (kind := kind_of(below)) is None:
            continue
        # The rest of a project is not the agent's, and a program may read any file beside it.
        is_data = kind is FileKind.OTHER or below.startswith("prompts/") or not is_document(path)
        if is_data and (home is None or has_program) and not below.startswith("."):
            continue
        group = posixpath.join(home or "", below.partition("/")[0])
        yield _Ignored(path, kind, outermost_home if home is None else home, group)


def _skill_resources(unread: list[str], usage: UsedFiles) -> set[str]:
    """What lies beside a skill that is itself ignored, and needs no warning of its own."""
    skills = {path for path in unread if posixpath.basename(path).lower().startswith("skill.")}
    parents = set(map(posixpath.dirname, skills)) - usage.homes
    directories = {p for p in parents if posixpath.basename(p) not in ("skills", ".claude")}
    return {path for path in unread if not directories.isdisjoint(with_parents(path))} - skills
