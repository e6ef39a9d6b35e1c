"""An MCP server in this process, which notes each call and can hold one up."""

import asyncio
import socket
from contextlib import asynccontextmanager

from mcp.server import MCPServer

from agentfolder.server.web.listener import local_url, serving


class Ledger:
    """Its tool is `ledger__note`. A text that starts with "slow" waits for `released`."""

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
async def open_ledger():
    with socket.create_server(("127.0.0.1", 0)) as port:
        ledger = Ledger(local_url(port))
        server = MCPServer("ledger", log_level="CRITICAL")
        server.add_tool(ledger.note, structured_output=False)
        app = server.streamable_http_app()
        async with app.router.lifespan_context(app), serving(app, port):
            try:
                yield ledger
            finally:
                ledger.released.set()
