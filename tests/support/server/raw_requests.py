"""Requests over a bare connection, which a test can send in parts, and need not read."""

import asyncio
import json
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from tests.support.server.agent_servers import TOKEN


def head(path, length, token=TOKEN, method="POST", **headers):
    fields = {
        "Host": "agent.test",
        "Authorization": f"Bearer {token}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "Content-Length": length,
    } | {name.replace("_", "-"): value for name, value in headers.items()}
    lines = [f"{method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
    return "\r\n".join([*lines, "", ""]).encode()


def post(path, body, **headers):
    data = json.dumps(body).encode()
    return head(path, len(data), **headers) + data


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


@asynccontextmanager
async def connections(agent):
    """A function that sends bytes on a new connection, and gives its reader and writer."""
    address, writers = urlsplit(agent.url), []

    async def connect(data=b""):
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        writers.append(writer)
        writer.write(data)
        return reader, writer

    try:
        yield connect
    finally:
        for writer in writers:
            writer.transport.abort()
