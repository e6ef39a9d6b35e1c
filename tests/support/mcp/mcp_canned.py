"""Run mcp_canned_peer.py over each transport."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager

from starlette.applications import Starlette
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from agentfolder.folder.definition import HttpTransport, StdioTransport
from agentfolder.folder.requirements import Permission
from tests.support.mcp import mcp_canned_peer
from tests.support.mcp.mcp_servers import server
from tests.support.server.loopback_peers import serving
from tests.support.server.toolboxes import template, toolbox

TRANSPORTS = ("stdio", "http", "sse")


def tool(name, **fields):
    return {"name": name, "inputSchema": {"type": "object"}} | fields


def canned_program(**settings):
    arguments = ("-I", mcp_canned_peer.__file__, json.dumps(settings))
    return StdioTransport(template(sys.executable), tuple(map(template, arguments)))


@asynccontextmanager
async def canned_server(kind, *, intercept=lambda message: None, **settings):
    """Yields its transport. Over HTTP, a response from `intercept` is sent for a message."""
    if kind == "stdio":
        yield canned_program(**settings)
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
            reply = json.dumps(mcp_canned_peer.reply(message, **settings))
            return Response(reply, media_type="application/json")
        if "id" in message:
            events.put_nowait(mcp_canned_peer.reply(message, **settings))
        return Response(status_code=202)

    app = Starlette(routes=[Route("/sse", listen), Route(f"/{kind}", post, methods=["POST"])])
    async with serving(app, lifespan="off") as port:
        yield HttpTransport(template(f"http://127.0.0.1:{port}/{kind}"), legacy_sse=kind == "sse")


@asynccontextmanager
async def canned_toolbox(root, kind="stdio", **settings):
    """The tools of one canned server, called `peer`."""
    async with (
        canned_server(kind, **settings) as transport,
        toolbox(root, granted=[Permission.MCP_STDIO], mcp_servers=[server(transport)]) as tools,
    ):
        yield tools
