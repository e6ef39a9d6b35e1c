"""The changes to a request that one model needs, and how to apply them.

`negotiation` finds them, and the client remembers them for each model.
"""

from typing import NamedTuple

from agentfolder.api.model import ModelApi
from agentfolder.server.models import refused_files, token_limits
from agentfolder.server.models.request import ModelRequest

# In place of a default output limit, which reasoning alone can use up.
REASONING_OUTPUT_TOKENS = 32_000
CACHE_BREAKPOINTS = "cache breakpoints"
"""Among `refused`: the server takes no `cache_control` on blocks either."""


class Adjustments(NamedTuple):
    """What is known of a model's quirks and limits, as changes to make to each request."""

    api: ModelApi
    key_headers: tuple[str, ...]
    """The headers that carry the API key."""
    context_window: int | None = None
    output_token_cap: int | None = None
    refused: frozenset[str] = frozenset()
    """The request's fields that the server has refused, which are left out."""
    needs_reasoning_tokens: bool = False
    """The model reasons by default, so a default output limit is raised."""
    starts_in_reasoning: bool = False
    """The text begins with reasoning, which only a closing tag marks."""
    effort_off_for_tools: bool = False
    """The model wants the Responses API for tools with reasoning, and its server lacks that API."""
    needs_thought_signatures: bool = False
    """The server wants Gemini's signature on each earlier tool call."""
    without_reasoning: bool = False
    """The reasoning of earlier replies is not sent back."""
    refused_kinds: frozenset[str] = frozenset()
    """`images` or `PDFs`, if the model takes none."""
    refused_file_ids: frozenset[str] = frozenset()
    guessed_window: int | None = None
    """Smaller than `context_window`, after a refusal that this did not explain."""
    one_off: bool = False
    """The cause was one conversation or one moment, so the next call starts without these."""


def apply_adjustments(request: ModelRequest, adjustments: Adjustments) -> ModelRequest:
    """The request with its output limit settled, and small enough for the model's window."""
    limit = request.own_output_limit or request.max_output_tokens
    if _has_default_limit(request, adjustments) and _will_reason(request, adjustments):
        limit = REASONING_OUTPUT_TOKENS
    if adjustments.api == "anthropic":
        limit = _anthropic_limit(request, limit)
    limit = min(filter(None, (limit, adjustments.output_token_cap)), default=None)
    request = request._replace(max_output_tokens=limit)
    kinds, ids = adjustments.refused_kinds, adjustments.refused_file_ids
    request = refused_files.without_refused(request, kinds, ids)
    size = adjustments.guessed_window or adjustments.context_window
    return token_limits.fit_to_window(request, size) if size else request


def _has_default_limit(request: ModelRequest, adjustments: Adjustments) -> bool:
    if request.own_output_limit:
        return False
    if request.max_output_tokens is None:
        return adjustments.api == "anthropic"
    return request.output_limit_is_default


def _will_reason(request: ModelRequest, adjustments: Adjustments) -> bool:
    effort = request.generation.get("reasoning_effort")
    return adjustments.needs_reasoning_tokens if effort is None else effort != "none"


def _anthropic_limit(request: ModelRequest, limit: int | None) -> int:
    """The output limit for Anthropic's API, which requires one and counts thinking towards it."""
    limit, budget = limit or 8192, request.thinking_budget
    return limit + budget if limit <= budget else limit
