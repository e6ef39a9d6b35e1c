"""Finds a folder's Agent and ConfigMaps among the other objects of a committed file."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from agentfolder.cli.errors import CommandError
from agentfolder.cli.manifests.packing import SHARED_PREFIX, shared_stem
from agentfolder.cli.manifests.yaml_input import YamlDocument
from agentfolder.cli.pack_check.committed import Committed, CommittedConfigMap, references_of
from agentfolder.folder.disk.shared import SharedDirectory
from agentfolder.plan.agent import value_at


class FolderSource(NamedTuple):
    """A ConfigMap that a committed folder is joined from."""

    name: str
    path: str
    configmap: CommittedConfigMap | None
    """None if the file only names it."""


def name_of(agent: YamlDocument) -> str:
    return str(agent.value["metadata"].get("name"))


def agents_for(
    committed: Committed, directory: Path, name: str, namespace: str | None, *, is_guess: bool
) -> list[YamlDocument]:
    """Those to compare with the folder. `is_guess` is for a name that no flag has given."""
    agents = [
        each
        for each in committed.agents
        if not namespace or each.value["metadata"]["namespace"] in ("", namespace)
    ]
    if named := [each for each in agents if name_of(each) == name]:
        return named
    if is_guess and (users := [a for a in agents if _generates_from(committed, a, directory)]):
        return users
    # Beside a generator of the folder's own, a single Agent is some other folder's.
    is_only = len(agents) == 1 and not _own_configmaps(committed, directory, name)
    return agents if is_guess and is_only else []


def one_of_each_kind(committed: Committed, agents: Iterable[YamlDocument]) -> list[YamlDocument]:
    """Of Agents that get the same files in the same way, the first stands for all."""
    kinds: dict[tuple[object, ...], YamlDocument] = {}
    for agent in agents:
        settings = repr([value_at(agent.value, f"spec.{f}") for f in ("folder", "runtime.type")])
        configmaps = (id(source.configmap) for source in sources_of(committed, agent))
        kinds.setdefault((settings, *configmaps), agent)
    return list(kinds.values())


def _generates_from(committed: Committed, agent: YamlDocument, directory: Path) -> bool:
    own = own_configmap(sources_of(committed, agent))
    return own is not None and own.lists_files_of(directory)


def own_configmap(sources: Sequence[FolderSource]) -> CommittedConfigMap | None:
    """The first that the file has and that is not a shared one."""
    own = (each.configmap for each in sources if not each.name.startswith(SHARED_PREFIX))
    return next(filter(None, own), None)


def sources_of(committed: Committed, agent: YamlDocument) -> list[FolderSource]:
    namespace = agent.value["metadata"]["namespace"]
    return [
        FolderSource(name, path, committed.configmap(name, namespace))
        for name, path in references_of(agent)
    ]


def generated_shared(sources: Iterable[FolderSource]) -> list[SharedDirectory]:
    """The shared directories whose place on disk a kustomization tells."""
    found = (
        SharedDirectory(directory, each.path)
        for each in sources
        if each.configmap and (directory := each.configmap.shared_directory())
    )
    return list(dict.fromkeys(found))


def sources_without_agent(
    committed: Committed, directory: Path, name: str, shared: Sequence[SharedDirectory]
) -> list[FolderSource]:
    """The ConfigMaps that have the names that `pack` gives, or that list the right files."""
    others = [source for each in shared for source in shared_sources(committed, each)]
    taken = {source.name for source in others}
    own = [c for c in _own_configmaps(committed, directory, name) if c.name not in taken]
    if not own:
        raise nothing_found(committed, directory, f'no Agent or ConfigMap "{name}"')
    return [*(FolderSource(each.name, "", each) for each in own), *others]


def _own_configmaps(committed: Committed, directory: Path, name: str) -> list[CommittedConfigMap]:
    return _named(committed, re.escape(name)) or _generated_from(committed, directory)


def shared_sources(committed: Committed, shared: SharedDirectory) -> list[FolderSource]:
    stem = re.escape(shared_stem(shared.directory))
    generated = _generated_from(committed, shared.directory)
    # An agent's own generator may list the shared files too, under their paths in its folder.
    found = [each for each in generated if each.name.startswith(SHARED_PREFIX)] or generated
    found = found or _named(committed, f"{stem}(-[0-9a-f]{{10}})?")
    return [FolderSource(each.name, shared.path, each) for each in found]


def _named(committed: Committed, pattern: str) -> list[CommittedConfigMap]:
    found = [c for c in committed.configmaps if re.fullmatch(rf"{pattern}(\.\d+)?", c.name)]
    return list({each.name: each for each in reversed(found)}.values())[::-1]


def _generated_from(committed: Committed, directory: Path) -> list[CommittedConfigMap]:
    real = os.path.realpath(directory)
    return [each for each in committed.configmaps if real in each.directories]


def nothing_found(committed: Committed, directory: Path, missing: str) -> CommandError:
    names = ", ".join(sorted(set(map(name_of, committed.agents))))
    fix = f"give --name with one of {names}" if names else "pack the directory into it"
    return CommandError(
        f"{committed.file} has {missing}, and no generator that lists files of {directory}; {fix}"
    )
