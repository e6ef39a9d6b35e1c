"""Connect to a definition's MCP servers at start, and offer the tools that it allows."""

import asyncio
import logging
import re
from collections.abc import Sequence
from contextlib import AsyncExitStack

from mcp import types

from agentfolder.folder.definition import McpServer
from agentfolder.folder.findings import Finding, error
from agentfolder.server.codes import Code
from agentfolder.server.conversation import Json, ToolResult, ToolSpec
from agentfolder.server.failures import ExitCode, StartupError
from agentfolder.server.surroundings import Surroundings
from agentfolder.server.tools.mcp.connection import Connection
from agentfolder.server.tools.mcp.endpoints import (
    Address,
    MisconfiguredError,
    Program,
    VariableLackingError,
    resolve,
)
from agentfolder.server.tools.mcp.session import UnavailableError
from agentfolder.server.tools.tool import CallContext, Tool

log = logging.getLogger(__name__)

# What model providers accept.
_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
MAX_NAMES_SHOWN = 20


async def connect(
    servers: Sequence[McpServer], surroundings: Surroundings, stack: AsyncExitStack
) -> dict[str, list[Tool]]:
    """The tools of each server that was not skipped, by its name. Raises StartupError."""
    connections = [Connection(s, at, surroundings) for s, at in _endpoints(servers, surroundings)]
    stack.push_async_callback(_close, connections)
    outcomes = await asyncio.gather(*map(_offer, connections))
    tools, findings = {}, []
    for connection, outcome in zip(connections, outcomes, strict=True):
        if not isinstance(outcome, Finding):
            tools[connection.server.name] = outcome
        elif connection.server.optional:
            _skip(outcome)
            await connection.close()
        else:
            findings.append(outcome)
    if findings:
        only_down = all(finding.code == Code.MCP_UNAVAILABLE for finding in findings)
        raise StartupError(ExitCode.UNAVAILABLE if only_down else ExitCode.CONFIGURATION, *findings)
    return tools


def _endpoints(
    servers: Sequence[McpServer], surroundings: Surroundings
) -> list[tuple[McpServer, Program | Address]]:
    """Nothing is started or dialled unless every server's settings pass."""
    endpoints, findings = [], []
    for server in servers:
        try:
            endpoints.append((server, resolve(server, surroundings)))
        except VariableLackingError as problem:
            _skip(_finding(Code.MCP_MISCONFIGURED, server, str(problem)))
        except MisconfiguredError as problem:
            findings.append(_finding(Code.MCP_MISCONFIGURED, server, str(problem)))
    if findings:
        raise StartupError(ExitCode.CONFIGURATION, *findings)
    return endpoints


async def _close(connections: Sequence[Connection]) -> None:
    await asyncio.gather(*(connection.close() for connection in connections))


async def _offer(connection: Connection) -> list[Tool] | Finding:
    server = connection.server
    try:
        live = {tool.name: tool for tool in await connection.tools()}
    except UnavailableError as reason:
        return _finding(Code.MCP_UNAVAILABLE, server, f"is unavailable: {reason}")
    wanted = list(live if server.allowed_tools is None else dict.fromkeys(server.allowed_tools))
    missing = [name for name in wanted if name not in live]
    if missing and server.allowed_tools_must_exist:
        has = ", ".join([name for name in live if _TOOL_NAME.fullmatch(name)][:MAX_NAMES_SHOWN])
        problem = f"has no tool {', '.join(missing)}; it has: {has or 'none'}"
        return _finding(Code.MCP_TOOL_MISSING, server, problem)
    return [
        _tool(connection, live[name]) for name in wanted if name in live and _fits(server, name)
    ]


def _fits(server: McpServer, name: str) -> bool:
    if _TOOL_NAME.fullmatch(server.tool_prefix + name):
        return True
    log.warning('MCP server "%s": no model accepts the name of its tool %.100r', server.name, name)
    return False


def _tool(connection: Connection, tool: types.Tool) -> Tool:
    server = connection.server
    spec = ToolSpec(
        name=server.tool_prefix + tool.name,
        description=tool.description or tool.title or tool.name,
        parameters={"type": "object", "properties": {}} | tool.input_schema,
    )

    async def run(arguments: Json, _: CallContext) -> ToolResult:
        return await connection.call(tool.name, arguments)

    return Tool(spec, run, (server.path, server.line))


def _finding(code: Code, server: McpServer, problem: str) -> Finding:
    return error(code, server.path, server.line, f'MCP server "{server.name}" {problem}')


def _skip(finding: Finding) -> None:
    log.warning("%s: warning: %s; it is optional, so it is skipped", finding.place, finding.message)
