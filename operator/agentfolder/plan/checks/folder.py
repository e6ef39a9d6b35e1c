"""The check of an Agent's folder: whether all of it has arrived, and whether it is valid."""

import hashlib
import secrets
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from agentfolder.folder.definition import Definition, StdioTransport
from agentfolder.folder.evals.selection import select_cases
from agentfolder.folder.files import Folder
from agentfolder.folder.findings import Finding, Severity, error, in_order
from agentfolder.folder.formats.registry import FORMATS
from agentfolder.folder.formats.server_overrides import with_overrides
from agentfolder.folder.limits import MAX_FILES, MAX_FOLDER_BYTES
from agentfolder.folder.loading import load
from agentfolder.folder.report import Report
from agentfolder.folder.requirements import Requirements, ServerNeeds
from agentfolder.folder.syntax.templates import Template
from agentfolder.plan.agent import Agent
from agentfolder.plan.checks.hook_programs import HookPrograms, hook_programs
from agentfolder.plan.checks.references import Source, SourceReference, missing_object
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.configmaps import from_configmaps, values_of
from agentfolder.plan.names import annotation
from agentfolder.plan.reasons import Problem, Reason, problems
from agentfolder.plan.revisions.snapshot import (
    DIGEST,
    ENTRY,
    FORMAT,
    Snapshot,
    snapshot_from,
    take_snapshot,
)
from agentfolder.typedefs import Json

ANY_NAME = secrets.token_hex(8)
"""The Agent's name in a check that Agents share. No file can guess it."""


class StdioServer(NamedTuple):
    """An MCP server that the folder starts as a process."""

    name: str
    path: str
    line: int | None
    command: Template
    sets_path: bool


@dataclass(frozen=True)
class CheckedFolder:
    """The result of checking a folder: its problems and, if it is valid, its snapshot."""

    problems: tuple[Problem, ...]
    report: Report | None = None
    """None until every ConfigMap is there."""
    snapshot: Snapshot | None = None
    """None when there is an error."""
    stdio_servers: tuple[StdioServer, ...] = ()
    """With `hooks`, all that is kept of the definition, which is as large as the folder."""
    hooks: tuple[HookPrograms, ...] = ()
    reload: Callable[[], "CheckedFolder"] | None = field(default=None, repr=False)
    """Gives the whole result again. Set only if that is too large to keep; see `without_needs`."""

    @property
    def depends_on_name(self) -> bool:
        """Whether each Agent needs a check under its own name."""
        return self.report is not None and self.report.depends_on_name

    def named(self, agent_name: str) -> Self:
        """A result under `ANY_NAME` as it is for one Agent."""
        if self.report is None or self.report.name != ANY_NAME:
            return self
        return replace(self, report=self.report._replace(name=agent_name))

    def joined(self, shared: "CheckedFolder") -> "CheckedFolder":
        """The whole, from an Agent's own part and the part that follows from the files alone."""
        whole = replace(shared, problems=self.problems + shared.problems, snapshot=self.snapshot)
        return whole if self.snapshot else replace(whole, stdio_servers=(), hooks=())

    def without_needs(self, servers: Collection[str] = ()) -> Self:
        """With only as much of its requirements as pods are made from, and only these servers."""
        if (report := self.report) is None:
            return self
        whole = report.requirements
        named = {each.name: each for each in whole.servers if each.name in servers}.values()
        requirements = Requirements(
            names_model=whole.names_model,
            own_image=whole.own_image,
            servers=tuple(each._replace(needs=ServerNeeds()) for each in named),
        )
        report = report._replace(requirements=requirements)
        return replace(self, report=report, stdio_servers=(), hooks=())

    def with_needs(self) -> Self:
        """With all its requirements, servers and hooks, which may take another check."""
        if not (self.reload and self.report and (whole := self.reload()).report):
            return self
        folder = replace(self, report=self.report._replace(requirements=whole.report.requirements))
        if self.snapshot is None:
            return folder
        return replace(folder, stdio_servers=whole.stdio_servers, hooks=whole.hooks)

    def with_mcp_servers_of(self, agent: Agent) -> Self:
        """The folder as the Agent's `mcp.servers` change it. The cache keeps the unchanged one."""
        servers = agent.mcp_servers
        if self.report is None or not servers:
            return self
        report = with_overrides(self.report, servers, servers.keys() - agent.own_spec.mcp.servers)
        answered = set(self.report.findings) - set(report.findings)
        not_started = {n for n, each in servers.items() if "url" in each or each.get("disabled")}
        return replace(
            self,
            problems=tuple(each for each in self.problems if each.finding not in answered),
            report=report,
            stdio_servers=tuple(s for s in self.stdio_servers if s.name not in not_started),
        )

    def with_faulty_cases_as_errors(self, tags: Sequence[str]) -> Self:
        """The folder as it counts where its tests are run. A stored snapshot has no problems."""
        if self.report is None or not self.problems:
            return self
        errors = select_cases(self.report, tags).errors
        raised = {each._replace(severity=Severity.WARNING): each for each in errors}
        findings = in_order(raised.get(each, each) for each in self.report.findings)
        return replace(
            self,
            problems=tuple(Problem(why, raised.get(each, each)) for why, each in self.problems),
            report=self.report._replace(findings=findings),
        )


class FolderSize(NamedTuple):
    """A running count of the bytes and files of a folder's ConfigMaps."""

    total_bytes: int = 0
    files: int = 0

    def plus(self, configmap: Json) -> "FolderSize":
        values = values_of(configmap)
        added = sum(map(len, values.values()))
        return FolderSize(self.total_bytes + added, self.files + len(values))

    def exceeds(self, limit: "FolderSize") -> bool:
        return self.total_bytes > limit.total_bytes or self.files > limit.files

    @property
    def is_too_large(self) -> bool:
        return self.exceeds(FolderSize(MAX_FOLDER_BYTES, MAX_FILES))


class AssembledFolder(NamedTuple):
    """A folder's files, with all else that their check depends on but the Agent's name."""

    folder: Folder
    digest: str
    format: str | None
    entry: str | None
    faults: Sequence[Finding] = ()
    """Those of the ConfigMaps."""
    is_snapshot: bool = False
    is_partial: bool = False
    """It is too large, so some ConfigMaps may have been left out."""

    @property
    def identity(self) -> str:
        inputs = (self.digest, self.format, self.entry, self.faults, self.is_snapshot)
        return hashlib.sha256(ascii(inputs).encode()).hexdigest()

    @property
    def size(self) -> FolderSize:
        return FolderSize(sum(map(len, self.folder.files.values())), len(self.folder.files))


def check_folder(agent: Agent, configmaps: Mapping[str, Json]) -> CheckedFolder:
    """Assemble an Agent's folder, validate it and take its snapshot.

    `configmaps` holds those that exist, by name. A reader may stop once the folder is too large.
    """
    if missing := missing_configmaps(agent, configmaps):
        return missing
    files = assemble_folder(agent, configmaps)
    shared = check_files(files, agent.name)
    return own_part(agent, files, shared).joined(shared)


def missing_configmaps(agent: Agent, configmaps: Mapping[str, Json]) -> CheckedFolder | None:
    """The whole result for a folder that has not arrived; None if it has."""
    sources = agent.spec.folder.config_maps
    if all(source.name in configmaps for source in sources):
        return None
    count, _ = _reach(agent, configmaps)
    missing = tuple(
        missing_object(
            SourceReference(f"spec.folder.configMaps[{index}]", Source("ConfigMap", name), None)
        )
        for index, name in enumerate(source.name for source in sources[:count])
        if name not in configmaps
    )
    return CheckedFolder(missing) if missing else None


def assemble_folder(agent: Agent, configmaps: Mapping[str, Json]) -> AssembledFolder:
    spec, (count, size) = agent.spec.folder, _reach(agent, configmaps)
    sources = ((configmaps[source.name], source.path) for source in spec.config_maps[:count])
    folder, faults = from_configmaps(sources, spec.files)
    return AssembledFolder(
        folder, folder.digest(), spec.format, spec.entry, faults, is_partial=size.is_too_large
    )


def assemble_snapshot(configmaps: list[Json]) -> AssembledFolder | None:
    """A stored snapshot; None unless it is whole."""
    if not configmaps or annotation(configmaps[0], FORMAT) not in FORMATS:
        return None
    digest, stored_format, entry = (annotation(configmaps[0], n) for n in (DIGEST, FORMAT, ENTRY))
    folder, _ = from_configmaps((configmap, "") for configmap in configmaps)
    if folder.digest() != digest:
        return None
    return AssembledFolder(folder, digest, stored_format, entry or None, is_snapshot=True)


def check_files(files: AssembledFolder, default_name: str) -> CheckedFolder:
    """The part of the result that follows from the files. A stored snapshot has no problems."""
    report = load(
        files.folder,
        format=files.format,
        entry=files.entry,
        default_name=default_name,
        is_snapshot=files.is_snapshot,
    )
    if files.is_snapshot:
        return CheckedFolder((), report._replace(definition=None))
    servers = tuple(_stdio_servers(report.definition))
    hooks = tuple(hook_programs(report.definition)) if report.definition else ()
    report = report._replace(findings=in_order([*files.faults, *report.findings]), definition=None)
    found = tuple(problems(Reason.FOLDER_INVALID, report.findings))
    return CheckedFolder(found, report, None, servers, hooks)


def own_part(agent: Agent, files: AssembledFolder, shared: CheckedFolder) -> CheckedFolder:
    """The part of the result that is one Agent's: a wrong digest, or else its snapshot."""
    spec = agent.spec.folder
    if spec.digest and spec.digest != files.digest and not files.is_partial:
        return CheckedFolder((_mismatch(files.digest),))
    if shared.report is None or not shared.report.valid:
        return CheckedFolder(())
    snapshot = take_snapshot(agent.name, files.folder, shared.report, spec.entry or "")
    return CheckedFolder((), snapshot=snapshot)


def stored_part(configmaps: list[Json], shared: CheckedFolder) -> CheckedFolder | None:
    """As `own_part`, for a stored snapshot; None unless that is still valid."""
    is_valid = shared.report is not None and shared.report.valid
    return CheckedFolder((), snapshot=snapshot_from(configmaps)) if is_valid else None


def _reach(agent: Agent, configmaps: Mapping[str, Json]) -> tuple[int, FolderSize]:
    """How many of the spec's ConfigMaps count, and their size. None do past the limits."""
    sources, size = agent.spec.folder.config_maps, FolderSize()
    for count, source in enumerate(sources, start=1):
        if source.name in configmaps and (size := size.plus(configmaps[source.name])).is_too_large:
            return count, size
    return len(sources), size


def _stdio_servers(definition: Definition | None) -> Iterator[StdioServer]:
    if definition is None:
        return
    for each in definition.mcp_servers:
        if isinstance(stdio := each.transport, StdioTransport) and not each.awaits:
            yield StdioServer(each.name, each.path, each.line, stdio.command, "PATH" in stdio.env)
    for subagent in definition.subagents:
        yield from _stdio_servers(subagent)


def _mismatch(digest: str) -> Problem:
    message = (
        f"the files have the digest {digest}; apply the rest of them, or after an edit pack the"
        " folder again"
    )
    finding = error(AgentCode.DIGEST_MISMATCH, "spec.folder.digest", None, message)
    return Problem(Reason.DIGEST_MISMATCH, finding)
