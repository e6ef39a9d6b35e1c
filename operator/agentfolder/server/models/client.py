"""The model client: streaming, adjustment of refused requests, retries and a deadline."""

import asyncio
import itertools
import logging
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING

import httpx2

from agentfolder.server.conversation import Reply
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.models import negotiation, refused_files
from agentfolder.server.models.adjustments import Adjustments, apply_adjustments
from agentfolder.server.models.errors import ModelError, ModelRefusedError
from agentfolder.server.models.price_tables import listed_window
from agentfolder.server.models.providers.think_tags import ReasoningFilter
from agentfolder.server.models.providers.transport import http_client, key_header_choices
from agentfolder.server.models.request import ModelEndpoint, ModelRequest
from agentfolder.server.outbound_http import http_url
from agentfolder.server.redaction import Redactor

if TYPE_CHECKING:
    from agentfolder.server.models.providers.base import Provider

log = logging.getLogger(__name__)

MAX_ERROR_CHARACTERS = 500

OnText = Callable[[str], None]
OnReply = Callable[[Reply], None]
OnFailure = Callable[[ModelError], Awaitable[bool]]


class TextDeduplicator:
    """A filter on streamed text, which drops what an earlier attempt has delivered.

    A retry that words its answer differently passes on nothing.
    """

    def __init__(self, on_text: OnText | None) -> None:
        self._on_text = on_text
        self._delivered: list[str] = []
        self._to_skip: str | None = ""

    def start_attempt(self) -> None:
        self._to_skip = "".join(self._delivered)

    def __call__(self, text: str) -> None:
        if self._on_text is None or self._to_skip is None:
            return
        overlap = min(len(text), len(self._to_skip))
        if text[:overlap] != self._to_skip[:overlap]:
            self._to_skip = None
            return
        self._to_skip = self._to_skip[overlap:]
        if new := text[overlap:]:
            self._delivered.append(new)
            self._on_text(new)


@dataclass(frozen=True)
class ModelClient:
    """A client for the models at one endpoint."""

    endpoint: ModelEndpoint
    _provider: "Provider"
    _http: httpx2.AsyncClient
    _redact: Redactor
    timeout_seconds: float
    attempts: int
    backoff_seconds: float
    max_backoff_seconds: float
    _learnt: dict[str, Adjustments] = field(default_factory=dict)
    """By model. Only adjustments that led to a reply are kept."""

    async def complete(
        self,
        request: ModelRequest,
        on_text: OnText | None = None,
        on_first_failure: OnFailure | None = None,
        on_discarded: OnReply = lambda _: None,
    ) -> Reply:
        """The model's reply, after any retries. Raises ModelError.

        `on_text` gets the text as it streams. If the two differ, the reply is right.
        `on_first_failure` hears of any first failure, and forbids a retry by returning False.
        `on_discarded` gets each reply that was paid for, but cut off and asked for again.
        """
        clock = asyncio.get_running_loop().time
        deadline = clock() + self.timeout_seconds
        deduplicator = TextDeduplicator(on_text)
        for attempt in itertools.count(1):
            try:
                return await self._attempt(
                    request, deduplicator, on_discarded, deadline, attempt > 1
                )
            except ModelError as failure:
                error = self._sanitized(failure)
            allowed = attempt > 1 or on_first_failure is None or await on_first_failure(error)
            pause = self._pause(attempt, error)
            in_time = attempt < self.attempts and clock() + pause < deadline
            if not (allowed and error.retryable and in_time):
                break
            log.warning("Retrying model %s in %.1f s. %s", request.model, pause, error)
            await asyncio.sleep(pause)
        raise error

    def context_window(self, model: str) -> int | None:
        return self._adjustments(model).context_window

    async def aclose(self) -> None:
        await self._http.aclose()

    def _pause(self, attempt: int, error: ModelError) -> float:
        backoff = self.backoff_seconds * 2.0 ** (attempt - 1) * random.uniform(0.5, 1)
        return min(max(backoff, error.retry_after), self.max_backoff_seconds)

    def _sanitized(self, error: ModelError) -> ModelError:
        redacted = self._redact(str(error))[: 4 * MAX_ERROR_CHARACTERS]
        message = " ".join("".join(c if c.isprintable() else " " for c in redacted).split())
        kept = {each.name: getattr(error, each.name) for each in fields(ModelError)}
        return replace(ModelError(**kept), message=message[:MAX_ERROR_CHARACTERS])

    def _adjustments(self, model: str) -> Adjustments:
        if model not in self._learnt:
            endpoint = self.endpoint
            self._learnt[model] = Adjustments(
                endpoint.api,
                key_header_choices(endpoint)[0],
                endpoint.context_window or listed_window(model, endpoint.url),
                needs_reasoning_tokens=self._provider.reasons_by_default(model, endpoint.api),
            )
        return self._learnt[model]

    async def _attempt(
        self,
        request: ModelRequest,
        deduplicator: TextDeduplicator,
        on_discarded: OnReply,
        deadline: float,
        is_retry: bool,
    ) -> Reply:
        try:
            async with asyncio.timeout_at(deadline):
                return await self._adjust_until_accepted(
                    request, deduplicator, on_discarded, is_retry
                )
        except TimeoutError:
            message = f"The model did not finish within {self.timeout_seconds:g} seconds."
            raise ModelError(message, "transient", answered=False) from None

    async def _adjust_until_accepted(
        self,
        request: ModelRequest,
        deduplicator: TextDeduplicator,
        on_discarded: OnReply,
        is_retry: bool,
    ) -> Reply:
        """Sends the request until no rule of `negotiation` asks for a change.

        It ends, since each rule applies once or makes the request smaller.
        """
        initial = adjustments = self._adjustments(request.model)
        while True:
            sent = apply_adjustments(request, adjustments)
            attempt = negotiation.RequestAttempt(
                self.endpoint, request, initial, adjustments, sent, is_retry
            )
            deduplicator.start_attempt()
            preview = ReasoningFilter(
                deduplicator, starts_in_reasoning=adjustments.starts_in_reasoning
            )
            try:
                reply = await self._provider.stream_reply(sent, adjustments, preview)
            except ModelRefusedError as refusal:
                if (next_adjustments := negotiation.after_refusal(attempt, refusal)) is None:
                    raise refused_files.explained(sent, refusal) from None
                log.info("Adjusting a request to %s. %s", request.model, self._sanitized(refusal))
            else:
                if (next_adjustments := negotiation.after_reply(attempt, reply)) is None:
                    break
                log.info("Adjusting a request to %s, whose reply was cut off.", request.model)
                on_discarded(reply)
            adjustments = next_adjustments
        if list(sent.messages) != list(negotiation.unshortened(attempt).messages):
            log.info("A conversation was shortened to fit the window of %s.", request.model)
        if (learnt := negotiation.adjustments_to_keep(attempt, reply)) != initial:
            self._learnt[request.model] = learnt
        return reply


def _provider(endpoint: ModelEndpoint, http: httpx2.AsyncClient) -> "Provider":
    # Each SDK costs a second and tens of megabytes to import.
    url = httpx2.URL(endpoint.url).copy_with(query=None)
    if endpoint.api == "anthropic":
        from agentfolder.server.models.providers.anthropic_api import AnthropicProvider

        return AnthropicProvider(url, http)
    from agentfolder.server.models.providers.openai_api import OpenAIProvider

    return OpenAIProvider(url, http)


def open_model(
    endpoint: ModelEndpoint,
    execution: ExecutionEnvironment,
    *,
    timeout_seconds: float = 600,
    attempts: int = 4,
    backoff_seconds: float = 1,
    max_backoff_seconds: float = 60,
    max_response_bytes: int = 32 << 20,
) -> ModelClient:
    """A client, not yet connected. Raises ModelError for an unusable address, key or proxy."""
    if endpoint.base_url and not http_url(endpoint.base_url):
        raise ModelError("The model's base URL must be a valid http:// or https:// address.")
    if not (endpoint.api_key.strip().isascii() and endpoint.api_key.strip().isprintable()):
        raise ModelError("The model's API key holds a line break or a character outside ASCII.")
    try:
        http = http_client(endpoint, execution.outbound, max_response_bytes)
    except (ValueError, ImportError, httpx2.InvalidURL):
        message = "HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or NO_PROXY holds an unusable address."
        raise ModelError(message) from None
    return ModelClient(
        endpoint,
        _provider(endpoint, http),
        http,
        execution.redact,
        timeout_seconds,
        attempts,
        backoff_seconds,
        max_backoff_seconds,
    )
