"""The checks of the folders in manifests. A folder that Agents share is checked once."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace

from agentfolder.folder.files import Folder
from agentfolder.folder.limits import MAX_FOLDER_BYTES
from agentfolder.plan.agent import Agent
from agentfolder.plan.checks.folder import (
    ANY_NAME,
    AssembledFolder,
    CheckedFolder,
    assemble_folder,
    check_files,
    missing_configmaps,
    own_part,
)
from agentfolder.typedefs import Json

_MAX_KEPT_BYTES = 4 * MAX_FOLDER_BYTES


@dataclass
class _SharedFolder:
    files: AssembledFolder
    checked: CheckedFolder
    """Under `ANY_NAME`."""
    own: CheckedFolder | None = None
    """That of its first Agent. The others' differ only in the names of the snapshot."""

    def result_for(self, agent: Agent) -> CheckedFolder:
        if self.checked.depends_on_name:
            checked = check_files(self.files, agent.name)
            return own_part(agent, self.files, checked).joined(checked)
        checked = self.checked.named(agent.name)
        self.own = self.own or own_part(agent, self.files, checked)
        snapshot = self.own.snapshot and self.own.snapshot.of_agent(agent.name)
        return replace(self.own, snapshot=snapshot).joined(checked)


class FolderChecks:
    """Keeps the latest checks. It knows a ConfigMap by its identity, so those must outlive it."""

    def __init__(self) -> None:
        self._folders: dict[Hashable, _SharedFolder] = {}
        self._kept_bytes = 0

    def check(self, agent: Agent, configmaps: Mapping[str, Json]) -> CheckedFolder:
        """As `check_folder`."""
        missing = missing_configmaps(agent, configmaps)
        return missing or self._folder_of(agent, configmaps).result_for(agent)

    def files(self, agent: Agent, configmaps: Mapping[str, Json]) -> Folder:
        """For an Agent whose ConfigMaps are all there."""
        return self._folder_of(agent, configmaps).files.folder

    def _folder_of(self, agent: Agent, configmaps: Mapping[str, Json]) -> _SharedFolder:
        spec = agent.spec.folder
        bodies = (id(configmaps.get(source.name)) for source in spec.config_maps)
        if (key := (repr(spec.model_dump()), *bodies)) not in self._folders:
            files = assemble_folder(agent, configmaps)
            if self._kept_bytes > _MAX_KEPT_BYTES:
                self._folders, self._kept_bytes = {}, 0
            self._folders[key] = _SharedFolder(files, check_files(files, ANY_NAME))
            self._kept_bytes += files.size.total_bytes
        return self._folders[key]
