"""The program of sdk_server.py: an MCP server whose tools misbehave on request.

It speaks stdio, or with `--socket DESCRIPTOR` four dialects of HTTP, each at /<dialect>/mcp.
"""

import json
import os
import socket
import sys
from contextlib import AsyncExitStack, asynccontextmanager

import anyio
import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Image
from mcp.server.mcpserver.exceptions import ToolError
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.routing import Mount


def new_server():
    server = MCPServer("peer", log_level="CRITICAL")
    tool = server.tool(structured_output=False)
    released = anyio.Event()

    @tool
    def echo(text: str, times: int = 1):
        """Repeats a text."""
        return text * times

    @tool
    def complain():
        raise ToolError("the shelf is empty")

    @tool
    def picture():
        return ["a cat", Image(data=b"meow", format="png")]

    @tool
    async def wait():
        await released.wait()
        return "released"

    @tool
    def release():
        released.set()

    @tool
    def die():
        os._exit(1)

    @tool
    def process():
        with open("/proc/self/environ") as file:
            variables = dict(item.split("=", 1) for item in file.read().split("\0") if item)
        print("started with", *sys.argv[1:], file=sys.stderr, flush=True)
        return json.dumps({"pid": os.getpid(), "cwd": os.getcwd(), "environment": variables})

    @tool
    def header(name: str, ctx: Context):
        return ctx.request_context.request.headers.get(name, "")

    server.add_tool(echo, name="echo.again")
    return server


def with_sessions(app, lost_status):
    """Behaves as servers did before the protocol lost its handshake."""

    async def serve(scope, receive, send):
        async def relay(message):
            await send(
                message | {"status": lost_status} if message.get("status") == 404 else message
            )

        if Headers(scope=scope).get("mcp-method") == "server/discover":
            await PlainTextResponse("no session", 400)(scope, receive, send)
        else:
            await app(scope, receive, relay)

    return serve


def new_app():
    def streamable(**options):
        apps.append(new_server().streamable_http_app(host="any", **options))
        return apps[-1]

    @asynccontextmanager
    async def lifespan(_):
        async with AsyncExitStack() as stack:
            for app in apps:
                await stack.enter_async_context(app.router.lifespan_context(app))
            yield

    apps = []
    routes = [
        Mount("/stateless", streamable()),
        Mount("/sessions", with_sessions(streamable(), 404)),
        Mount("/json", with_sessions(streamable(json_response=True), 400)),
        Mount("/sse", new_server().sse_app(host="any", sse_path="/mcp")),
    ]
    return Starlette(routes=routes, lifespan=lifespan)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--socket"]:
        config = uvicorn.Config(new_app(), log_level="critical")
        uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[2]))])
    else:
        new_server().run()
