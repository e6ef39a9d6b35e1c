"""MCP over a child's standard streams.

The SDK's own transport holds a line of any length in memory, adds variables to the child's
environment and lets it write past our log.
"""

import asyncio
import os
import re
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream, Process
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.shared.message import SessionMessage

from agentfolder.server.tools.base import MAX_MESSAGE_BYTES, TOO_LARGE
from agentfolder.server.tools.mcp.endpoints import StdioEndpoint
from agentfolder.server.tools.mcp.responses import without_lone_surrogates

Incoming = SessionMessage | Exception
Streams = tuple[MemoryObjectReceiveStream[Incoming], MemoryObjectSendStream[SessionMessage]]

EXIT_SECONDS = 2
MAX_LOG_BYTES = 4096
NOT_JSON_RPC = "its answer is not valid JSON-RPC"
_EDGE_BYTES = 200
# Serialisers put a response's id before its result or after it.
_VERSION = rb'"jsonrpc"\s*:\s*"2\.0"'
_ID_AT_AN_EDGE = re.compile(
    rb'^\s*\{\s*(?:%b\s*,\s*)?"id"\s*:\s*(\d+)|"id"\s*:\s*(\d+)\s*(?:,\s*%b\s*)?\}\s*$'
    % (_VERSION, _VERSION)
)


class ProcessStartError(Exception):
    """A server's command could not be started."""


@asynccontextmanager
async def stdio_transport(
    program: StdioEndpoint, report: Callable[[str], None]
) -> AsyncIterator[Streams]:
    """Starts the server, and yields its streams. `report` gets each line of its standard error."""
    try:
        process = await anyio.open_process(
            program.arguments,
            env=program.environment,
            cwd=program.directory,
            start_new_session=True,
        )
    except OSError as error:
        reason = error.strerror if program.directory.is_dir() else "its cwd is no directory"
        raise ProcessStartError(f"its command cannot be started ({reason})") from None
    assert process.stdin and process.stdout and process.stderr
    deliver, incoming = anyio.create_memory_object_stream[Incoming]()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()
    with deliver, incoming, outgoing, to_send:
        pumps = [
            asyncio.create_task(_read_messages(process.stdout, deliver)),
            asyncio.create_task(_write_messages(to_send, process.stdin)),
            asyncio.create_task(_read_log(process.stderr, report)),
        ]
        try:
            yield incoming, outgoing
        finally:
            with anyio.CancelScope(shield=True):
                await _stop(process)
                for pump in pumps:
                    pump.cancel()
                await asyncio.gather(*pumps, return_exceptions=True)


async def _stop(process: Process) -> None:
    """Closing its input asks a server to exit. Then whatever is left of its group is killed."""
    assert process.stdin
    try:
        with anyio.move_on_after(EXIT_SECONDS), suppress(OSError, anyio.BrokenResourceError):
            await process.stdin.aclose()
            await process.wait()
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    with anyio.move_on_after(EXIT_SECONDS):
        await process.aclose()


async def _lines(stream: ByteReceiveStream, limit: int) -> AsyncIterator[tuple[bytes, bool]]:
    """Each line, and whether it is whole. Of one over the limit only the two ends are kept."""
    line, whole = bytearray(), True
    async for chunk in stream:
        for number, piece in enumerate(chunk.split(b"\n")):
            if number:
                yield bytes(line), whole
                line, whole = bytearray(), True
            line += piece
            if len(line) > limit or not whole:
                del line[_EDGE_BYTES:-_EDGE_BYTES]
                whole = False


async def _read_messages(
    stream: ByteReceiveStream, deliver: MemoryObjectSendStream[Incoming]
) -> None:
    with deliver:
        async for line, whole in _lines(stream, MAX_MESSAGE_BYTES):
            if message := _parse(line) if whole else _error_for(line, TOO_LARGE):
                await deliver.send(SessionMessage(message))


def _parse(line: bytes) -> types.JSONRPCMessage | None:
    try:
        text = without_lone_surrogates(line).decode(errors="replace")
        return types.jsonrpc_message_adapter.validate_json(text, by_name=False)
    except ValueError:
        return _error_for(line, NOT_JSON_RPC)


def _error_for(line: bytes, reason: str) -> types.JSONRPCError | None:
    """Fails the one request that an unusable line answers. Any other line is stray output."""
    found = _ID_AT_AN_EDGE.search(line[:_EDGE_BYTES] + b"..." + line[-_EDGE_BYTES:])
    if not found:
        return None
    error = types.ErrorData(code=types.PARSE_ERROR, message=reason)
    return types.JSONRPCError(jsonrpc="2.0", id=int(found[1] or found[2]), error=error)


async def _write_messages(
    to_send: MemoryObjectReceiveStream[SessionMessage], stream: ByteSendStream
) -> None:
    with to_send:
        async for outgoing in to_send:
            line = outgoing.message.model_dump_json(by_alias=True, exclude_unset=True)
            await stream.send(line.encode() + b"\n")


async def _read_log(stream: ByteReceiveStream, report: Callable[[str], None]) -> None:
    async for line, whole in _lines(stream, MAX_LOG_BYTES):
        # A part of a line could hold a part of a secret, which redaction would miss.
        report(line.decode(errors="replace") if whole else "(a long line is left out)")
