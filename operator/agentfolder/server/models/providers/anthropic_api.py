"""Anthropic's Messages API."""

from typing import Any, cast

import anthropic
import httpx2
from pydantic_ai.models import Model
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider as PydanticAiProvider

from agentfolder.api.model import ModelApi
from agentfolder.server.models.adjustments import CACHE_BREAKPOINTS, Adjustments
from agentfolder.server.models.providers.base import COMMON_PROFILE, Provider
from agentfolder.server.models.providers.transport import PLACEHOLDER_KEY, TIMEOUT
from agentfolder.server.models.request import MIN_THINKING_TOKENS, ModelRequest
from agentfolder.typedefs import Json

# The version that other servers imitate. The SDK's newer one refuses all sampling settings.
API_VERSION = "2023-06-01"
# A gateway's alias does not say which model it is, and this acts only once a block is refused.
_PROFILE = COMMON_PROFILE | {"anthropic_binds_thinking_blocks": True}


class AnthropicProvider(Provider):
    def __init__(self, url: httpx2.URL, http: httpx2.AsyncClient) -> None:
        client = anthropic.AsyncAnthropic(
            api_key=PLACEHOLDER_KEY,
            base_url=str(url).rstrip("/").removesuffix("/v1"),
            http_client=http,
            max_retries=0,
            timeout=TIMEOUT,
            open_telemetry=False,
            default_headers={"anthropic-version": API_VERSION},
        )
        self._provider = PydanticAiProvider(anthropic_client=client)
        self._models: dict[str, Model] = {}

    def model(self, name: str, api: ModelApi) -> Model:
        if name not in self._models:
            profile = cast(Any, _PROFILE)
            self._models[name] = AnthropicModel(name, provider=self._provider, profile=profile)
        return self._models[name]

    def settings(self, request: ModelRequest, adjustments: Adjustments) -> Json:
        given, refused = request.generation, adjustments.refused
        settings: Json = {"max_tokens": request.max_output_tokens, **_caching(refused)}
        if thinking := self._thinking(request, adjustments):
            settings["anthropic_thinking"] = thinking
        else:  # Sampling settings cannot be combined with thinking.
            settings |= {n: given[n] for n in ("temperature", "top_p", "top_k") if n in given}
        if given.get("stop"):
            settings["stop_sequences"] = given["stop"]
        if given.get("reasoning_effort") not in (None, "none"):
            settings["anthropic_effort"] = given["reasoning_effort"]
        # pydantic-ai may need `thinking` to get past a block that is bound to an older prompt.
        return settings | {"extra_body": dict.fromkeys(refused - {"thinking"}, anthropic.omit)}

    def _thinking(self, request: ModelRequest, adjustments: Adjustments) -> Json | None:
        budget = min(request.thinking_budget, (request.max_output_tokens or 0) - 1)
        if budget < MIN_THINKING_TOKENS or "thinking" in adjustments.refused:
            return None
        profile = self.model(request.model, adjustments.api).profile
        if profile.get("anthropic_disallows_budget_thinking"):
            return {"type": "adaptive"}
        return {"type": "enabled", "budget_tokens": budget}


def _caching(refused: frozenset[str]) -> Json:
    """Settings for prompt caching. Conversations share a breakpoint after prompt and tools."""
    if CACHE_BREAKPOINTS in refused:
        return {}
    messages = "anthropic_cache_messages" if "cache_control" in refused else "anthropic_cache"
    return {"anthropic_cache_instructions": True, messages: True}
