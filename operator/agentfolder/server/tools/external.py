"""The tools that leave the server: those of MCP servers, and remote agents."""

from collections.abc import Sequence
from contextlib import AsyncExitStack

from agentfolder.folder.definition import McpServer, RemoteAgent
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.tools.base import McpServerTools, Tool


class ExternalTools:
    """Gives the tools of MCP servers and remote agents. A subclass for tests gives mocks.

    The two protocol libraries are imported late, as they are slow and many agents need neither.
    """

    async def of_servers(
        self, servers: Sequence[McpServer], execution: ExecutionEnvironment, stack: AsyncExitStack
    ) -> dict[str, McpServerTools]:
        """By the name of each server that is in use. Raises StartupError."""
        if not servers:
            return {}
        from agentfolder.server.tools.mcp.servers import connect

        return await connect(servers, execution, stack)

    def of_agents(
        self, agents: Sequence[RemoteAgent], execution: ExecutionEnvironment
    ) -> list[Tool]:
        if not agents:
            return []
        from agentfolder.server.tools.remote_agents import remote_tool

        return [remote_tool(agent, execution) for agent in agents]


REAL_TOOLS = ExternalTools()
