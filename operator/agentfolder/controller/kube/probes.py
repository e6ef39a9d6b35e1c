"""The HTTP server for `/healthz`, `/readyz` and `/metrics`."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from agentfolder.controller.kube.connection import CannotStartError


@asynccontextmanager
async def serving_probes(
    address: tuple[str, int], is_ready: Callable[[], bool]
) -> AsyncIterator[None]:
    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok")

    async def readyz(_: web.Request) -> web.Response:
        return web.Response(text="ok") if is_ready() else web.Response(status=503, text="listing")

    application = web.Application()
    application.router.add_get("/healthz", healthz)
    application.router.add_get("/readyz", readyz)
    application.router.add_get("/metrics", make_aiohttp_handler())
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, address[0] or None, address[1]).start()
    except OSError as cause:
        raise CannotStartError(f"cannot listen on port {address[1]}: {cause.strerror}") from None
    try:
        yield
    finally:
        await runner.cleanup()
