"""An MCP server whose `web_search` and `fetch` know a few made-up pages, and no network.

    python demo_mcp_server.py [--listen HOST:PORT]   streamable HTTP at /mcp, and /healthz
    python demo_mcp_server.py --stdio

With MCP_TOKEN set, /mcp requires it as a bearer token.
"""

import argparse
import hmac
import os
import re
from typing import NamedTuple

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send


class Page(NamedTuple):
    title: str
    text: str


PAGES = {
    "https://docs.example.com/operators": Page(
        "Kubernetes operators",
        "An operator watches a custom resource and changes the cluster until it matches the spec.",
    ),
    "https://docs.example.com/configmaps": Page(
        "ConfigMaps",
        "A Kubernetes ConfigMap holds up to 1 MiB of data, which a pod can mount as files.",
    ),
    "https://docs.example.com/mcp": Page(
        "Model Context Protocol",
        "An MCP server offers tools to an agent, over HTTP or over its standard streams.",
    ),
    "https://docs.example.com/tea": Page(
        "Brewing green tea", "Steep green tea for two minutes in water at 80 degrees Celsius."
    ),
}

server = MCPServer("demo-search", log_level="WARNING")


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}", text.lower()))


@server.tool()
def web_search(query: str) -> str:
    """Search the web. Returns the title, link and a passage of each page, best first."""
    scores = {url: len(words(query) & words(" ".join(page))) for url, page in PAGES.items()}
    hits = sorted((url for url in PAGES if scores[url]), key=lambda url: -scores[url])
    results = [f"{PAGES[url].title}\n{url}\n{PAGES[url].text}" for url in hits]
    return "\n\n".join(results) or "No results."


@server.tool()
def fetch(url: str) -> str:
    """Read a page that web_search found."""
    if url not in PAGES:
        raise ToolError("No such page.")
    return "\n\n".join(PAGES[url])


def guarded(app: ASGIApp, token: str) -> ASGIApp:
    def admitted(scope: Scope) -> bool:
        given = Headers(scope=scope).get("Authorization", "")
        return not token or hmac.compare_digest(given.encode(), f"Bearer {token}".encode())

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        target = app
        if scope["type"] == "http" and scope["path"] == "/healthz":
            target = PlainTextResponse("ok")
        elif scope["type"] == "http" and not admitted(scope):
            target = PlainTextResponse("unauthorized", 401, {"WWW-Authenticate": "Bearer"})
        await target(scope, receive, send)

    return serve


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--listen", default="127.0.0.1:8000", metavar="HOST:PORT")
    parser.add_argument("--stdio", action="store_true")
    options = parser.parse_args()
    if options.stdio:
        server.run()
        return
    host, _, port = options.listen.rpartition(":")
    if not host or not port.isdecimal():
        parser.error("--listen takes HOST:PORT, such as 0.0.0.0:8000")
    token = os.environ.get("MCP_TOKEN", "").strip()
    app = guarded(server.streamable_http_app(host=host), token)
    uvicorn.run(app, host=host, port=int(port), timeout_graceful_shutdown=2)


if __name__ == "__main__":
    main()
