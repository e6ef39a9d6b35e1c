"""Compares a folder or a shared directory with a committed file, and reports what differs."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from agentfolder.cli.errors import CommandError
from agentfolder.cli.manifests import packing
from agentfolder.cli.manifests.naming import agent_name, directory_name
from agentfolder.cli.manifests.yaml_input import YamlDocument
from agentfolder.cli.output.terminal import one_line
from agentfolder.cli.pack_check import matching, references
from agentfolder.cli.pack_check.committed import Committed
from agentfolder.cli.pack_check.comparison import Difference, differences, with_omitted
from agentfolder.cli.pack_check.fixes import Repacking, shared_fix
from agentfolder.cli.pack_check.matching import FolderSource
from agentfolder.cli.results import ValidationResult, validate_directory
from agentfolder.folder.disk.shared import SharedFiles, read_shared
from agentfolder.folder.formats.registry import FORMATS
from agentfolder.folder.requirements import Runtime
from agentfolder.plan.agent import value_at
from agentfolder.typedefs import Json


class FolderCheck(NamedTuple):
    """A folder as the command line names it, and the file to compare it with."""

    committed: Committed
    directory: Path
    shared: Sequence[SharedFiles]
    name: str | None
    namespace: str | None
    folder_settings: Json
    """The format and the entry, where a flag or the values give them."""
    values: str | None
    omit_shared: bool

    def run(self) -> None:
        """Raises CommandError unless they match."""
        name = self.name or self._own_name(self._load(self.folder_settings))
        agents = matching.agents_for(
            self.committed, self.directory, name, self.namespace, is_guess=not self.name
        )
        for agent in matching.one_of_each_kind(self.committed, agents):
            self._check_agent(agent)
        if not agents:
            self._check_without_agent(name)

    def _check_agent(self, agent: YamlDocument) -> None:
        sources = matching.sources_of(self.committed, agent)
        given = {each.source.path for each in self.shared}
        found = matching.generated_shared(each for each in sources if each.path not in given)
        check = self._replace(shared=[*self.shared, *map(read_shared, found)])
        shared = [each.source for each in check.shared]
        sources = references.comparable(self.committed, agent, self.directory, shared)
        check._compare(matching.name_of(agent), agent, sources)

    def _check_without_agent(self, name: str) -> None:
        shared = [each.source for each in self.shared]
        sources = matching.sources_without_agent(self.committed, self.directory, name, shared)
        self._compare(sources[0].name, None, sources)
        if not shared:
            # Nothing tells which shared directories are this folder's, so all are compared.
            every = (FolderSource(each.name, "", each) for each in self.committed.configmaps)
            for each in matching.generated_shared(every):
                check_shared(self.committed, read_shared(each))

    def _own_name(self, result: ValidationResult) -> str:
        return agent_name(result.report.name or directory_name(self.directory))

    def _load(self, settings: Json, runtime: Runtime = Runtime.BUILTIN) -> ValidationResult:
        return validate_directory(
            self.directory,
            format=settings.get("format"),
            entry=settings.get("entry"),
            runtime=runtime,
            default_name=agent_name(directory_name(self.directory)),
            shared=self.shared,
        )

    def _compare(self, name: str, agent: YamlDocument | None, sources: list[FolderSource]) -> None:
        spec = agent.value["spec"] if agent else {}
        settings = _folder_settings(spec) | self.folder_settings
        is_adam = value_at(spec, "runtime.type") == Runtime.ADAM
        result = self._load(settings, Runtime.ADAM if is_adam else Runtime.BUILTIN)
        packing.require_valid(result, "nothing was compared")
        _refuse_output_in(result, sources)
        parts = packing.parts_of(result, name, None)
        if agent and not self.omit_shared:
            references.require_present(self.committed, sources, parts[1:])
        found = self._differences(result, parts, sources, has_agent=agent is not None)
        if not found and spec.get("folder", {}).get("digest") not in (None, result.report.digest):
            problem = f"spec.folder.digest must be {result.report.digest}"
            found = [Difference(problem, parts[0].source)]
        if not found:
            return
        flags = ["--name", name] * (name != self._own_name(result))
        flags += [word for field, value in settings.items() for word in (f"--{field}", value)]
        shared = [each.source for each in self.shared]
        repacking = Repacking(
            self.directory, shared, flags, self.values, agent, sources, self.committed
        )
        needed = len(packing.references_to(parts))
        fixes = repacking.fixes({each.directory for each in found}, needed)
        raise _mismatch(self.committed, self.directory, found, fixes)

    def _differences(
        self,
        result: ValidationResult,
        parts: Sequence[packing.PackedDirectory],
        sources: list[FolderSource],
        *,
        has_agent: bool,
    ) -> list[Difference]:
        omitted = parts[1:] if self.omit_shared or has_agent else ()
        sources, taken, changed = with_omitted(sources, omitted, has_agent=has_agent)
        absent = [
            Difference(f'missing: ConfigMap "{each.name}", which the Agent names', parts[0].source)
            for each in sources
            if each.configmap is None
        ]
        bodies = [(each.configmap.body, each.path) for each in sources if each.configmap]
        return [*absent, *changed, *differences(result.folder, parts, [*bodies, *taken])]


def _refuse_output_in(result: ValidationResult, sources: Sequence[FolderSource]) -> None:
    """An output that is packed with its folder could never match it."""
    for each in (source.configmap for source in sources):
        if each and each.sources is None:
            path = Path(os.path.relpath(each.file, result.subject)).as_posix()
            if path in result.folder.files:
                raise CommandError(f"{each.file} is a file of the folder itself; move it out")


def _folder_settings(spec: Json) -> Json:
    """The format and the entry with which a committed Agent was packed."""
    format, entry = (value_at(spec, f"folder.{field}") for field in ("format", "entry"))
    found = {"format": format} if isinstance(format, str) and format in FORMATS else {}
    return found | ({"entry": entry} if isinstance(entry, str) else {})


def check_shared(committed: Committed, shared: SharedFiles) -> None:
    """Raises CommandError unless the file has the shared directory as it is now."""
    [part], directory = packing.shared_parts([shared], None), shared.source.directory
    sources = matching.shared_sources(committed, shared.source)
    sources = [each for each in sources if each.name in part.names] or sources
    if not (configmaps := [each.configmap for each in sources if each.configmap]):
        missing = f'no ConfigMap "{part.names[0]}"'
        raise matching.nothing_found(committed._replace(agents=[]), directory, missing)
    found = differences(shared.folder, [part], [(each.body, "") for each in configmaps])
    if found:
        fix = shared_fix(directory, configmaps[0], {each.name for each in configmaps})
        raise _mismatch(committed, directory, found, fix)


def _mismatch(
    committed: Committed, directory: Path, found: Iterable[Difference], advice: Iterable[str]
) -> CommandError:
    lines = [f"{committed.file} does not match {directory}:", *(f"  {d.text}" for d in found)]
    return CommandError("\n".join(map(one_line, [*lines, *advice])))
