"""The MCP project's own servers, as hack/mcp_servers.sh installs them."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from agentfolder.folder.definition import HttpTransport, StdioTransport
from tests.support.server.toolboxes import template

_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
_HOME = _CACHE / "agentfolder/mcp-servers"
_HTTP_MODES = {"http": ("streamableHttp", "mcp"), "sse": ("sse", "sse")}
# The server has no setting for its address, and would listen on every interface.
_ON_LOOPBACK = """data:text/javascript,
import net from "node:net";
const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function (_, done) {
  return listen.call(this, { fd: Number(process.env.LISTENER) }, done);
};"""


def installed(name):
    if not (_HOME / name / "installed").exists():
        pytest.skip(f"{_HOME / name} is not installed; `make test-unit` installs it")
    return _HOME / name


def time_server():
    program = installed("time") / "bin/mcp-server-time"
    return StdioTransport(template(str(program)), (template("--local-timezone=UTC"),))


@contextmanager
def everything_server(kind):
    """Yields its transport."""
    script = str(installed("everything") / "node_modules/.bin/mcp-server-everything")
    node = shutil.which("node") or pytest.skip("node is not on PATH; `make test-unit` installs it")
    if kind == "stdio":
        yield StdioTransport(template(node), (template(script), template("stdio")))
        return
    mode, path = _HTTP_MODES[kind]
    # Connections wait in the backlog until the server is up.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = template(f"http://127.0.0.1:{listener.getsockname()[1]}/{path}")
        process = subprocess.Popen(
            [node, "--import", _ON_LOOPBACK, script, mode],
            env={"LISTENER": str(listener.fileno())},
            pass_fds=[listener.fileno()],
        )
    try:
        yield HttpTransport(url, legacy_sse=kind == "sse")
    finally:
        process.kill()
        process.wait()
