"""A model's endpoint, and a request to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agentfolder.api.model import ModelApi
from agentfolder.folder.definition import NOTHING, PUBLIC_MODEL_URLS
from agentfolder.server.conversation import FileContent, Message, ToolSpec

OUTPUT_LIMITS = ("max_tokens", "max_completion_tokens")
MIN_THINKING_TOKENS = 1024


@dataclass(frozen=True)
class ModelEndpoint:
    api: ModelApi
    base_url: str | None
    """None is the provider's public address."""
    api_key: str = field(repr=False)
    """Empty sends no credentials."""
    headers: Mapping[str, str] = field(default_factory=dict)
    context_window: int | None = None
    """None leaves it to the price tables, and then to the server's refusals."""

    @property
    def url(self) -> str:
        return self.base_url or PUBLIC_MODEL_URLS[self.api.removesuffix("-responses")]


class ModelRequest(NamedTuple):
    model: str
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    max_output_tokens: int | None = None
    generation: Mapping[str, Any] = NOTHING
    output_limit_is_default: bool = False
    """Nobody chose `max_output_tokens`, so a model that reasons may be given more."""
    files: Mapping[str, FileContent] = NOTHING
    """The content of each file in `messages`, by id."""
    required_files: frozenset[str] = frozenset()
    """The ids of the files that the run's caller sent. If the model refuses one, the call fails."""

    @property
    def own_output_limit(self) -> int | None:
        """A limit among the generation settings, which wins over `max_output_tokens`."""
        return next(filter(None, map(self.generation.get, reversed(OUTPUT_LIMITS))), None)

    @property
    def thinking_budget(self) -> int:
        """Tokens for thinking, or 0. Only Anthropic's API has a budget."""
        budget = int(self.generation.get("thinking_budget", 0))
        return max(budget, MIN_THINKING_TOKENS) if budget > 0 else 0
