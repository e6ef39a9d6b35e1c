"""Call a model: stream its text, retry what may pass, and give up in time."""

import asyncio
import itertools
import logging
import random
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import Any, cast

import httpx2
from pydantic import ValidationError

from agentfolder.server.conversation import Reply
from agentfolder.server.models.errors import ModelError, RefusedError, connection_error
from agentfolder.server.models.provider import Endpoint, ModelRequest, Provider, ReplyReader
from agentfolder.server.models.transport import http_client
from agentfolder.server.outgoing import http_url
from agentfolder.server.redaction import Redactor
from agentfolder.server.surroundings import Surroundings

log = logging.getLogger(__name__)

LONGEST_MESSAGE = 500
DRAIN_SECONDS = 0.2
UNREADABLE = "The model's response is not valid for its API. Check the base URL and the API type."

OnText = Callable[[str], None]


class TextOnce:
    """Passes on only new text. A retry that words its answer differently passes on nothing."""

    def __init__(self, on_text: OnText | None) -> None:
        self._on_text = on_text
        self._delivered: list[str] = []
        self._repeat: str | None = ""

    def start_attempt(self) -> None:
        self._repeat = "".join(self._delivered)

    def __call__(self, text: str) -> None:
        if self._on_text is None or self._repeat is None:
            return
        overlap = min(len(text), len(self._repeat))
        if text[:overlap] != self._repeat[:overlap]:
            self._repeat = None
            return
        self._repeat = self._repeat[overlap:]
        if new := text[overlap:]:
            self._delivered.append(new)
            self._on_text(new)


@dataclass(frozen=True)
class Model:
    _provider: Provider
    _http: httpx2.AsyncClient
    _redact: Redactor
    timeout_seconds: float
    attempts: int
    backoff_seconds: float
    max_backoff_seconds: float

    async def complete(
        self,
        request: ModelRequest,
        on_text: OnText | None = None,
        on_first_failure: Callable[[ModelError], Awaitable[bool]] | None = None,
    ) -> Reply:
        """`on_text` previews the reply, which has the last word if the two differ.

        `on_first_failure` hears of any first failure, and forbids a retry by returning False.
        """
        clock = asyncio.get_running_loop().time
        deadline = clock() + self.timeout_seconds
        deliver = TextOnce(on_text)
        for attempt in itertools.count(1):
            try:
                return await self._attempt(request, deliver, deadline)
            except ModelError as failure:
                error = self._safe(failure)
            allowed = attempt > 1 or on_first_failure is None or await on_first_failure(error)
            pause = self._pause(attempt, error)
            in_time = attempt < self.attempts and clock() + pause < deadline
            if not (allowed and error.retryable and in_time):
                break
            log.warning("Retrying model %s in %.1f s. %s", request.model, pause, error)
            await asyncio.sleep(pause)
        raise error

    async def aclose(self) -> None:
        await self._http.aclose()

    def _pause(self, attempt: int, error: ModelError) -> float:
        backoff = self.backoff_seconds * 2.0 ** (attempt - 1) * random.uniform(0.5, 1)
        return min(max(backoff, error.retry_after), self.max_backoff_seconds)

    def _safe(self, error: ModelError) -> ModelError:
        redacted = self._redact(str(error))[: 4 * LONGEST_MESSAGE]
        message = " ".join("".join(c if c.isprintable() else " " for c in redacted).split())
        return ModelError(message[:LONGEST_MESSAGE], error.kind, error.retry_after)

    async def _attempt(self, request: ModelRequest, deliver: TextOnce, deadline: float) -> Reply:
        deliver.start_attempt()
        try:
            async with asyncio.timeout_at(deadline):
                return await self._exchange(request, deliver)
        except TimeoutError:
            message = f"The model did not finish within {self.timeout_seconds:g} seconds."
            raise ModelError(message, "transient") from None
        except (httpx2.HTTPError, OSError) as error:
            raise connection_error(error) from None
        except UnicodeEncodeError:
            raise ModelError("The conversation holds text that is not valid Unicode.") from None

    async def _exchange(self, request: ModelRequest, deliver: OnText) -> Reply:
        body = self._provider.body(request)
        try:
            async with self._provider.post(body) as response:
                return await _read(response, self._provider.reader(), deliver)
        except RefusedError as refusal:
            self._provider.note_refusal(body, str(refusal))
            if self._provider.body(request) == body:
                raise
        return await self._exchange(request, deliver)


async def _read(response: httpx2.Response, reader: ReplyReader, deliver: OnText) -> Reply:
    streamed = response.headers.get("content-type", "").lower().startswith("text/event-stream")
    try:
        if streamed:
            await _read_events(response, reader, deliver)
        else:
            deliver(reader.read_whole(await response.aread()))
    except ValidationError:
        raise ModelError(UNREADABLE) from None
    if reply := reader.reply():
        return reply
    if streamed:
        raise ModelError("The model's response ended before it was complete.", "transient")
    raise ModelError(UNREADABLE)


async def _read_events(response: httpx2.Response, reader: ReplyReader, deliver: OnText) -> None:
    source = httpx2.EventSource(response, max_event_size=None)
    async with aclosing(cast(Any, aiter(source))) as events:
        async for event in events:
            if event.data:
                deliver(reader.read_event(event.data))
            if reader.ended:
                break
        # Only a response that was read to its end leaves a connection for the next call.
        with suppress(TimeoutError, httpx2.HTTPError):
            async with asyncio.timeout(DRAIN_SECONDS):
                await anext(events, None)


def _provider(endpoint: Endpoint, http: httpx2.AsyncClient) -> Provider:
    # Each SDK costs a second and tens of megabytes to import.
    if endpoint.api == "anthropic":
        from agentfolder.server.models.anthropic_messages import AnthropicMessages

        return AnthropicMessages(endpoint.base_url, http)
    from agentfolder.server.models.openai_chat import OpenAIChat

    return OpenAIChat(endpoint.base_url, http)


def _credentials(api: str, key: str) -> dict[str, str]:
    if not (key.isascii() and key.isprintable()):
        raise ModelError("The model's API key holds a line break or a character outside ASCII.")
    # Servers that imitate Anthropic read one header or the other.
    extra = {"x-api-key": key} if api == "anthropic" else {}
    return {"authorization": f"Bearer {key}", **extra} if key else {}


def open_model(
    endpoint: Endpoint,
    surroundings: Surroundings,
    *,
    timeout_seconds: float = 600,
    attempts: int = 4,
    backoff_seconds: float = 1,
    max_backoff_seconds: float = 60,
    max_response_bytes: int = 32 << 20,
) -> Model:
    """Contacts nothing. Raises ModelError for an address, key or proxy that cannot work."""
    if endpoint.base_url and not http_url(endpoint.base_url):
        raise ModelError("The model's base URL must be a valid http:// or https:// address.")
    credentials = _credentials(endpoint.api, endpoint.api_key.strip())
    try:
        http = http_client(credentials, surroundings.tls, max_response_bytes)
    except (ValueError, ImportError, httpx2.InvalidURL):
        message = "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY holds an unusable address."
        raise ModelError(message) from None
    return Model(
        _provider(endpoint, http),
        http,
        surroundings.redact,
        timeout_seconds,
        attempts,
        backoff_seconds,
        max_backoff_seconds,
    )
