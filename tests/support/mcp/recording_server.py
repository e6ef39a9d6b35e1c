"""An MCP server in this process, which records each call and can delay one."""

import asyncio
import socket
from contextlib import asynccontextmanager

from mcp.server import MCPServer

from agentfolder.server.web.listener import local_url, serving


class RecordingServer:
    """A server with one tool, `ledger__note`, which records its text in `notes`.

    A text that starts with "slow" waits for `released`. The names are those in release_0_1_0.sql.
    """

    def __init__(self, url):
        self.notes = []
        self.released = asyncio.Event()
        self.mcp_json = {"mcpServers": {"ledger": {"type": "http", "url": f"{url}mcp"}}}

    async def note(self, text: str):
        self.notes.append(text)
        if text.startswith("slow"):
            await self.released.wait()
        return f"noted {text}"


def note(text):
    """The scripted model's directive to call the tool."""
    return f'/call ledger__note {{"text": "{text}"}}'


@asynccontextmanager
async def recording_server():
    with socket.create_server(("127.0.0.1", 0)) as port:
        recorder = RecordingServer(local_url(port))
        server = MCPServer("ledger", log_level="CRITICAL")
        server.add_tool(recorder.note, structured_output=False)
        app = server.streamable_http_app()
        async with app.router.lifespan_context(app), serving(app, port):
            try:
                yield recorder
            finally:
                recorder.released.set()
