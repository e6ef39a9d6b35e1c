"""A small A2A 1.0 client on the standard library, so that `chat` needs no extra."""

import http.client
import json
import socket
import urllib.request
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from agentfolder.cli.terminal import Failure

Event = dict[str, Any]

# Long, because not every server sends keep-alives while its model thinks.
SILENCE_SECONDS = 600
MAX_LINE_BYTES = 16 * 1024 * 1024


class Endpoint:
    def __init__(
        self, url: str, token: str | None, tunnel: Callable[[], socket.socket] | None = None
    ) -> None:
        """`tunnel` opens each connection, in place of dialling the URL's host."""
        self._url = url
        self._token = (token or "").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise Failure("the token holds a line break or another character that no token has")
        # No redirect handler: the token goes to the address that was named and to no other.
        self._opener = urllib.request.OpenerDirector()
        if tunnel:
            self._opener.add_handler(_TunnelHandler(tunnel))
        else:
            self._opener.add_handler(urllib.request.ProxyHandler())
            self._opener.add_handler(urllib.request.HTTPHandler())
            self._opener.add_handler(urllib.request.HTTPSHandler())

    def send(self, text: str, *, context_id: str | None, task_id: str | None) -> Iterator[Event]:
        message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": [{"text": text}]}
        ids = {"contextId": context_id, "taskId": task_id}
        message |= {key: value for key, value in ids.items() if value}
        return self._call("SendStreamingMessage", {"message": message})

    def cancel(self, task_id: str) -> None:
        list(self._call("CancelTask", {"id": task_id}))

    def _call(self, method: str, params: Event) -> Iterator[Event]:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        headers = {"Content-Type": "application/json", "A2A-Version": "1.0"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        try:
            request = urllib.request.Request(self._url, body.encode(), headers)
            with self._opener.open(request, timeout=SILENCE_SECONDS) as response:
                self._check(response)
                lines = iter(lambda: response.readline(MAX_LINE_BYTES), b"")
                streamed = response.headers.get_content_type() == "text/event-stream"
                for payload in _event_data(lines) if streamed else [response.read(MAX_LINE_BYTES)]:
                    yield self._result(payload)
        except (OSError, ValueError, http.client.HTTPException) as problem:
            cause = getattr(problem, "reason", problem)
            raise Failure(
                f"the connection to {self._url} failed: {getattr(cause, 'strerror', None) or cause}"
                "; check the address and that the agent is running"
            ) from None

    def _check(self, response: http.client.HTTPResponse) -> None:
        if response.status == 401:
            cause = "refused the token" if self._token else "needs a token"
            raise Failure(f"the agent {cause}; set AGENTFOLDER_TOKEN or --token")
        if location := response.headers.get("Location"):
            raise Failure(f"{self._url} redirects to {location}; use that address if you trust it")
        if response.status != 200:
            raise Failure(f"{self._url} answered HTTP {response.status}; is it an agent's address?")

    def _result(self, payload: bytes) -> Event:
        try:
            reply = json.loads(payload)
        except (ValueError, RecursionError):
            reply = None
        match reply:
            case {"result": dict(result)}:
                return result
            case {"error": {"message": message}}:
                raise Failure(f"the agent refused the request: {message}")
        raise Failure(f"{self._url} does not speak A2A 1.0; is it an agent's address?")


def _event_data(lines: Iterable[bytes]) -> Iterator[bytes]:
    data: list[bytes] = []
    for line in lines:
        if line.startswith(b"data:"):
            data.append(line.removeprefix(b"data:"))
        elif data and not line.strip():
            yield b"".join(data)
            data = []


class _TunnelHandler(urllib.request.HTTPHandler):
    def __init__(self, tunnel: Callable[[], socket.socket]) -> None:
        super().__init__()
        self._tunnel = tunnel

    def http_open(self, req: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(self._connection, req)

    def _connection(self, host: str, *_: Any, **__: Any) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection(host)
        connection.sock = self._tunnel()
        connection.sock.settimeout(SILENCE_SECONDS)
        return connection
