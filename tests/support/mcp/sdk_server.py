"""An MCP server on the official SDK: start sdk_server_main.py, and name it as a folder would."""

import socket
import subprocess
import sys
from pathlib import Path

from agentfolder.folder.definition import HttpTransport, McpServer, StdioTransport
from tests.support.server.toolboxes import template

PROGRAM = str(Path(__file__).with_name("sdk_server_main.py"))
HTTP_DIALECTS = ("stateless", "sessions", "json", "sse")


class HttpSdkServer:
    """The server as a process that speaks HTTP. It keeps its port across restarts."""

    port = 0

    def start(self):
        # Connections wait in the backlog until the server is up.
        with socket.create_server(("127.0.0.1", self.port)) as listener:
            self.port = listener.getsockname()[1]
            command = [sys.executable, "-P", PROGRAM, "--socket", str(listener.fileno())]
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
    """The transport that starts the server as a child process."""
    return StdioTransport(
        template(sys.executable), (template("-P"), template(PROGRAM), *arguments), **fields
    )


def server(transport, name="peer", **fields):
    """An entry of a folder's mcp.json, for any transport."""
    return McpServer(name, "mcp.json", 3, transport, **{"tool_prefix": f"{name}__"} | fields)
