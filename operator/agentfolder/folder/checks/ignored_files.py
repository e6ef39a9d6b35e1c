"""Warnings for files that look like part of an agent, but that its format does not read."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from agentfolder.folder.checks.file_kinds import FileKind, is_document, kind_of
from agentfolder.folder.checks.used_files import UsedFiles, with_parents
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import LoadContext
from agentfolder.folder.files import Directory
from agentfolder.folder.messages import listed, quoted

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

    def cause(self, kind: FileKind, agent_directory: str) -> str:
        """Why a file of this kind is ignored."""
        if kind not in self.places:
            return f"the {self.format} format reads no {kind}"
        inside = f" in {quoted(agent_directory)}" if agent_directory else ""
        return f"the {self.format} format reads {kind} only from {self.places[kind]}{inside}"

    def fix(self, kind: FileKind, *, may_remove: bool) -> str:
        if kind not in self.places:
            removal = _FIX_WITHOUT_A_PLACE.get(kind, "remove it, or use a format that does")
            return removal if may_remove else "use a format that does, or leave it unused"
        if kind not in _FIX_WITH_A_PLACE:
            return "move or rename it (case counts)"
        return _FIX_WITH_A_PLACE[kind] if may_remove else "move it there, or leave it unused"

    def explain(self, kind: FileKind, *, may_remove: bool) -> str:
        return f"{self.cause(kind, '')}; {self.fix(kind, may_remove=may_remove)}"


class _IgnoredFile(NamedTuple):
    path: str
    kind: FileKind
    agent_directory: str
    """The agent's directory in which it would count."""
    group: str
    """The directory on which many like it are reported together."""


def warn_of_ignored_files(
    context: LoadContext,
    root: Directory,
    layout: Layout,
    other_formats: Mapping[str, Callable[[str], bool]],
) -> None:
    """Reports unread files. Only for a folder without errors, as a loader may stop at one.

    `other_formats` tells, for a format's name, whether that format would read a path.
    """
    ignored = list(_ignored(context, root))
    # Another format may also need files that it does not parse, such as a hook's script.
    may_remove = not any(reads(each.path) for each in ignored for reads in other_formats.values())

    def fix(kind: FileKind, paths: list[str]) -> str:
        for name, reads in other_formats.items():
            if any(map(reads, paths)):
                choice = f"pass --format {name} or set spec.folder.format to have it read"
                return choice + ", or move it there" * (kind in layout.places)
        return layout.fix(kind, may_remove=may_remove)

    groups: dict[tuple[str, FileKind, str], list[str]] = defaultdict(list)
    for path, kind, agent_directory, group in ignored:
        groups[group, kind, agent_directory].append(path)
    for (group, kind, agent_directory), paths in groups.items():
        cause = layout.cause(kind, agent_directory)
        if len(paths) > (1 if kind is FileKind.OTHER else _MOST_WARNINGS_PER_DIRECTORY):
            names = listed(path.removeprefix(f"{group}/") for path in paths)
            message = f"{len(paths)} files ({names}) are ignored, as {cause}; {fix(kind, paths)}"
            context.at(group).warn(FolderCode.FILE_IGNORED, None, message)
            continue
        for path in paths:
            message = f"{quoted(posixpath.basename(path))} is ignored, as {cause}"
            context.at(path).warn(FolderCode.FILE_IGNORED, None, f"{message}; {fix(kind, [path])}")


def _ignored(context: LoadContext, root: Directory) -> Iterator[_IgnoredFile]:
    used_files, paths = context.used_files, sorted(path for path, _ in root.walk())
    explained = {finding.path for finding in context.log.findings if finding.code in _EXPLAINED}
    unread = [path for path in paths if not used_files.covers(path)]
    resources = _skill_resources(unread, used_files)
    has_program = "." in used_files.named_paths or any(
        path in used_files.named_paths and not is_document(path) for path in paths
    )
    outermost = min(sorted(used_files.agent_directories), key=len, default="")
    for path in unread:
        if path in resources or not explained.isdisjoint(with_parents(path)):
            continue
        agent_directory = used_files.agent_directory_of(path)
        relative = path.removeprefix(f"{agent_directory}/") if agent_directory else path
        if (kind := kind_of(relative)) is None:
            continue
        # The rest of a project is not the agent's, and a program may read any file beside it.
        is_data = kind is FileKind.OTHER or relative.startswith("prompts/") or not is_document(path)
        if is_data and (agent_directory is None or has_program) and not relative.startswith("."):
            continue
        group = posixpath.join(agent_directory or "", relative.partition("/")[0])
        yield _IgnoredFile(
            path, kind, outermost if agent_directory is None else agent_directory, group
        )


def _skill_resources(unread: list[str], used_files: UsedFiles) -> set[str]:
    """What lies beside a skill that is itself ignored, and needs no warning of its own."""
    skills = {path for path in unread if posixpath.basename(path).lower().startswith("skill.")}
    parents = set(map(posixpath.dirname, skills)) - used_files.agent_directories
    directories = {p for p in parents if posixpath.basename(p) not in ("skills", ".claude")}
    return {path for path in unread if not directories.isdisjoint(with_parents(path))} - skills
