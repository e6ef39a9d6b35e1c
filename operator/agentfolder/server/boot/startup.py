"""Read the folder and the environment, and find everything that is wrong with either."""

import errno
import logging
import os
import re
from collections.abc import Mapping, Set
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import Definition
from agentfolder.folder.disk import load_directory
from agentfolder.folder.disk.copies import entries_beside
from agentfolder.folder.disk.shared import SharedDirectory, read_shared
from agentfolder.folder.files import Folder
from agentfolder.folder.findings import Finding, error, errors_in, in_order, warning
from agentfolder.folder.formats.registry import FORMATS
from agentfolder.folder.formats.server_overrides import with_overrides
from agentfolder.folder.report import Report
from agentfolder.folder.requirements import Runtime
from agentfolder.server.boot import credentials
from agentfolder.server.boot.command_line import ServeArguments
from agentfolder.server.boot.local_token import kept_token
from agentfolder.server.boot.settings import (
    ServerSettings,
    WorkerSettings,
    read_settings,
    state_directory,
)
from agentfolder.server.boot.variables import Variables
from agentfolder.server.codes import ExitCode, ServerCode, StartupError
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.outbound_http import OutboundPolicy
from agentfolder.server.redaction import Redactor

# Later versions of adam-agent read these.
ADAM_ONLY = re.compile(
    r"ADAM_(EXTRA_MCP_FILE|PG_POOL_SIZE)|A2A_(DOCS|PUSH_\w+|CARD_SIGNING_\w+)"
    r"|MODEL_(ALIASES_FILE|AUTH|CONTEXT_WINDOW|ECHO_REASONING|EXTRA_BODY)"
    r"|(MCP|THREAD_TOOLS)_MAX_CALL_SECS|MAX_PARALLEL_TOOL_CALLS"
)
NO_ARGUMENTS = ServeArguments()

log = logging.getLogger(__name__)


class LoadedFolder(NamedTuple):
    """A folder as it was read from its directory."""

    directory: Path
    files: Folder
    report: Report


class ServerConfig(NamedTuple):
    """The validated settings and folder that a server runs with."""

    settings: ServerSettings
    definition: Definition
    folder: LoadedFolder
    warnings: tuple[Finding, ...]
    environment: Mapping[str, str]
    secrets: Set[str]
    """What `redact` masks."""
    redact: Redactor
    execution: ExecutionEnvironment | None
    """None for a role without workers."""

    @property
    def digest(self) -> str:
        return self.folder.report.digest


def prepare(
    environment: Mapping[str, str], arguments: ServeArguments = NO_ARGUMENTS
) -> ServerConfig:
    """Load and check the folder and the settings. Raises StartupError with every finding."""
    variables = Variables(environment)
    return configure(variables, arguments, load_folder(variables, arguments))


def configure(
    variables: Variables, arguments: ServeArguments, loaded: LoadedFolder, token: str | None = None
) -> ServerConfig:
    """`prepare` for a folder that is read. `token` is the made-up one that is in use, if any."""
    folder, environment = loaded.directory, variables.environment
    report = with_overrides(loaded.report, arguments.mcp.servers_as_json())
    settings = read_settings(variables, arguments, folder, report)
    worker = settings.worker
    unmet = unmet_requirements(report, worker, variables)
    findings = in_order([*variables.problems, *_adam_only(variables), *report.findings, *unmet])
    definition = report.definition
    if errors_in(findings) or definition is None:
        raise StartupError(ExitCode.CONFIGURATION, *findings)

    fields = {"source": "folder", "path": str(folder), "digest": report.digest}
    log.info("agent files", extra=fields | {"agent": definition.name, "warnings": len(findings)})
    for finding in findings:
        log.warning("agent files warning", extra={"warning": str(finding)})

    if (api := settings.api) and api.token_generated:
        token = token or kept_token(state_directory(variables, folder), folder, api.tokens[0])
        settings = replace(settings, api=replace(api, tokens=(token,)))
    tokens = settings.api.tokens if settings.api else ()
    with_defaults = {**definition.default_variables, **environment}
    secrets = _secrets(definition, with_defaults, arguments, worker, *tokens)
    redact = Redactor(secrets)
    execution = worker and execution_environment(
        definition,
        with_defaults,
        directory_to_run(loaded, arguments),
        worker,
        settings.outbound,
        redact,
    )
    return ServerConfig(
        settings, definition, loaded, findings, environment, secrets, redact, execution
    )


def redactor_for(
    definition: Definition,
    environment: Mapping[str, str],
    arguments: ServeArguments,
    worker: WorkerSettings | None,
) -> Redactor:
    return Redactor(_secrets(definition, environment, arguments, worker))


def _secrets(
    definition: Definition,
    environment: Mapping[str, str],
    arguments: ServeArguments,
    worker: WorkerSettings | None,
    *tokens: str,
) -> set[str]:
    key = worker.model.endpoint.api_key if worker else ""
    in_spec = credentials.written_in(arguments.mcp)
    return credentials.find_secrets(definition, environment, key, *tokens, *in_spec)


def execution_environment(
    definition: Definition,
    environment: Mapping[str, str],
    folder: Path,
    worker: WorkerSettings,
    outbound: OutboundPolicy,
    redact: Redactor,
) -> ExecutionEnvironment:
    """It also makes the workspace. Raises StartupError."""
    workspace = _create_workspace(worker.workspace)
    with_directories = _with_directories(environment, definition, folder, workspace)
    return ExecutionEnvironment(
        environment=with_directories,
        shell_environment=credentials.shell_environment(definition, with_directories),
        granted=worker.granted,
        folder=folder,
        workspace=workspace,
        outbound=outbound,
        redact=redact,
    )


def directory_to_run(loaded: LoadedFolder, arguments: ServeArguments) -> Path:
    """Where programs find the folder: its directory, or a copy that is brought up to date here.

    Raises StartupError.
    """
    if not (copy := arguments.copy):
        return loaded.directory
    sources = (SharedDirectory(loaded.directory, ""), *arguments.shared)
    try:
        copy.update(loaded.files, entries_beside(loaded.files, sources))
    except OSError as problem:
        message = f"cannot copy the folder to {copy.path} ({problem.strerror}); check TMPDIR"
        finding = error(ServerCode.SETTING_INVALID, "TMPDIR", None, message)
        raise StartupError(ExitCode.CONFIGURATION, finding) from problem
    return copy.path


def load_folder(variables: Variables, arguments: ServeArguments) -> LoadedFolder:
    directory = arguments.directory
    chosen = variables.choice("AGENT_FORMAT", {name: name for name in FORMATS}, None)
    given = str(directory or variables.require("ADAM_AGENT_DIR", "the agent's folder"))
    folder = Path(given).resolve()
    if given and folder.is_dir():
        entry, name = variables.text("AGENT_ENTRY"), variables.text("AGENT_NAME")
        # The operator gives its pods both the folder and its format in variables.
        is_snapshot = directory is None and chosen is not None
        files, report = load_directory(
            folder,
            format=chosen,
            entry=entry or None,
            default_name=name or None,
            is_snapshot=is_snapshot,
            shared=[read_shared(each) for each in arguments.shared],
        )
        return LoadedFolder(folder, files, report)
    if given:
        variables.refuse("ADAM_AGENT_DIR", "must name a directory that exists")
    return LoadedFolder(Path("/nonexistent"), Folder({}), Report(None, "", "", ()))


def _adam_only(variables: Variables) -> list[Finding]:
    message = "has no effect in the built-in server; remove it, or run adam-agent"
    return [
        warning(FolderCode.NO_EFFECT, name, None, f"{name} {message}")
        for name in variables.environment
        if ADAM_ONLY.fullmatch(name) and variables.text(name)
    ]


def unmet_requirements(
    report: Report, worker: WorkerSettings | None, variables: Variables
) -> list[Finding]:
    if report.requirements.own_image:
        message = "this folder is a compiled program; build its image and run that"
        return [error(ServerCode.NOT_SERVABLE, ".", None, message)]
    if worker is None:
        return []
    return report.requirements.unmet(
        runtime=Runtime.BUILTIN,
        granted=worker.granted,
        environment=variables.environment,
        model_given=bool(variables.text("MODEL")),
    )


def _with_directories(
    environment: Mapping[str, str], definition: Definition, folder: Path, workspace: Path
) -> dict[str, str]:
    """The environment, with PWD and the folder's directory variables as absolute paths.

    Commands start in the folder, whatever the server's own PWD is, and a pod has none.
    """
    in_folder = {"PWD": ".", **definition.directory_variables}
    variables = dict(environment) | {name: str(folder / path) for name, path in in_folder.items()}
    for name, path in definition.workspace_variables.items():
        variables[name] = str(_create_workspace(workspace / path))
    if definition.program_directory is not None:
        programs = folder / definition.program_directory
        variables["PATH"] = f"{variables.get('PATH', os.defpath)}{os.pathsep}{programs}"
    return variables


def _create_workspace(workspace: Path) -> Path:
    try:
        workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as problem:
        if problem.errno in (errno.ENOSPC, errno.EDQUOT):
            # Only the tools that write need it, and the rest of the server can make room.
            log.warning("no room for the workspace", extra={"path": str(workspace)})
            return workspace.resolve()
        message = f"cannot make {workspace} ({problem.strerror}); name a writable directory"
        finding = error(ServerCode.SETTING_INVALID, "AGENT_WORKSPACE", None, message)
        raise StartupError(ExitCode.CONFIGURATION, finding) from problem
    return workspace.resolve()
