"""Calls to one MCP server, across as many sessions as its restarts take."""

import asyncio
import base64
from contextlib import suppress
from functools import partial

from mcp import types
from mcp.shared.exceptions import SessionNotFoundError

from agentfolder.folder.definition import McpServer
from agentfolder.server.conversation import AttachedFile, ToolResult
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.tools.base import ServiceFailedError, ToolError
from agentfolder.server.tools.mcp.endpoints import HttpEndpoint, StdioEndpoint
from agentfolder.server.tools.mcp.session import (
    Session,
    UnavailableError,
    list_tools,
    may_be_broken,
)
from agentfolder.typedefs import Json


class _CallRefusedError(UnavailableError):
    """The server works, and has answered the call with an error."""


class McpConnection:
    """A connection to one MCP server, which starts a new session when the last has ended."""

    def __init__(
        self,
        server: McpServer,
        endpoint: StdioEndpoint | HttpEndpoint,
        execution: ExecutionEnvironment,
    ) -> None:
        self.server = server
        self._new_session = partial(Session, server, endpoint, execution)
        self._session = self._new_session()
        self._needs_health_check = False
        self._renewal_lock = asyncio.Lock()

    @property
    def credential_refused(self) -> bool:
        """Whether the server's last answer was a 401 or 403."""
        return self._session.credential_refused

    async def close(self) -> None:
        await self._session.close()

    async def start(self) -> str:
        """Waits for the handshake, and gives the server's instructions. Raises UnavailableError."""
        try:
            client = await self._session.client()
        except UnavailableError:
            if not self._session.process_failed_handshake:
                raise
            # Some programs exit at any request before `initialize`, such as the SDK's probe.
            self._new_session = partial(self._new_session, probe=False)
            self._session = self._new_session()
            client = await self._session.client()
        return client.instructions or ""

    async def tools(self) -> list[types.Tool]:
        """The server's tools. Raises UnavailableError."""
        session = self._session
        client = await session.client()
        try:
            async with asyncio.timeout(self.server.connect_seconds):
                return await list_tools(client)
        except Exception as error:
            raise UnavailableError(await session.explain(error)) from None

    async def call(self, name: str, arguments: Json) -> ToolResult:
        try:
            try:
                result = await self._call_once(name, arguments)
            except SessionNotFoundError:
                # The one failure that proves the tool did not run, so a second try is safe.
                result = await self._call_once(name, arguments)
        except (UnavailableError, SessionNotFoundError) as error:
            kind = ToolError if isinstance(error, _CallRefusedError) else ServiceFailedError
            raise kind(f'MCP server "{self.server.name}" failed: {error}.') from None
        return _tool_result(result)

    async def _call_once(self, name: str, arguments: Json) -> types.CallToolResult:
        session = await self._usable_session()
        client = await session.client()
        try:
            async with asyncio.timeout(self.server.call_seconds):
                return await client.call_tool(name, arguments)
        except SessionNotFoundError:
            session.end()
            raise
        except TimeoutError:
            self._needs_health_check = True
            seconds = self.server.call_seconds
            raise UnavailableError(f"it did not answer within {seconds:g} s") from None
        except Exception as error:
            self._needs_health_check |= may_be_broken(error)
            kind = _CallRefusedError if session.is_reply(error) else UnavailableError
            raise kind(await session.explain(error)) from None

    async def _usable_session(self) -> Session:
        async with self._renewal_lock:
            if self._needs_health_check and not self._session.ended:
                await self._end_unless_it_answers()
            self._needs_health_check = False
            if self._session.ended:
                await self._session.close()
                self._session = self._new_session()
            return self._session

    async def _end_unless_it_answers(self) -> None:
        """Ends the session if the server does not list its tools in time.

        One slow tool must not cost a server its state, and a hung server must not stay.
        """
        with suppress(UnavailableError, TimeoutError):
            await asyncio.wait_for(self.tools(), self.server.call_seconds)
            return
        self._session.end()


def _tool_result(result: types.CallToolResult) -> ToolResult:
    texts, files = [], []
    for block in result.content:
        match block:
            case types.TextContent(text=text):
                texts.append(text)
            case types.EmbeddedResource(resource=types.BlobResourceContents(uri=name, blob=blob)):
                try:
                    files.append(AttachedFile(name, "", base64.b64decode(blob)))
                except ValueError:
                    texts.append(f'[A file was left out. "{name}" is not valid base64.]')
    return ToolResult(text="\n".join(texts), is_error=result.is_error, attached=tuple(files))
