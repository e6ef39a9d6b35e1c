"""Connect to a definition's MCP servers at start, and offer the tools that it allows."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import AsyncExitStack

from mcp import types

from agentfolder.folder.definition import McpServer
from agentfolder.folder.findings import Finding, error
from agentfolder.folder.formats.transports import token_fix
from agentfolder.folder.messages import Suggester, did_you_mean
from agentfolder.server.codes import ExitCode, ServerCode, StartupError
from agentfolder.server.conversation import ToolResult, ToolSpec
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.redaction import Redactor
from agentfolder.server.tools.base import CallContext, McpServerTools, Tool
from agentfolder.server.tools.mcp.connection import McpConnection
from agentfolder.server.tools.mcp.endpoints import (
    HttpEndpoint,
    MisconfiguredError,
    MissingVariableError,
    StdioEndpoint,
    resolve,
)
from agentfolder.server.tools.mcp.session import UnavailableError
from agentfolder.server.tools.schemas.aliases import tool_aliases
from agentfolder.typedefs import Json

log = logging.getLogger(__name__)

MAX_NAMES_SHOWN = 20
MAX_INSTRUCTION_CHARACTERS = 8000


async def connect(
    servers: Sequence[McpServer], execution: ExecutionEnvironment, stack: AsyncExitStack
) -> dict[str, McpServerTools]:
    """The tools of each server that was not skipped, by its name. Raises StartupError."""
    connections = [McpConnection(s, at, execution) for s, at in _endpoints(servers, execution)]
    stack.push_async_callback(_close, connections)
    outcomes = await asyncio.gather(
        *(_discover_tools(each, execution.redact) for each in connections)
    )
    tools, findings, skipped = {}, [], []
    for connection, outcome in zip(connections, outcomes, strict=True):
        if not isinstance(outcome, Finding):
            tools[connection.server.name] = outcome
        elif connection.server.optional:
            _skip(outcome)
            skipped.append(connection)
        else:
            findings.append(outcome)
    await _close(skipped)
    if findings:
        only_down = all(finding.code == ServerCode.MCP_UNAVAILABLE for finding in findings)
        raise StartupError(ExitCode.UNAVAILABLE if only_down else ExitCode.CONFIGURATION, *findings)
    return tools


def _endpoints(
    servers: Sequence[McpServer], execution: ExecutionEnvironment
) -> list[tuple[McpServer, StdioEndpoint | HttpEndpoint]]:
    """Each server's endpoint. Nothing is started or called unless all settings pass."""
    endpoints, findings = [], []
    for server in (each for each in servers if not (each.awaits or each.disabled)):
        try:
            endpoints.append((server, resolve(server, execution)))
        except MissingVariableError as problem:
            _skip(_finding(ServerCode.MCP_MISCONFIGURED, server, str(problem)))
        except MisconfiguredError as problem:
            findings.append(_finding(ServerCode.MCP_MISCONFIGURED, server, str(problem)))
    if findings:
        raise StartupError(ExitCode.CONFIGURATION, *findings)
    return endpoints


async def _close(connections: Sequence[McpConnection]) -> None:
    await asyncio.gather(*(connection.close() for connection in connections))


async def _discover_tools(connection: McpConnection, redact: Redactor) -> McpServerTools | Finding:
    server = connection.server
    try:
        instructions, served = await _start(connection)
    except UnavailableError as reason:
        fix = f". To give it a token, {token_fix(server.name)}" * connection.credential_refused
        return _finding(ServerCode.MCP_UNAVAILABLE, server, f"is unavailable: {reason}{fix}")
    listed = {server.tool_prefix + tool.name: tool for tool in served}
    aliases = tool_aliases(server.name, listed)
    available = [_tool(connection, tool, aliases.get(name)) for name, tool in listed.items()]
    allowed = available if server.allowed_tools is None else _allowed(server, available)
    if isinstance(allowed, Finding):
        return allowed
    for tool in (tool for tool in allowed if tool.alias):
        message = 'MCP server "%s": the tool %.200r is offered as %s'
        log.info(message, server.name, redact(tool.spec.name), tool.alias)
    return McpServerTools(allowed, _instructions(server, redact(instructions).strip()))


async def _start(connection: McpConnection) -> tuple[str, list[types.Tool]]:
    """A server's instructions and tools. An optional one has a single time-out for all steps."""
    seconds = connection.server.connect_seconds
    try:
        async with asyncio.timeout(seconds if connection.server.optional else None):
            return await connection.start(), await connection.tools()
    except TimeoutError:
        raise UnavailableError(f"it did not answer within {seconds:g} s") from None


def _allowed(server: McpServer, available: Sequence[Tool]) -> list[Tool] | Finding:
    """The tools that a server's allow-list names, by their own names or their aliases."""
    prefix, wanted = server.tool_prefix, dict.fromkeys(server.allowed_tools or ())
    by_name = {tool.offered_name.removeprefix(prefix): tool for tool in available}
    by_name |= {tool.spec.name.removeprefix(prefix): tool for tool in available}
    missing = [name for name in wanted if name not in by_name]
    if missing and server.allowed_tools_must_exist:
        has = ", ".join(
            tool.offered_name.removeprefix(prefix) for tool in available[:MAX_NAMES_SHOWN]
        )
        problem = f"has no tool {', '.join(missing)}; it has: {has or 'none'}"
        if meant := Suggester().closest(missing[0], by_name):
            problem += f"; {did_you_mean(meant)}"
        return _finding(ServerCode.MCP_TOOL_MISSING, server, problem)
    found = [by_name[name] for name in wanted if name in by_name]
    return list({tool.spec.name: tool for tool in found}.values())


def _instructions(server: McpServer, text: str) -> str:
    if not text:
        return ""
    if len(text) > MAX_INSTRUCTION_CHARACTERS:
        text = f"{text[:MAX_INSTRUCTION_CHARACTERS]}\n[the rest is cut]"
    names = f", whose names start with {server.tool_prefix}" if server.tool_prefix else ""
    return f'The MCP server "{server.name}" gives these instructions for its tools{names}:\n{text}'


def _tool(connection: McpConnection, tool: types.Tool, alias: str | None) -> Tool:
    server = connection.server
    spec = ToolSpec(
        name=server.tool_prefix + tool.name,
        description=tool.description or "",
        parameters=tool.input_schema,
    )

    async def run(arguments: Json, _: CallContext) -> ToolResult:
        return await connection.call(tool.name, arguments)

    return Tool(spec, run, (server.path, server.line), alias)


def _finding(code: ServerCode, server: McpServer, problem: str) -> Finding:
    return error(code, server.path, server.line, f'MCP server "{server.name}" {problem}')


def _skip(finding: Finding) -> None:
    log.warning("%s: warning: %s; it is optional, so it is skipped", finding.place, finding.message)
