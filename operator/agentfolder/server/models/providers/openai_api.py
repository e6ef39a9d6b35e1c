"""OpenAI's Chat Completions and Responses APIs, which many other servers speak too."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any, cast

import httpx2
import openai
from openai.types.chat import ChatCompletionChunk, ChatCompletionMessageParam
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIStreamedResponse
from pydantic_ai.providers.openai import OpenAIProvider as PydanticAiProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

from agentfolder.api.model import ModelApi
from agentfolder.server.models.adjustments import Adjustments
from agentfolder.server.models.providers.base import COMMON_PROFILE, Provider
from agentfolder.server.models.providers.transport import PLACEHOLDER_KEY, TIMEOUT
from agentfolder.server.models.request import OUTPUT_LIMITS, ModelRequest
from agentfolder.typedefs import Json

_CHAT_PROFILE = {
    # Only the server's refusal tells: a gateway may bridge the two APIs, or lack one.
    "openai_chat_function_tools_require_reasoning_off": False,
    "openai_chat_streaming_repeats_usage_totals": True,
    "ignore_streamed_leading_whitespace": True,
}
# A deployment's name does not say whether its model reasons.
_RESPONSES_PROFILE = {"openai_supports_encrypted_reasoning_content": True}
# pydantic-ai leaves these out for the models that refuse them.
_SAMPLING = ("temperature", "top_p", "presence_penalty", "frequency_penalty")
_DETAILS = "reasoning_details"


class OpenAIProvider(Provider):
    def __init__(self, url: httpx2.URL, http: httpx2.AsyncClient) -> None:
        self._client = openai.AsyncOpenAI(
            api_key=PLACEHOLDER_KEY,
            base_url=url.copy_with(path="/v1") if url.path == "/" else url,
            http_client=http,
            max_retries=0,
            timeout=TIMEOUT,
        )
        self._models: dict[tuple[str, ModelApi], Model] = {}

    def model(self, name: str, api: ModelApi) -> Model:
        if (name, api) not in self._models:
            self._models[name, api] = self._new_model(name, api)
        return self._models[name, api]

    def _new_model(self, name: str, api: ModelApi) -> Model:
        if api == "openai-responses":
            provider = PydanticAiProvider(openai_client=self._client)
            return _ResponsesModel(
                name, provider=provider, profile=cast(Any, COMMON_PROFILE | _RESPONSES_PROFILE)
            )
        any_server = OpenAICompatibleProvider("openai-compatible", openai_client=self._client)
        profile = cast(Any, COMMON_PROFILE | _CHAT_PROFILE)
        return _ChatModel(name, provider=any_server, profile=profile)

    def settings(self, request: ModelRequest, adjustments: Adjustments) -> Json:
        given = {
            name: value
            for name, value in request.generation.items()
            if name not in ("thinking_budget", *OUTPUT_LIMITS)
        }
        settings = {name: given.pop(name) for name in _SAMPLING if name in given}
        effort = given.pop("reasoning_effort", None)
        if effort := "none" if adjustments.effort_off_for_tools and request.tools else effort:
            settings["openai_reasoning_effort"] = effort
        if adjustments.api == "openai-responses":
            # Chat Completions leaves nothing stored with the provider, so neither does this.
            settings["openai_store"] = False
            body = _responses_body(request, given)
        else:
            body = given | _chat_body(request, adjustments)
        return settings | {"extra_body": body | dict.fromkeys(adjustments.refused, openai.omit)}


def _chat_body(request: ModelRequest, adjustments: Adjustments) -> Json:
    body: Json = {}
    if request.max_output_tokens:
        # The old name comes first: servers that lack the new one ignore it without a word.
        name = min(
            OUTPUT_LIMITS, key=lambda n: (n in adjustments.refused, n not in request.generation)
        )
        body[name] = request.max_output_tokens
    if request.model.startswith("anthropic/"):  # Claude, as OpenRouter and its like name it.
        body["cache_control"] = {"type": "ephemeral"}
    return body


def _responses_body(request: ModelRequest, given: Json) -> Json:
    body: Json = {}
    if request.max_output_tokens:
        body["max_output_tokens"] = max(request.max_output_tokens, 16)  # The least that it takes.
    if "response_format" in given:
        body["text"] = {"format": given["response_format"]}
    return body


@dataclass
class _ChatStream(OpenAIStreamedResponse):
    """A Chat Completions stream that also collects `reasoning_details`."""

    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        details: list[Json] = []
        async for chunk in super().validate_chunks():
            for choice in (chunk.choices or [])[:1]:
                for piece in getattr(choice.delta, _DETAILS, None) or ():
                    _add_detail(details, piece)
            yield chunk
        self.provider_details = {**(self.provider_details or {}), _DETAILS: details}


def _add_detail(details: list[Json], piece: Json) -> None:
    """Joins a piece to its detail. Text and summaries come in pieces, the signature last."""
    last = details[-1] if details else {}
    field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(piece.get("type", ""))
    if field and all(piece.get(key) == last.get(key) for key in ("type", "index")):
        joined = (last.get(field) or "") + (piece.get(field) or "")
        last |= {key: value for key, value in piece.items() if value} | {field: joined}
    else:
        details.append(dict(piece))


class _ChatModel(OpenAIChatModel):
    """A Chat Completions model that also sends back OpenRouter's `reasoning_details`.

    Those hold its providers' signatures. pydantic-ai's own class for that needs to be chosen, and a
    gateway's address does not tell.
    """

    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _ChatStream

    def _map_model_response(self, message: ModelResponse) -> ChatCompletionMessageParam | None:
        mapped = super()._map_model_response(message)
        if mapped is None:
            return None
        # Several chat templates fail on a null.
        fields: Json = {**mapped, "content": mapped.get("content") or ""}
        if details := (message.provider_details or {}).get(_DETAILS):
            fields[_DETAILS] = details
        return cast(ChatCompletionMessageParam, fields)


class _ResponsesModel(OpenAIResponsesModel):
    """A Responses model that names each message's type, which llama.cpp does not infer."""

    async def _map_messages(self, *arguments: Any, **options: Any) -> tuple[Any, list[Any]]:
        instructions, items = await super()._map_messages(*arguments, **options)
        return instructions, [{"type": "message", **item} for item in items]
