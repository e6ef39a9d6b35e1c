"""Open a port, and serve an application on it."""

import asyncio
import ipaddress
import resource
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import NamedTuple, cast

import uvicorn
from starlette.types import ASGIApp

from agentfolder.folder.findings import error
from agentfolder.server.codes import ExitCode, ServerCode, StartupError
from agentfolder.server.web.connections import BoundedConnection

GRACE_SECONDS = 10
# Time after the grace period to send the last responses. Then connections are cut.
FLUSH_SECONDS = 2
# Longer than proxies keep an idle connection, so that they close it first.
KEEP_ALIVE_SECONDS = 75
# Enough for all the connections that are let in. Some container runtimes start with 1,024.
OPEN_FILES = 8192


class ListenAddress(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def listen(address: ListenAddress, variable: str) -> socket.socket:
    try:
        sock = _bind(address)
    except OSError as problem:
        reason = str(problem.strerror).partition(" (")[0]
        message = f"cannot listen on {address} ({reason}); free it, or change {variable}"
        finding = error(ServerCode.ADDRESS_UNAVAILABLE, variable, None, message)
        raise StartupError(ExitCode.OS_ERROR, finding) from problem
    # Connections inherit it. asyncio sets it only on sockets that it made itself.
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return sock


def _bind(address: ListenAddress) -> socket.socket:
    """Bind a socket. 0.0.0.0 and [::] both mean every address, so it works in any cluster."""
    if not ipaddress.ip_address(address.host).is_unspecified:
        family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
        return socket.create_server(address, family=family)
    if socket.has_dualstack_ipv6():
        return socket.create_server(("", address.port), family=socket.AF_INET6, dualstack_ipv6=True)
    return socket.create_server(("", address.port))


def address_of(sock: socket.socket) -> ListenAddress:
    return ListenAddress(*sock.getsockname()[:2])


def local_url(sock: socket.socket) -> str:
    address = address_of(sock)
    if ipaddress.ip_address(address.host).is_unspecified:
        address = address._replace(host="localhost")
    return f"http://{address}/"


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals to the process, which has more to stop than this server."""
        yield


def _allow_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:  # A negative limit is none.
        wanted = OPEN_FILES if hard < 0 else min(hard, OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


@asynccontextmanager
async def serving(app: ASGIApp, sock: socket.socket) -> AsyncIterator[None]:
    """Serve until the block ends. Open connections then get a grace period."""
    _allow_open_files()
    config = uvicorn.Config(
        app,
        interface="asgi3",
        http=cast(type[asyncio.Protocol], partial(BoundedConnection, idle={})),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS + FLUSH_SECONDS,
    )
    server = _Server(config)
    async with asyncio.TaskGroup() as group:
        group.create_task(server.serve([sock]))
        yield
        server.should_exit = True
