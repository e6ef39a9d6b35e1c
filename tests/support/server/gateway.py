"""A reverse proxy before an agent, which adds a path prefix and can fail as a network does."""

import asyncio
from contextlib import asynccontextmanager, suppress

import aiohttp
from aiohttp import web

PREFIX = "/team/agent/"
_OF_ONE_HOP = {"connection", "content-length", "host", "transfer-encoding"}


def _passed_on(headers):
    return {name: value for name, value in headers.items() if name.lower() not in _OF_ONE_HOP}


class Gateway:
    """Nothing passes while `awake` is clear, and then all of it does, as with a frozen server.

    `admit` may answer a request itself, or change its headers.
    """

    def __init__(self, upstream, session):
        self.upstream, self._session = upstream, session
        self.awake = asyncio.Event()
        self.awake.set()
        self.held = []
        self.admit = None

    async def handle(self, request):
        headers, body = _passed_on(request.headers), await request.read()
        if self.admit and (own := await self.admit(request, headers)) is not None:
            return own
        if not self.awake.is_set():
            self.held.append(request.path)
            await self.awake.wait()
        url = self.upstream + request.path_qs.removeprefix(PREFIX)
        try:
            upstream = await self._session.request(
                request.method, url, headers=headers, data=body or None, allow_redirects=False
            )
        except aiohttp.ClientError:
            return web.Response(status=502, text="Bad Gateway")
        response = web.StreamResponse(status=upstream.status, headers=_passed_on(upstream.headers))
        with suppress(aiohttp.ClientError, ConnectionError):
            async with upstream:
                await response.prepare(request)
                async for chunk in upstream.content.iter_any():
                    await self.awake.wait()
                    await response.write(chunk)
        return response


@asynccontextmanager
async def gateway_to(upstream, host="127.0.0.1"):
    """Its `url` takes the place of the agent's. `host` must stand for loopback."""
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True)) as session:
        gateway = Gateway(upstream, session)
        runner = web.ServerRunner(web.Server(gateway.handle), shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        gateway.url = f"http://{host}:{runner.addresses[0][1]}{PREFIX}"
        try:
            yield gateway
        finally:
            await runner.cleanup()
