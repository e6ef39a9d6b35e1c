"""The operator's floor: an aiohttp client that sends prepared requests, and nothing else.

    python -m benchmarks.support.bare_client KUBECONFIG REQUESTS

Each line of REQUESTS is a JSON list of requests that go in order. Sixteen lines go at once.
"""

import asyncio
import json
import signal
import ssl
import sys
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp

AT_ONCE = 16
Json = dict[str, Any]


class Request(NamedTuple):
    method: str
    path: str
    body: str | None = None
    media_type: str = "json"


class BareClient:
    def __init__(self, http: aiohttp.ClientSession) -> None:
        self._http = http

    async def send(self, request: Request) -> bytes:
        method, path, body, media_type = request
        headers = {"Content-Type": f"application/{media_type}"}
        async with self._http.request(method, path, data=body, headers=headers) as response:
            answer = await response.read()
        if not response.ok:
            raise RuntimeError(f"{method} {path}: {answer[:500]!r}")
        return answer

    async def send_all(self, sequences: Iterable[Sequence[Request]]) -> None:
        waiting = iter(sequences)

        async def work() -> None:
            for sequence in waiting:
                for request in sequence:
                    await self.send(request)

        await asyncio.gather(*(work() for _ in range(AT_ONCE)))

    async def get(self, path: str) -> Json:
        body: Json = json.loads(await self.send(Request("GET", path)))
        return body

    @asynccontextmanager
    async def watch(self, path: str, **query: str) -> AsyncIterator[AsyncIterator[Json]]:
        """The present state of each object at `path`, and then every later one."""
        query |= {"watch": "true", "resourceVersion": "0"}
        async with self._http.get(path, params=query, raise_for_status=True) as response:
            yield (json.loads(line)["object"] async for line in response.content)


@asynccontextmanager
async def connect(kubeconfig: Path) -> AsyncIterator[BareClient]:
    config = json.loads(kubeconfig.read_text())
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    tls = ssl.create_default_context(cafile=cluster["certificate-authority"])
    async with aiohttp.ClientSession(
        cluster["server"],
        connector=aiohttp.TCPConnector(ssl=tls),
        headers={"Authorization": f"Bearer {user['token']}"},
        timeout=aiohttp.ClientTimeout(sock_read=120),
    ) as http:
        yield BareClient(http)


async def main(kubeconfig: Path, requests: Path) -> None:
    async with connect(kubeconfig) as client:
        with requests.open() as lines:
            await client.send_all(map(json.loads, lines))


if __name__ == "__main__":
    asyncio.run(main(*map(Path, sys.argv[1:])))
    signal.pause()  # Like the operator, it stays to be measured.
