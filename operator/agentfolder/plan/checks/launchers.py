"""Launchers, such as npx, that a folder's MCP servers or hooks start and our images lack."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from agentfolder.folder.findings import Finding, warning
from agentfolder.folder.permissions import Permission
from agentfolder.plan import names
from agentfolder.plan.checks.folder import StdioServer
from agentfolder.plan.checks.hook_programs import IN_NEITHER_IMAGE, IN_TOOLS_IMAGE, HookPrograms
from agentfolder.plan.checks.limits import overlaps
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.environment import Environment
from agentfolder.plan.workload import Workload

_ON_PATH = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/opt")
_OUR_VOLUMES = (names.FOLDER_PATH, names.DATA_PATH, names.TMP_PATH)
_OWN_IMAGE_FIX = "set spec.runtime.image to an image that has it"
_TOOLS_IMAGE_FIX = (
    f"set the chart's toolsImage (without a cluster, --tools-image), or {_OWN_IMAGE_FIX}"
)


def missing_launchers(
    workload: Workload, servers: tuple[StdioServer, ...], environment: Environment
) -> list[Finding]:
    """A warning for each MCP server whose launcher the agent's image lacks.

    They are not errors: whoever built our image may have given it a base that has the program.
    """
    if not (workload.runs_our_image and Permission.MCP_STDIO in workload.agent.granted):
        return []
    return environment.derive(
        lambda: list(_missing_launchers(workload, servers, environment.contents())),
        "launchers",
        len(servers),
    )


def _missing_launchers(
    workload: Workload, servers: tuple[StdioServer, ...], variables: Mapping[str, str | None]
) -> Iterator[Finding]:
    lacking = _lacking(workload)
    known = {name: value for name, value in variables.items() if value is not None}
    for server in servers:
        if any(variables.get(each.name, "") is None for each in server.command.references):
            continue
        command = server.command.expand(known)
        launcher = command.rpartition("/")[2]
        sets_path = server.sets_path or "PATH" in variables
        if launcher in lacking and not _may_be_supplied(workload, command, sets_path):
            yield warning(
                AgentCode.LAUNCHER_MISSING, server.path, server.line, _message(server, launcher)
            )


def missing_hook_programs(
    workload: Workload, hooks: tuple[HookPrograms, ...], environment: Environment
) -> Iterator[Finding]:
    """A warning for each program that a hook lacks. Such a hook fails, and so guards nothing."""
    for hook in hooks if workload.runs_our_image else ():
        for name in sorted(hook.names & _lacking(workload)):
            if not _may_be_supplied(workload, name, "PATH" in environment.given):
                fix = _TOOLS_IMAGE_FIX if name in IN_TOOLS_IMAGE else _OWN_IMAGE_FIX
                cause = f"the hook runs {name}, which the agent's image lacks"
                message = f"{cause}, and a hook that fails blocks nothing; {fix}"
                yield warning(AgentCode.LAUNCHER_MISSING, hook.path, hook.line, message)


def _lacking(workload: Workload) -> frozenset[str]:
    return IN_NEITHER_IMAGE | (frozenset() if workload.runs_tools_image else IN_TOOLS_IMAGE)


def _may_be_supplied(workload: Workload, command: str, sets_path: bool) -> bool:
    """Whether the folder or a volume could hold the program."""
    mounts = [mount.mount_path for mount in workload.agent.spec.pod.volume_mounts]
    if "/" not in command:
        return sets_path or any(overlaps(mount, _ON_PATH) for mount in mounts)
    is_in_folder = not PurePosixPath(command).is_absolute()
    return is_in_folder or any(overlaps(mount, [command]) for mount in (*mounts, *_OUR_VOLUMES))


def _message(server: StdioServer, launcher: str) -> str:
    sidecar_fix = f"{_OWN_IMAGE_FIX}, or run the server in spec.pod.sidecars and give its address"
    fix = _TOOLS_IMAGE_FIX if launcher in IN_TOOLS_IMAGE else sidecar_fix
    return f'server "{server.name}" starts with {launcher}, which the agent\'s image lacks; {fix}'
