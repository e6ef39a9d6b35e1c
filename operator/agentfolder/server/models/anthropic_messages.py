"""Requests to Anthropic's Messages API."""

import re
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager

import anthropic
import httpx2

from agentfolder.server.conversation import Json, Message
from agentfolder.server.models.anthropic_reader import THINKING_BLOCKS, AnthropicReader
from agentfolder.server.models.errors import connection_error, status_error
from agentfolder.server.models.provider import ModelRequest, replayed_arguments
from agentfolder.server.models.transport import PLACEHOLDER_KEY, TIMEOUT

PUBLIC_URL = "https://api.anthropic.com"
# The API insists on an output limit, and on this much thinking if there is any.
DEFAULT_OUTPUT_TOKENS = 8192
SMALLEST_THINKING_BUDGET = 1024


class AnthropicMessages:
    reader = AnthropicReader

    def __init__(self, base_url: str | None, http: httpx2.AsyncClient) -> None:
        client = anthropic.AsyncAnthropic(
            api_key=PLACEHOLDER_KEY,
            base_url=(base_url or PUBLIC_URL).rstrip("/").removesuffix("/v1"),
            http_client=http,
            max_retries=0,
            timeout=TIMEOUT,
            open_telemetry=False,
        )
        self._messages = client.messages.with_streaming_response

    def body(self, request: ModelRequest) -> Json:
        body = {**_generation(request), "model": request.model}
        body["messages"] = _messages(request.messages)
        if request.system.strip():
            body["system"] = request.system
        if request.tools:
            body["tools"] = [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "input_schema": {"type": "object", **tool.parameters},
                }
                for tool in request.tools
            ]
        return body

    def note_refusal(self, body: Json, complaint: str) -> None:
        """This API has one way to say each thing, so there is no other to try."""

    @asynccontextmanager
    async def post(self, body: Json) -> AsyncIterator[httpx2.Response]:
        try:
            async with self._messages.create(
                model=body["model"],
                max_tokens=body["max_tokens"],
                messages=[],
                stream=True,
                extra_body=body,
            ) as response:
                yield response.http_response
        except anthropic.APIStatusError as error:
            raise status_error(error.response) from None
        except anthropic.APIConnectionError as error:
            raise connection_error(error) from None


def _generation(request: ModelRequest) -> Json:
    given = request.generation
    settings: Json = {"max_tokens": request.output_limit or DEFAULT_OUTPUT_TOKENS}
    if given.get("thinking_budget", 0) > 0:
        budget = max(int(given["thinking_budget"]), SMALLEST_THINKING_BUDGET)
        settings["thinking"] = {"type": "enabled", "budget_tokens": budget}
        # Thinking counts towards the limit, and cannot be combined with sampling settings.
        if settings["max_tokens"] <= budget:
            settings["max_tokens"] += budget
    else:
        settings |= {
            name: given[name] for name in ("temperature", "top_p", "top_k") if name in given
        }
    if given.get("stop"):
        settings["stop_sequences"] = given["stop"]
    if given.get("reasoning_effort"):
        settings["output_config"] = {"effort": given["reasoning_effort"]}
    return settings


def _messages(messages: Iterable[Message]) -> list[Json]:
    """Roles must alternate, no message may be empty, and tool results must lead theirs."""
    turns: list[Json] = []
    for message in messages:
        role = "assistant" if message.role == "assistant" else "user"
        if not (blocks := list(_blocks(message))):
            continue
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += blocks
    for turn in turns:
        turn["content"].sort(key=lambda block: block["type"] != "tool_result")
    return turns


def _blocks(message: Message) -> Iterator[Json]:
    if message.role == "tool":
        result = {"content": message.text, "is_error": message.is_error}
        if message.is_error and not message.text:
            result["content"] = "The tool failed."
        yield {"type": "tool_result", "tool_use_id": _call_id(message.call_id), **result}
        return
    yield from (block for block in message.reasoning if block.get("type") in THINKING_BLOCKS)
    if message.text.strip():
        yield {"type": "text", "text": message.text}
    for call in message.tool_calls:
        arguments = replayed_arguments(call)
        yield {"type": "tool_use", "id": _call_id(call.id), "name": call.name, "input": arguments}


def _call_id(call_id: str) -> str:
    """A conversation may have begun with another provider, whose ids are freer."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call_id)
