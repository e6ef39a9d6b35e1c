"""Build an agent's toolbox from its definition."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from agentfolder.folder.definition import Definition, McpServer
from agentfolder.folder.findings import Finding, error
from agentfolder.folder.messages import Suggester, did_you_mean
from agentfolder.folder.permissions import Permission
from agentfolder.folder.syntax.wildcards import matches_wildcard
from agentfolder.server.codes import ExitCode, ServerCode, StartupError
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.tools.a2ui import A2UI_TOOLS
from agentfolder.server.tools.ask_user import ASK_USER, ASK_USER_QUESTION
from agentfolder.server.tools.base import McpServerTools, Tool
from agentfolder.server.tools.external import REAL_TOOLS, ExternalTools
from agentfolder.server.tools.knowledge import knowledge_tools
from agentfolder.server.tools.project.file_tools import project_file_tools
from agentfolder.server.tools.project.files import ProjectFiles
from agentfolder.server.tools.project.search_tools import project_search_tools
from agentfolder.server.tools.project.work_tools import AGENT, SKILL, TODO_WRITE
from agentfolder.server.tools.schemas.aliases import spellings
from agentfolder.server.tools.scripts import script_tool
from agentfolder.server.tools.skills import skill_tools, skills_prompt
from agentfolder.server.tools.toolbox import Toolbox
from agentfolder.server.tools.workspace.commands import command_tools
from agentfolder.server.tools.workspace.directory import Workspace
from agentfolder.server.tools.workspace.files import file_tools
from agentfolder.server.tools.workspace.search import search_tools


@asynccontextmanager
async def open_toolbox(
    definition: Definition,
    execution: ExecutionEnvironment,
    files: ProjectFiles | None = None,
    root: Toolbox | None = None,
    external: ExternalTools = REAL_TOOLS,
) -> AsyncIterator[Toolbox]:
    """One agent's own tools and its remote agents. Raises StartupError.

    With `root`, the agent also has the MCP servers of that toolbox. Its own win.
    """
    workspace = Workspace(execution.workspace)
    async with AsyncExitStack() as stack:
        inherited = root.servers if root else {}
        own = await external.of_servers(definition.mcp_servers, execution, stack)
        by_server = {**inherited, **own}
        from_servers = [tool for server in by_server.values() for tool in server.tools]
        tools = [
            *_selected(definition, _builtin_tools(definition, workspace, files, execution)),
            *(() if definition.knowledge is None else knowledge_tools(definition.knowledge)),
            *skill_tools(definition),
            *_selected(definition, from_servers),
            *external.of_agents(definition.remote_agents, execution),
        ]
        tools = _script_tools(definition, workspace, tools, execution) + tools
        if findings := _unmet_selection(definition, by_server, tools) + _name_clashes(
            definition, tools
        ):
            raise StartupError(ExitCode.CONFIGURATION, *findings)
        yield Toolbox(
            tools,
            gated=definition.gated_tools,
            redact=execution.redact,
            prompt=_prompt(definition, by_server),
            servers=by_server,
            root=root,
        )


def _prompt(definition: Definition, by_server: Mapping[str, McpServerTools]) -> str:
    in_use = [server for server in by_server.values() if _selected(definition, server.tools)]
    parts = [*(server.instructions for server in in_use), skills_prompt(definition.skills)]
    return "\n\n".join(filter(None, parts))


def _script_tools(
    definition: Definition,
    workspace: Workspace,
    others: Sequence[Tool],
    execution: ExecutionEnvironment,
) -> list[Tool]:
    if not definition.scripts:
        return []
    # A script can neither ask a question nor start another script.
    usable = [tool for tool in others if tool is not ASK_USER]
    toolbox = Toolbox(usable, gated=definition.gated_tools, redact=execution.redact)
    return [script_tool(script, workspace, toolbox) for script in definition.scripts]


def _builtin_tools(
    definition: Definition,
    workspace: Workspace,
    files: ProjectFiles | None,
    execution: ExecutionEnvironment,
) -> list[Tool]:
    tools = [ASK_USER, *A2UI_TOOLS, *file_tools(workspace), *search_tools(workspace)]
    tools += [ASK_USER_QUESTION, AGENT, SKILL, TODO_WRITE]
    if files:
        tools += [*project_file_tools(files), *project_search_tools(files)]
    if Permission.SHELL in execution.granted:
        tools += command_tools(workspace, execution)
    by_name = {tool.spec.name: tool for tool in tools}
    return [by_name[name] for name in definition.builtin_tools if name in by_name]


def _selected(definition: Definition, tools: Sequence[Tool]) -> list[Tool]:
    patterns = ("*",) if definition.tool_selection is None else definition.tool_selection
    return [
        t for t in tools if any(matches_wildcard(p, name) for p in patterns for name in _names(t))
    ]


def _names(tool: Tool) -> set[str]:
    return spellings(tool.spec.name) | {tool.offered_name}


def _unmet_selection(
    definition: Definition, by_server: Mapping[str, McpServerTools], tools: Sequence[Tool]
) -> list[Finding]:
    """Findings for selected tools that no MCP server offers.

    Only a live server can tell. The folder's other names were checked with its files.
    """
    if (place := definition.tool_selection_place) is None:
        return []
    names = [*definition.builtin_tools, *(name for tool in tools for name in _names(tool))]
    findings = []
    for pattern in definition.tool_selection or ():
        if pattern == "*" or any(matches_wildcard(pattern, name) for name in names):
            continue
        servers = [
            server.name for server in definition.mcp_servers if _may_select_from(pattern, server)
        ]
        # An optional server that was skipped might have offered it.
        if servers and all(name in by_server and by_server[name].is_complete for name in servers):
            offered = [tool.offered_name for name in servers for tool in by_server[name].tools]
            choices = ", ".join(offered[:20]) or "no tool"
            message = f'no MCP server offers "{pattern}"; there is: {choices}'
            if meant := Suggester().closest(pattern, offered):
                message += f"; {did_you_mean(meant)}"
            findings.append(error(ServerCode.MCP_TOOL_MISSING, *place, message))
    return findings


def _may_select_from(pattern: str, server: McpServer) -> bool:
    start, star, _ = pattern.partition("*")
    prefix = server.tool_prefix
    return start.startswith(prefix) or (bool(star) and prefix.startswith(start))


def _name_clashes(definition: Definition, tools: Sequence[Tool]) -> list[Finding]:
    taken = {subagent.name for subagent in definition.subagents if not subagent.inherits}
    findings = []
    for tool in tools:
        if tool.offered_name in taken:
            message = (
                f'"{tool.offered_name}" is also the name of another tool or a subagent of '
                f'"{definition.name}"; rename one, or leave one out'
            )
            findings.append(error(ServerCode.TOOL_NAME_CLASH, *tool.place, message))
        taken.add(tool.offered_name)
    return findings
