"""How requests to one model are adjusted, so that its server takes them."""

from typing import NamedTuple

from agentfolder.api.model import ModelApi
from agentfolder.server.models import window
from agentfolder.server.models.request import ModelRequest

# In place of a default output limit, which reasoning alone can use up.
REASONING_OUTPUT_TOKENS = 32_000
CACHE_MARKS = "cache marks"
"""Among `refused`: the server takes no `cache_control` on blocks either."""


class Adjustments(NamedTuple):
    api: ModelApi
    key_headers: tuple[str, ...]
    context_window: int | None = None
    most_output_tokens: int | None = None
    refused: frozenset[str] = frozenset()
    """Fields of a request that are left out."""
    reasons_at_length: bool = False
    starts_in_reasoning: bool = False
    """The text begins with reasoning, which only a closing tag marks."""
    effort_off_for_tools: bool = False
    """The model wants the Responses API for tools with reasoning, and its server lacks that API."""
    signs_calls: bool = False
    without_reasoning: bool = False
    guessed_window: int | None = None
    """Smaller than `context_window`, after a refusal that this did not explain."""
    one_off: bool = False
    """The cause was one conversation or one moment, so the next call starts without these."""


def adjusted(request: ModelRequest, adjustments: Adjustments) -> ModelRequest:
    """The request with its output limit settled, and small enough for the model's window."""
    limit = request.own_output_limit or request.max_output_tokens
    if _has_default_limit(request, adjustments) and _will_reason(request, adjustments):
        limit = REASONING_OUTPUT_TOKENS
    if adjustments.api == "anthropic":
        limit = _anthropic_limit(request, limit)
    limit = min(filter(None, (limit, adjustments.most_output_tokens)), default=None)
    request = request._replace(max_output_tokens=limit)
    size = adjustments.guessed_window or adjustments.context_window
    return window.fit(request, size) if size else request


def _has_default_limit(request: ModelRequest, adjustments: Adjustments) -> bool:
    if request.own_output_limit:
        return False
    if request.max_output_tokens is None:
        return adjustments.api == "anthropic"
    return request.output_limit_is_default


def _will_reason(request: ModelRequest, adjustments: Adjustments) -> bool:
    effort = request.generation.get("reasoning_effort")
    return adjustments.reasons_at_length if effort is None else effort != "none"


def _anthropic_limit(request: ModelRequest, limit: int | None) -> int:
    """This API insists on a limit, and thinking counts towards it."""
    limit, budget = limit or 8192, request.thinking_budget
    return limit + budget if limit <= budget else limit
