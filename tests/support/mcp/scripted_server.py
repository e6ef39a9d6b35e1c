"""An MCP server whose answers the test writes: scripted_server_main.py over each transport."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from agentfolder.folder.definition import HttpTransport, StdioTransport
from agentfolder.folder.permissions import Permission
from tests.support.mcp import scripted_server_main
from tests.support.mcp.sdk_server import server
from tests.support.server.loopback import serving
from tests.support.server.toolboxes import template, toolbox

TRANSPORTS = ("stdio", "http", "sse")


def tool(name, **fields):
    return {"name": name, "inputSchema": {"type": "object"}} | fields


def scripted_program(**settings):
    arguments = ("-I", scripted_server_main.__file__, json.dumps(settings))
    return StdioTransport(template(sys.executable), tuple(map(template, arguments)))


@asynccontextmanager
async def scripted_server(kind, *, intercept=lambda message: None, **settings):
    """Yields its transport. Over HTTP, a response from `intercept` is sent for a message."""
    if kind == "stdio":
        yield scripted_program(**settings)
        return
    events = asyncio.Queue()

    async def stream():
        yield "event: endpoint\ndata: /sse\n\n"
        while True:
            yield f"data: {json.dumps(await events.get())}\n\n"

    async def listen(_):
        return StreamingResponse(stream(), media_type="text/event-stream")

    async def post(request):
        message = await request.json()
        if response := intercept(message):
            return response
        if "id" in message and kind == "http":
            reply = json.dumps(scripted_server_main.reply(message, **settings))
            return Response(reply, media_type="application/json")
        if "id" in message:
            events.put_nowait(scripted_server_main.reply(message, **settings))
        return Response(status_code=202)

    app = Starlette(routes=[Route("/sse", listen), Route(f"/{kind}", post, methods=["POST"])])
    async with serving(app, lifespan="off") as port:
        yield HttpTransport(template(f"http://127.0.0.1:{port}/{kind}"), legacy_sse=kind == "sse")


@asynccontextmanager
async def scripted_toolbox(root, kind="stdio", **settings):
    """The tools of one scripted server, whose name is "peer"."""
    async with (
        scripted_server(kind, **settings) as transport,
        toolbox(root, granted=[Permission.MCP_STDIO], mcp_servers=[server(transport)]) as tools,
    ):
        yield tools
