"""Lets the pods of the demo's node, which has no link to the outside, call the user's model.

    MODEL_BASE_URL=... python model_relay.py /proc/PID/ns/net HOST:PORT

It listens in that network namespace and sends each request on to the host of MODEL_BASE_URL.
"""

import ctypes
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import aiohttp
from aiohttp import web

CLONE_NEWNET = 0x40000000
PASSED_ON = (
    "Authorization",
    "Content-Type",
    "X-Api-Key",
    "Api-Key",
    "Anthropic-Version",
    "Anthropic-Beta",
)


def listen_in(namespace: str, address: str) -> socket.socket:
    """Moves the calling thread to the namespace for good."""
    with open(namespace) as handle:
        if ctypes.CDLL(None, use_errno=True).setns(handle.fileno(), CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), f"cannot enter {namespace}")
    host, _, port = address.rpartition(":")
    return socket.create_server((host, int(port)))


async def relay(request: web.Request) -> web.StreamResponse:
    base = urlsplit(os.environ["MODEL_BASE_URL"])
    url = f"{base.scheme}://{base.netloc}{request.raw_path}"
    headers = {name: request.headers[name] for name in PASSED_ON if name in request.headers}
    response = web.StreamResponse()
    try:
        async with (
            aiohttp.ClientSession(trust_env=True) as session,
            session.request(
                request.method, url, headers=headers, data=await request.read() or None
            ) as answer,
        ):
            response.set_status(answer.status)
            response.content_type = answer.content_type
            await response.prepare(request)
            async for chunk in answer.content.iter_any():
                await response.write(chunk)
    except (aiohttp.ClientError, TimeoutError) as error:
        print(f"the model did not answer: {type(error).__name__}", flush=True)
        # The caller should see an unreachable model, not an answer of ours.
        if request.transport:
            request.transport.abort()
    return response


def main() -> None:
    with ThreadPoolExecutor(1) as thread:
        listener = thread.submit(listen_in, *sys.argv[1:]).result()
    print("listening", flush=True)
    app = web.Application(client_max_size=32 << 20)
    app.router.add_route("*", "/{path:.*}", relay)
    web.run_app(app, sock=listener, print=None, shutdown_timeout=1)


if __name__ == "__main__":
    main()
