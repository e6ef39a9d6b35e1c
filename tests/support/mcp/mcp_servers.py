"""Run mcp_peer.py, and describe it as a folder would."""

import socket
import subprocess
import sys
from pathlib import Path

from agentfolder.folder.definition import HttpTransport, McpServer, StdioTransport
from tests.support.server.toolboxes import template

PEER = str(Path(__file__).with_name("mcp_peer.py"))
HTTP_DIALECTS = ("stateless", "sessions", "json", "sse")


class HttpPeer:
    """Keeps its port across restarts."""

    port = 0

    def start(self):
        # Connections wait in the backlog until the server is up.
        with socket.create_server(("127.0.0.1", self.port)) as listener:
            self.port = listener.getsockname()[1]
            command = [sys.executable, "-P", PEER, "--socket", str(listener.fileno())]
            self._process = subprocess.Popen(command, pass_fds=[listener.fileno()])

    def stop(self):
        self._process.kill()
        self._process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def transport(self, dialect="stateless", **fields):
        url = template(f"http://127.0.0.1:{self.port}/{dialect}/mcp")
        return HttpTransport(url, legacy_sse=dialect == "sse", **fields)


def stdio(*arguments, **fields):
    return StdioTransport(
        template(sys.executable), (template("-P"), template(PEER), *arguments), **fields
    )


def server(transport, name="peer", **fields):
    return McpServer(name, "mcp.json", 3, transport, **{"tool_prefix": f"{name}__"} | fields)
