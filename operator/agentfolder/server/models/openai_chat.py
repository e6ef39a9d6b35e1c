"""Requests to OpenAI's chat completions API, and to the many servers that imitate it."""

import json
import re
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx2
import openai

from agentfolder.server.conversation import Json, Message
from agentfolder.server.models.errors import connection_error, status_error
from agentfolder.server.models.openai_reader import REASONING, OpenAIReader
from agentfolder.server.models.provider import OUTPUT_LIMITS, ModelRequest, replayed_arguments
from agentfolder.server.models.transport import PLACEHOLDER_KEY, TIMEOUT

PUBLIC_URL = "https://api.openai.com/v1"
UNSUPPORTED = re.compile(
    r"unsupported|unknown|unrecogni[sz]ed|unexpected|extra|not (supported|permitted|allowed)", re.I
)


class OpenAIChat:
    reader = OpenAIReader

    def __init__(self, base_url: str | None, http: httpx2.AsyncClient) -> None:
        url = httpx2.URL(base_url or PUBLIC_URL)
        client = openai.AsyncOpenAI(
            api_key=PLACEHOLDER_KEY,
            base_url=url.copy_with(path="/v1") if url.path == "/" else url,
            http_client=http,
            max_retries=0,
            timeout=TIMEOUT,
        )
        self._completions = client.chat.completions.with_streaming_response
        self._refused_by_model: defaultdict[str, set[str]] = defaultdict(set)

    def body(self, request: ModelRequest) -> Json:
        refused = self._refused_by_model[request.model]
        system = [{"role": "system", "content": request.system}] if request.system else []
        body = {
            **_generation(request),
            "model": request.model,
            "messages": [*system, *map(_message, request.messages)],
        }
        if request.tools:
            body["tools"] = [
                {"type": "function", "function": tool.model_dump()} for tool in request.tools
            ]
        if "stream_options" not in refused:
            body["stream_options"] = {"include_usage": True}
        if request.output_limit:
            # The old name comes first: servers that lack the new one ignore it without a word.
            names = sorted(OUTPUT_LIMITS, key=lambda n: (n in refused, n not in request.generation))
            body[names[0]] = request.output_limit
        return body

    def note_refusal(self, body: Json, complaint: str) -> None:
        if UNSUPPORTED.search(complaint):
            self._refused_by_model[body["model"]].update(
                name
                for name in ("stream_options", *OUTPUT_LIMITS)
                if name in body and name in complaint
            )

    @asynccontextmanager
    async def post(self, body: Json) -> AsyncIterator[httpx2.Response]:
        try:
            # As `extra_body`, a long history skips the SDK's costly walk over every field.
            async with self._completions.create(
                model=body["model"], messages=[], stream=True, extra_body=body
            ) as response:
                yield response.http_response
        except openai.APIStatusError as error:
            raise status_error(error.response) from None
        except openai.APIConnectionError as error:
            raise connection_error(error) from None


def _generation(request: ModelRequest) -> Json:
    return {
        name: value
        for name, value in request.generation.items()
        if name not in ("thinking_budget", *OUTPUT_LIMITS)
    }


def _message(message: Message) -> Json:
    wire: Json = {"role": message.role, "content": message.text}
    if message.role == "tool":
        wire["tool_call_id"] = message.call_id
    if message.tool_calls:
        wire["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {
                    "name": call.name,
                    "arguments": json.dumps(replayed_arguments(call), ensure_ascii=False),
                },
            }
            for call in message.tool_calls
        ]
        if reasoning := "".join(block.get(REASONING, "") for block in message.reasoning):
            wire[REASONING] = reasoning
    return wire
