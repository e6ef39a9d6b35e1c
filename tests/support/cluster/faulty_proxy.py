"""A loopback proxy before the API server that loses, refuses and delays on request."""

import asyncio
import json
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import aiohttp
from aiohttp import web

_PASSED_HEADERS = ("Authorization", "Accept", "Content-Type")


class Call(NamedTuple):
    method: str
    path: str
    is_watch: bool

    @property
    def is_lease(self):
        return "/leases" in self.path

    @property
    def is_write(self):
        """Renewing the Lease does not count."""
        return self.method != "GET" and not self.is_lease


@dataclass
class Fault:
    """An injected fault, for the calls that `when` picks."""

    when: Callable[[Call], bool]
    status: int | None = None
    """The answer. With None, none ever comes."""
    goes_through: bool = False
    """Whether the API server gets the call all the same."""
    resets: bool = False
    """Instead of an answer, the connection is reset."""
    once: bool = False
    then: Callable[[], object] = lambda: None
    """Called before the client can learn anything."""
    triggered: threading.Event = field(default_factory=threading.Event)


class FaultyProxy:
    def __init__(self, control_plane, upstream=None):
        self._plane, self._upstream = control_plane, upstream or control_plane.server
        self.fault = None
        self.calls = []
        self._connections = {}
        self._stalled = set()
        self._expiries = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *_):
        self.cut()
        self._run(self._runner.cleanup())
        self._run(self._session.close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def inject(self, when, **how):
        self.fault = Fault(when, **how)
        return self.fault

    def writes(self):
        return [call for call in self.calls if call.is_write]

    def watches(self):
        """How many are open."""
        return len(self._expiries)

    def cut(self):
        """Reset every open connection."""

        async def cut():
            while self._connections:
                self._connections.popitem()[0].abort()
            self._expiries.clear()

        self._run(cut())

    def stall(self, which=lambda call: True):
        """From now on nothing moves on the connections whose last call `which` picks.

        Neither end is told, as when a load balancer forgets them. New connections work.
        """

        async def stall():
            self._stalled |= {each for each, call in self._connections.items() if which(call)}

        self._run(stall())

    def stall_watch(self, *plurals):
        self.stall(lambda call: call.is_watch and call.path.endswith(plurals))

    def expire(self):
        """End every watch with 410 Gone. What a stalled one has missed is never told."""

        async def expire():
            for expiry in self._expiries:
                expiry.set()

        self._run(expire())

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self):
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(self._plane.directory / "tls.crt", self._plane.directory / "tls.key")
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self._plane.tls, limit=0),
            timeout=aiohttp.ClientTimeout(),
        )
        server = web.Server(self._handle, handler_cancellation=True, access_log=None)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=tls).start()
        self.url = f"https://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _handle(self, request):
        connection = request.transport
        call = Call(request.method, request.path, "watch" in request.query)
        self._connections[connection] = call
        try:
            await self._hang_if_stalled(connection)
            self.calls.append(call)
            if (fault := self.fault) and fault.when(call):
                return await self._trigger(fault, request, call)
            if call.is_watch:
                return await self._watch(request)
            response = await self._forward(request)
            await self._hang_if_stalled(connection)
            return response
        except (aiohttp.ClientError, ConnectionError):
            await self._hang_if_stalled(connection)
            connection.abort()
            return web.Response()

    async def _hang_if_stalled(self, connection):
        if connection in self._stalled:
            await asyncio.Future()

    async def _trigger(self, fault, request, call):
        if fault.once:
            self.fault = None
        try:
            if fault.goes_through and not call.is_watch:
                await self._forward(request)
        finally:
            fault.then()
            fault.triggered.set()
        if fault.resets:
            raise ConnectionResetError
        if fault.status is None:
            await asyncio.Future()
        headers = {"Retry-After": "1"} if fault.status == 429 else {}
        return web.json_response(_failure(fault.status), status=fault.status, headers=headers)

    async def _send(self, request):
        headers = {key: request.headers[key] for key in _PASSED_HEADERS if key in request.headers}
        url, body = self._upstream + request.raw_path, await request.read()
        return await self._session.request(request.method, url, headers=headers, data=body or None)

    async def _forward(self, request):
        async with await self._send(request) as answer:
            return await _copy_of(answer)

    async def _watch(self, request):
        async with await self._send(request) as answer:
            if not answer.ok:
                return await _copy_of(answer)
            response = web.StreamResponse(headers={"Content-Type": "application/json"})
            await response.prepare(request)
            self._expiries.add(expiry := asyncio.Event())
            relay = asyncio.create_task(self._relay(answer, response, request.transport))
            expired = asyncio.create_task(expiry.wait())
            try:
                await asyncio.wait([relay, expired], return_when=asyncio.FIRST_COMPLETED)
            finally:
                self._expiries.discard(expiry)
                relay.cancel()
                expired.cancel()
            if expiry.is_set():
                self._stalled.discard(request.transport)
                event = {"type": "ERROR", "object": _failure(410)}
                await response.write(json.dumps(event).encode() + b"\n")
            return response

    async def _relay(self, answer, response, connection):
        """Whole events only, so that one of ours can follow."""
        rest = b""
        with suppress(aiohttp.ClientError, ConnectionError):
            async for chunk in answer.content.iter_any():
                await self._hang_if_stalled(connection)
                events, line_feed, rest = (rest + chunk).rpartition(b"\n")
                await response.write(events + line_feed)
        await self._hang_if_stalled(connection)


async def _copy_of(answer):
    body = await answer.read()
    return web.Response(status=answer.status, body=body, content_type=answer.content_type)


def _failure(code):
    return {"kind": "Status", "status": "Failure", "code": code, "message": "an injected fault"}
