"""Servers on loopback, in the test's own event loop: an ASGI app, a proxy and a closed port."""

import asyncio
import socket
from contextlib import asynccontextmanager, contextmanager

import uvicorn


@contextmanager
def closed_port():
    """A port that is ours, and refuses connections."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self):
        yield


@asynccontextmanager
async def serving(app, **settings):
    """Serves an ASGI app, and yields its port."""
    server = _Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1, **settings))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            await running


async def pipe(reader, writer):
    while chunk := await reader.read(65536):
        writer.write(chunk)
    writer.close()


@asynccontextmanager
async def proxy_to(port, monkeypatch):
    """Sets HTTP_PROXY to a proxy that takes every host for our `port`. Yields its request lines."""
    seen = []

    async def relay(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        line, _, headers = head.partition(b"\r\n")
        seen.append(line.decode())
        method, url, version = line.split()
        answers, upstream = await asyncio.open_connection("127.0.0.1", port)
        path = url.split(b"/", 3)[3]
        headers = headers.replace(b"keep-alive", b"close")
        upstream.write(b"%b /%b %b\r\n%b" % (method, path, version, headers))
        await asyncio.gather(pipe(reader, upstream), pipe(answers, writer))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        yield seen
