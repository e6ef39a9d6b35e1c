"""One session with an MCP server, from its handshake until either side ends it."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from mcp import Client, types
from mcp.client import Transport
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._per_request_error import PerRequestError
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from agentfolder import __version__
from agentfolder.folder.definition import McpServer
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.outbound_http import causes
from agentfolder.server.tools.base import MAX_MESSAGE_BYTES
from agentfolder.server.tools.http_client import (
    CREDENTIAL_REFUSED,
    http_client,
    network_reason,
    status_reason,
)
from agentfolder.server.tools.mcp.endpoints import HttpEndpoint, StdioEndpoint
from agentfolder.server.tools.mcp.responses import ResponseSanitizer, replace_lone_surrogates
from agentfolder.server.tools.mcp.stdio import (
    NOT_JSON_RPC,
    Incoming,
    ProcessStartError,
    stdio_transport,
)

log = logging.getLogger(__name__)

CLOSE_SECONDS = 3
MAX_PAGES = 100
UNFOLLOWED_REDIRECTS = (301, 302, 303)
"""They would turn a POST into a GET. A proxy sends one when it wants a new sign-in."""
# The SDK makes these up for a request that got no valid answer, and gives them no type.
_SDK_ERRORS = ("Failed to parse", "Unexpected content type", "HTTP request failed")


class UnavailableError(Exception):
    """A server that cannot be used. Its message is a clause that is safe to show."""


class StatusError(PerRequestError):
    """An HTTP status that fails one request. Both HTTP transports pass it to the caller at once."""

    def __init__(self, status: int) -> None:
        super().__init__(status_reason(status))
        self.status = status


def may_be_broken(error: Exception) -> bool:
    """Whether a request's failure may mean that its whole session is broken."""
    if isinstance(error, StatusError):
        return error.status not in CREDENTIAL_REFUSED
    return isinstance(error, ConnectionClosedError)


class Session:
    """A session with an MCP server.

    It lives in a task of its own, because the SDK cancels the task that holds a failed session.
    """

    def __init__(
        self,
        server: McpServer,
        endpoint: StdioEndpoint | HttpEndpoint,
        execution: ExecutionEnvironment,
        *,
        probe: bool = True,
    ) -> None:
        """With `probe`, the newest protocol is tried before the older `initialize`."""
        self._probe = probe
        self._server = server
        self._endpoint = endpoint
        self._execution = execution
        self._client: Client | None = None
        self._handshake_over = asyncio.Event()
        self._ended = asyncio.Event()
        self._failure: Exception | None = None
        self._last_status = 200
        self.credential_refused = False
        self._scope = anyio.CancelScope()
        self._task = asyncio.create_task(self._run())

    @property
    def ended(self) -> bool:
        return self._ended.is_set()

    @property
    def process_failed_handshake(self) -> bool:
        """Whether a program started, and then ended or answered with an error."""
        if not isinstance(self._endpoint, StdioEndpoint) or self._client or not self._failure:
            return False
        return not any(isinstance(cause, ProcessStartError) for cause in causes(self._failure))

    async def client(self) -> Client:
        await self._handshake_over.wait()
        if self._client is None:
            raise UnavailableError(await self.explain(self._failure or TimeoutError()))
        return self._client

    def end(self) -> None:
        self._ended.set()
        # Only a session that is still shaking hands, or hangs in closing, meets this deadline.
        grace = CLOSE_SECONDS if self._client else 0
        self._scope.deadline = min(self._scope.deadline, anyio.current_time() + grace)

    async def close(self) -> None:
        self.end()
        await asyncio.shield(self._task)

    def is_reply(self, error: Exception) -> bool:
        """Whether a request failed as a server that works has answered it with an error."""
        if type(error) is not MCPError or error.__cause__ or self.ended:
            return False
        is_down = self._last_status >= 500 or self._last_status in (404, 429)
        is_from_server = not error.message.startswith(_SDK_ERRORS)
        return error.code == types.INVALID_PARAMS or (is_from_server and not is_down)

    async def explain(self, error: Exception) -> str:
        """Why a request failed, as a clause."""
        if self.ended:
            await self.close()  # The transport gives its reason as it closes.
            error = self._failure or error
        if reason := network_reason(error):
            return reason
        return next(filter(None, map(self._reason, causes(error))), "its answer is not valid MCP")

    def _reason(self, error: BaseException) -> str | None:
        match error:
            case ProcessStartError() | StatusError() | UnavailableError():
                return str(error)
            case TimeoutError():
                return f"it did not answer within {self._server.connect_seconds:g} s"
            case ConnectionClosedError() if isinstance(self._endpoint, StdioEndpoint):
                return "its process ended; the agent's log has what it printed"
            case ConnectionClosedError():
                return "the connection was lost"
            case MCPError() if self._client is None and self._last_status >= 300:
                return status_reason(self._last_status)
            case MCPError() if error.message.startswith("Failed to parse"):
                return NOT_JSON_RPC  # The SDK quotes a piece of it, which may be half a secret.
            case MCPError():
                return self._execution.redact(error.message)[:1000]
        return None

    async def _run(self) -> None:
        identity = types.Implementation(name="agentfolder", version=__version__)
        self._scope.deadline = min(
            self._scope.deadline, anyio.current_time() + self._server.connect_seconds
        )
        try:
            with self._scope:
                async with Client(
                    self._watched_transport(),
                    mode="auto" if self._probe and not self._is_legacy_sse() else "legacy",
                    middleware=[ResponseSanitizer(self._server.name, self._execution.redact)],
                    client_info=identity,
                    cache=None,
                    # Results go to a model as text, so their schemas need not be applied.
                    validate_tool_results=False,
                ) as self._client:
                    self._scope.deadline = float("inf")
                    self._handshake_over.set()
                    await self._ended.wait()
        except Exception as error:
            self._failure = error
        finally:
            self._ended.set()
            self._handshake_over.set()

    def _is_legacy_sse(self) -> bool:
        return isinstance(self._endpoint, HttpEndpoint) and self._endpoint.legacy_sse

    @asynccontextmanager
    async def _watched_transport(self) -> AsyncIterator[Any]:
        """The transport, watched for an end between calls, when a new session is safe to start."""
        deliver, relayed = anyio.create_memory_object_stream[Incoming]()

        async def relay() -> None:
            with deliver, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                try:
                    async for message in incoming:
                        await deliver.send(message)
                    if self._client and not self.ended:
                        log.warning('MCP server "%s" ended its session', self._server.name)
                finally:
                    self._ended.set()

        async with AsyncExitStack() as stack:
            incoming, outgoing = await stack.enter_async_context(self._transport(stack))
            relaying = await stack.enter_async_context(anyio.create_task_group())
            stack.callback(relaying.cancel_scope.cancel)
            relaying.start_soon(relay)
            yield relayed, outgoing

    def _transport(self, stack: AsyncExitStack) -> Transport:
        endpoint = self._endpoint
        if isinstance(endpoint, StdioEndpoint):
            return stdio_transport(endpoint, self._log_line)
        http = http_client(self._execution, endpoint.headers)
        http.event_hooks["response"] += [replace_lone_surrogates, self._check_status]
        stack.push_async_callback(http.aclose)
        if endpoint.legacy_sse:
            return sse_client(
                endpoint.url,
                httpx_client_factory=lambda headers=None, timeout=None, auth=None: http,
                max_sse_event_size=MAX_MESSAGE_BYTES,
            )
        return streamable_http_client(
            endpoint.url,
            http_client=http,
            max_sse_event_size=MAX_MESSAGE_BYTES,
            keep_open_on_network_error=True,
        )

    async def _check_status(self, response: httpx2.Response) -> None:
        if response.status_code == 400 and "Mcp-Session-Id" in response.request.headers:
            # Many servers answer so for a session that they lost, where the protocol says 404.
            response.status_code = 404
        is_post = response.request.method == "POST"
        if is_post or self._is_legacy_sse():
            self.credential_refused = response.status_code in CREDENTIAL_REFUSED
        if not is_post:
            return
        self._last_status = status = response.status_code
        # On the older transport the SDK would wait for an answer that cannot come. On the newer,
        # it would hide the status; but a refused probe has to reach it, so that it falls back.
        failed = response.is_error or status in UNFOLLOWED_REDIRECTS
        if failed and (self._is_legacy_sse() or (self._client and await _is_refusal(response))):
            raise StatusError(status)

    def _log_line(self, line: str) -> None:
        log.info('MCP server "%s": %s', self._server.name, self._execution.redact(line))


async def _is_refusal(response: httpx2.Response) -> bool:
    """Whether the status says more than the body, which may also quote a refused credential."""
    if response.status_code in CREDENTIAL_REFUSED:
        return True
    return response.status_code != 404 and b'"jsonrpc"' not in await response.aread()


async def list_tools(client: Client) -> list[types.Tool]:
    if client.server_capabilities.tools is None:
        return []
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            return tools
    raise UnavailableError(f"its list of tools has more than {MAX_PAGES} pages")
