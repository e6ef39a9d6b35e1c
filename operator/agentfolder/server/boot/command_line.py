"""The arguments of `serve`, and the variables that the Agent spec of `--values` sets."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

from agentfolder.api.agent import OPERATOR_VARIABLES, A2aSpec, EndpointsSpec
from agentfolder.api.guards import BudgetSpec, ToolsSpec
from agentfolder.api.mcp import McpSpec
from agentfolder.api.model import ModelSpec
from agentfolder.folder.checks.hosts import HostList
from agentfolder.folder.disk.copies import FolderCopy
from agentfolder.folder.disk.shared import SharedDirectory, shared_file
from agentfolder.folder.findings import Finding
from agentfolder.typedefs import Json

# Fields that refer to other objects, so only the operator can make variables of them.
_REFERENCES = ("a2a.tokensSecretRef", "caBundle", "database", "folder", "model.apiKeySecretRef")
_VARIABLES = {
    field: name for name, field in OPERATOR_VARIABLES.items() if field and field not in _REFERENCES
}
_SECTIONS = {field.partition(".")[0] for field in _VARIABLES if "." in field}
_READ_DIRECTLY = (
    "a2a.callers",
    "a2a.steps",
    "budget",
    "endpoints",
    "env",
    "limits",
    "mcp.servers",
    "tools",
)


class ServeArguments(NamedTuple):
    directory: Path | None = None
    model: ModelSpec = ModelSpec()
    ready_marker: Path | None = None
    callers_file: Path | None = None
    a2a: A2aSpec = A2aSpec()
    endpoints: EndpointsSpec = EndpointsSpec()
    mcp: McpSpec = McpSpec()
    tools: ToolsSpec = ToolsSpec()
    budget: BudgetSpec = BudgetSpec()
    hosts: HostList = HostList()
    shared: tuple[SharedDirectory, ...] = ()
    copy: FolderCopy | None = None
    """Where programs find the folder's own files and the shared ones together."""

    @contextmanager
    def with_copy(self) -> Iterator[Self]:
        """These arguments, with a copy for as long as the block lasts if they need one."""
        if not (self.directory and self.shared):
            yield self
            return
        with FolderCopy(self.directory.resolve().name, "agentfolder-joined-") as copy:
            yield self._replace(copy=copy)

    def located(self, finding: Finding) -> Finding:
        """The finding, with its file's place on disk if that is in a shared directory."""
        file = self.directory and shared_file(self.directory, self.shared, finding.path)
        return finding._replace(path=file.as_posix()) if file else finding

    def with_values(self, spec: Json) -> Self:
        """These arguments, with the sections of a valid spec that have no variables."""
        implied = {"check": True} if "tests" in spec else {}
        return self._replace(
            model=ModelSpec.model_validate(spec.get("model", {}) | implied),
            a2a=A2aSpec.model_validate(spec.get("a2a", {})),
            endpoints=EndpointsSpec.model_validate(spec.get("endpoints", {})),
            mcp=McpSpec.model_validate(spec.get("mcp", {})),
            tools=ToolsSpec.model_validate(spec.get("tools", {})),
            budget=BudgetSpec.model_validate(spec.get("budget", {})),
            hosts=HostList.of(spec.get("limits", {}).get("hosts")),
        )

    @property
    def is_local(self) -> bool:
        """Whether the command line names the folder. More settings then have a default."""
        return self.directory is not None


class ValuesFile(NamedTuple):
    """The file of `--values`, if it can be read again."""

    path: Path
    read: Callable[[], Json]
    """Raises ValueError, with a message for people."""


class ServerInputs(NamedTuple):
    """What a process was started with, from which a reload begins again."""

    environment: Mapping[str, str]
    """Without the variables that `values` sets."""
    arguments: ServeArguments
    values: Json
    values_file: ValuesFile | None
    started_at: float


def as_variables(spec: Json) -> tuple[dict[str, str], list[str]]:
    """The variables that a valid spec sets, and its fields that need a cluster."""
    variables, skipped = {}, []
    for entry in spec.get("env", ()):
        if "valueFrom" in entry:
            skipped.append(f"env {entry['name']}")
        else:
            variables[entry["name"]] = entry.get("value", "")
    for caller in spec.get("a2a", {}).get("callers", ()):
        if "oidc" not in caller:
            skipped.append(f"a2a.callers {caller['name']}")
    for field, value in _fields(spec):
        if field in _VARIABLES:
            variables[_VARIABLES[field]] = str(value).lower() if isinstance(value, bool) else value
        elif field in _REFERENCES or not (field in _READ_DIRECTLY or field.startswith("model.")):
            skipped.append(field)
    return variables, skipped


def _fields(spec: Json) -> Iterator[tuple[str, Any]]:
    for name, value in spec.items():
        if name in _SECTIONS:
            yield from ((f"{name}.{key}", inner) for key, inner in value.items())
        else:
            yield name, value
