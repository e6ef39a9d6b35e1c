"""A small A2A 1.0 client on the standard library, so that the commands need no extra."""

import http.client
import json
import socket
import time
import urllib.request
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from agentfolder.a2a_client.card import CARD_PATH, at_card_origin, card_urls
from agentfolder.a2a_client.reply import ACTIVE_STATES, USER
from agentfolder.cli.errors import CommandError
from agentfolder.typedefs import Json

# Long, because not every server sends keep-alives while its model thinks.
SILENCE_SECONDS = 600
MAX_LINE_BYTES = 16 * 1024 * 1024
POLL_SECONDS = 0.5
# JSON-RPC's "method not found" and A2A's "unsupported operation".
UNSUPPORTED_CODES = (-32601, -32004)
TASK_NOT_FOUND = -32001
# Small, because an admin gets every step of each task in full.
PAGE_SIZE = 20


class WrongPathError(CommandError):
    """No agent takes messages at this path, so the message has not been delivered."""


class TokenRefusedError(CommandError):
    """The agent does not know the token."""


class ReplyLostError(CommandError):
    """The connection failed, so the agent may or may not have acted on the request."""


class RequestRefusedError(CommandError):
    """The agent answered with a JSON-RPC error."""

    def __init__(self, error: Json) -> None:
        super().__init__(f"the agent refused the request: {error['message']}")
        self.code = error.get("code")
        self.reason = str(error["message"])
        self.cause = ""
        """The setting that the built-in server refuses it for, such as `tools.approvers`."""
        match error.get("data"):
            case [{"metadata": {"cause": str(cause)}}, *_]:
                self.cause = cause


class RequestTooLargeError(CommandError):
    """The agent, or a proxy in front of it, takes no request of this size."""


class ReplyTooLargeError(CommandError):
    """The reply is longer than this client reads."""


def user_message(*parts: Json, context_id: str | None = None, task_id: str | None) -> Json:
    message = {"messageId": str(uuid.uuid4()), "role": USER, "parts": list(parts)}
    ids = {"contextId": context_id, "taskId": task_id}
    return message | {key: value for key, value in ids.items() if value}


@contextmanager
def expecting_a2a() -> Iterator[None]:
    """Explain the exceptions that come from reading JSON of another shape."""
    try:
        yield
    except (AttributeError, TypeError):
        raise CommandError("the agent's reply is not in the form of A2A 1.0") from None


class A2aClient:
    """A client for one agent's JSON-RPC endpoint. It streams, or polls if the agent cannot."""

    def __init__(
        self, url: str, token: str | None, tunnel: Callable[[], socket.socket] | None = None
    ) -> None:
        """`tunnel` opens each connection, in place of dialling the URL's host."""
        self._given_url = url
        self._url = url.removesuffix(CARD_PATH)
        self._token = (token or "").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise CommandError(
                "the token holds a line break or another character that no token has"
            )
        # No redirect handler: the token goes to the address that was named and to no other.
        self._opener = urllib.request.OpenerDirector()
        if tunnel:
            self._opener.add_handler(_TunnelHandler(tunnel))
        else:
            self._opener.add_handler(urllib.request.ProxyHandler())
            self._opener.add_handler(urllib.request.HTTPHandler())
            self._opener.add_handler(urllib.request.HTTPSHandler())

    def send(self, message: Json) -> Iterator[Json]:
        events = self._call("SendStreamingMessage", {"message": message})
        try:
            first = next(events, {})
        except RequestRefusedError as refusal:
            if refusal.cause or refusal.code not in UNSUPPORTED_CODES:
                raise
            events = self._send_and_poll(message)
        else:
            yield first
        yield from events

    def get(self, task_id: str) -> Json:
        try:
            return next(self._call("GetTask", {"id": task_id}), {})
        except RequestRefusedError as refusal:
            if refusal.code != TASK_NOT_FOUND:
                raise
            raise CommandError(
                f'no run "{task_id}" that this caller may see; agentfolder runs lists them'
            ) from None

    def poll(self, task_id: str) -> Json:
        """The task as it stands after a pause."""
        time.sleep(POLL_SECONDS)
        return self.get(task_id)

    def follow(self, event: Json) -> Iterator[Json]:
        """An event, and then its task as polled, until that ends or waits."""
        yield event
        while event.get("task", {}).get("status", {}).get("state") in ACTIVE_STATES:
            yield (event := {"task": self.poll(event["task"].get("id"))})

    def tasks(self, limit: int, state: str | None = None) -> tuple[list[Json], int]:
        """The latest tasks, without their messages, and how many there are in all."""
        tasks: list[Json] = []
        query: Json = {"historyLength": 0} | ({"status": state} if state else {})
        while True:
            query["pageSize"] = min(PAGE_SIZE, limit - len(tasks))
            page = self._page(query)
            tasks += page.get("tasks") or []
            query["pageToken"] = page.get("nextPageToken")
            if len(tasks) >= limit or not (page.get("tasks") and query["pageToken"]):
                return tasks[:limit], max(page.get("totalSize", 0), len(tasks))

    def cancel(self, task_id: str) -> None:
        list(self._call("CancelTask", {"id": task_id}))

    def _page(self, query: Json) -> Json:
        """A page of tasks, as much of it as fits in one reply."""
        try:
            return next(self._call("ListTasks", query), {})
        except ReplyTooLargeError:
            if query["pageSize"] == 1:
                raise
            return self._page(query | {"pageSize": query["pageSize"] // 2})

    def _send_and_poll(self, message: Json) -> Iterator[Json]:
        # Without waiting, so that Ctrl-C knows which task to cancel.
        params = {"message": message, "configuration": {"returnImmediately": True}}
        return self.follow(next(self._call("SendMessage", params), {}))

    def _url_from_card(self) -> str | None:
        """The path that the card names, at the origin that the user named."""
        for card_url in card_urls(self._given_url):
            unreadable = suppress(CommandError, AttributeError, LookupError, TypeError)
            with unreadable, self._open(card_url) as card:
                for interface in json.loads(card.read(MAX_LINE_BYTES))["supportedInterfaces"]:
                    is_older = interface.get("protocolVersion", "").startswith("0.")
                    if interface["protocolBinding"] == "JSONRPC" and not is_older:
                        return at_card_origin(interface["url"], card_url)
        return None

    def _call(self, method: str, params: Json) -> Iterator[Json]:
        try:
            yield from self._post(method, params)
        except WrongPathError:
            url = self._url_from_card()
            if url is None or url == self._url:
                raise
            self._url = url
            yield from self._post(method, params)

    def _post(self, method: str, params: Json) -> Iterator[Json]:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        with self._open(self._url, body.encode()) as response:
            lines = iter(lambda: response.readline(MAX_LINE_BYTES), b"")
            streamed = response.headers.get_content_type() == "text/event-stream"
            for payload in _event_data(lines) if streamed else [response.read(MAX_LINE_BYTES)]:
                yield self._result(payload)

    @contextmanager
    def _open(self, url: str, body: bytes | None = None) -> Iterator[http.client.HTTPResponse]:
        headers = {"Content-Type": "application/json", "A2A-Version": "1.0"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        try:
            request = urllib.request.Request(url, body, headers)
            with self._opener.open(request, timeout=SILENCE_SECONDS) as response:
                self._check(response)
                yield response
        except (OSError, ValueError, http.client.HTTPException) as problem:
            cause = getattr(problem, "reason", problem)
            raise ReplyLostError(
                f"the connection to {url} failed: {getattr(cause, 'strerror', None) or cause}"
                "; check the address and that the agent is running"
            ) from None

    def _check(self, response: http.client.HTTPResponse) -> None:
        if response.status == 401:
            cause = "refused the token" if self._token else "needs a token"
            raise TokenRefusedError(f"the agent {cause}; set AGENTFOLDER_TOKEN or --token")
        if location := response.headers.get("Location"):
            raise WrongPathError(
                f"{self._url} redirects to {location}; use that address if you trust it"
            )
        if response.status in (502, 503, 504):
            raise ReplyLostError(f"{self._url} answered HTTP {response.status}; try again")
        if response.status == 413:
            raise RequestTooLargeError(_size_refusal(response.read(MAX_LINE_BYTES)))
        if response.status != 200:
            kind = WrongPathError if response.status in (404, 405) else CommandError
            raise kind(f"{self._url} answered HTTP {response.status}; is it an agent's address?")

    def _result(self, payload: bytes) -> Json:
        try:
            reply = json.loads(payload)
        except (ValueError, RecursionError):
            reply = None
        match reply:
            case {"result": dict(result)}:
                return result
            case {"error": {"message": _} as error}:
                raise RequestRefusedError(error)
        if len(payload) >= MAX_LINE_BYTES - len(b"data:"):
            raise ReplyTooLargeError(f"the reply is larger than {MAX_LINE_BYTES >> 20} MiB")
        raise CommandError(f"{self._url} does not speak A2A 1.0; is it an agent's address?")


def _size_refusal(body: bytes) -> str:
    with suppress(ValueError, LookupError, TypeError):
        return f"the agent refused the request: {json.loads(body)['error']['message']}"
    return "the request is too large for the agent, or for a proxy in front of it (HTTP 413)"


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
