"""The one part of a kubelet that `chat` needs: port forwarding over a WebSocket."""

import asyncio
import ssl
from contextlib import asynccontextmanager

from aiohttp import web

NODE = "forwarding"


@asynccontextmanager
async def forwarding_kubelet(control_plane, target_port):
    """A Node whose pods all lead to a loopback port. Yields each (pod, port) that is asked for.

    As a kubelet does, it tells of a port that refuses on the error channel.
    """
    asked = []

    async def forward(request):
        port = int(request.query["port"])
        asked.append((request.match_info["pod"], port))
        socket = web.WebSocketResponse(protocols=["v4.channel.k8s.io"])
        await socket.prepare(request)
        for channel in (b"\0", b"\1"):  # Data and errors: each opens with the port's number.
            await socket.send_bytes(channel + port.to_bytes(2, "little"))
        try:
            connection = await asyncio.open_connection("127.0.0.1", target_port)
        except ConnectionRefusedError:
            await socket.receive()
            await socket.send_bytes(b"\1connection refused in the pod")
        else:
            await _relay(socket, *connection)
        return socket

    application = web.Application()
    application.router.add_get("/portForward/{namespace}/{pod}", forward)
    runner = web.AppRunner(application)
    await runner.setup()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(control_plane.directory / "tls.crt", control_plane.directory / "tls.key")
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
    status = {
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": runner.addresses[0][1]}},
    }
    node = {"metadata": {"name": NODE}, "status": status}
    control_plane.http.post("/api/v1/nodes", json=node).raise_for_status()
    try:
        yield asked
    finally:
        control_plane.http.delete(f"/api/v1/nodes/{NODE}")
        await runner.cleanup()


async def _relay(socket, reader, writer):
    async def replies():
        while data := await reader.read(65536):
            await socket.send_bytes(b"\0" + data)
        await socket.close()

    replying = asyncio.create_task(replies())
    async for message in socket:
        writer.write(message.data[1:])
    writer.close()
    replying.cancel()
