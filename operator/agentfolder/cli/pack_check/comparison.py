"""What differs between a folder on disk and the one that committed ConfigMaps give."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentfolder.cli.manifests.packing import PackedDirectory
from agentfolder.cli.pack_check.matching import FolderSource
from agentfolder.folder.disk.shared import SharedDirectory
from agentfolder.folder.files import Folder
from agentfolder.folder.findings import errors_in
from agentfolder.plan.configmaps import entries_of, from_configmaps
from agentfolder.typedefs import Json


class Difference(NamedTuple):
    """One line of the report, and the directory that has to be packed again for it."""

    text: str
    directory: SharedDirectory


def differences(
    folder: Folder, parts: Sequence[PackedDirectory], sources: Sequence[tuple[Json, str]]
) -> list[Difference]:
    """`parts` are the directories that make up `folder`, its own first."""
    committed, faults = from_configmaps(sources)
    origins = {
        part.source.in_folder(entry.path): part.source
        for part in parts
        for configmap in part.configmaps
        for entry in entries_of(configmap)[0]
    }
    found = [Difference(f"{f.path}: {f.message}", parts[0].source) for f in errors_in(faults)]
    for change, path, detail in _changes(committed, folder):
        source = origins.get(path) or _nearest(parts, path)
        file = source.directory / (source.relative(path) or path)
        found.append(Difference(f"{change}: {file.as_posix()}{detail}", source))
    return found


def _changes(old: Folder, new: Folder) -> Iterator[tuple[str, str, str]]:
    for path in sorted({*old.files, *new.files}):
        if path not in old.files:
            yield "added", path, ""
        elif path not in new.files:
            yield "removed", path, ""
        elif old.files[path] != new.files[path]:
            yield "changed", path, ""
        elif (path in old.executable) != (path in new.executable):
            yield "changed", path, " (its executable bit)"


def _nearest(parts: Sequence[PackedDirectory], path: str) -> SharedDirectory:
    """The directory from which a file has probably been removed."""
    above = (part.source for part in parts if part.source.relative(path))
    return max(above, key=lambda source: len(source.path), default=parts[0].source)


def with_omitted(
    sources: Sequence[FolderSource], shared: Sequence[PackedDirectory], *, has_agent: bool
) -> tuple[list[FolderSource], list[tuple[Json, str]], list[Difference]]:
    """Takes the shared ConfigMaps that a file leaves out from their directories.

    Returns the other sources, those ConfigMaps with their paths, and the directories that have
    changed. The hash in a ConfigMap's name tells that, though not which file it was.
    """
    absent = {source for source in sources if source.configmap is None}
    present = {source.path for source in sources if source.configmap} - {""}
    taken, changed, paths = [], [], set()
    for part in shared:
        names = {source.name for source in absent if source.path == part.source.path}
        if names or not (has_agent or part.source.path in present):
            paths.add(part.source.path)
            taken += [(configmap, part.source.path) for configmap in part.configmaps]
            if part.is_other_version_among(names):
                changed.append(Difference(f"changed: {part.source.label}/", part.source))
    return [each for each in sources if each.configmap or each.path not in paths], taken, changed
