"""A model's limits on tokens: reading them from a refusal, and fitting a request into them."""

import json
import re
from collections.abc import Iterator

from agentfolder.server import history
from agentfolder.server.conversation import Reply
from agentfolder.server.models.request import ModelRequest

# No model has a limit below this, so a smaller number in a complaint is something else.
FEWEST_TOKENS = 256
LARGEST = 1_000_000
"""About the largest window that a model has."""
_STATED_SIZE = re.compile(
    r"context.(?:length|size|window)(?: is| of)?(?: only)? \(?(\d+)"
    r"|(\d+) maximum context length"
    r"|\d+(?: tokens)? > (\d+)"
    r"|input length should be \[1, ?(\d+)|\): Limit (\d+)"
    r"|(?:tokens allowed|(?:model|prompt).len(?:gth)?|must be <=|limit of|token limit)"
    r"\D{1,20}(\d+)",
    re.I,
)
_OUTPUT_LIMIT = re.compile(r"max(imum)?.?(new|completion|output)?.?tokens|output token", re.I)


def stated_size(complaint: str) -> int | None:
    """The size of the window, if a complaint about it gives one."""
    found = _STATED_SIZE.finditer(_without_separators(complaint))
    sizes = (int(next(filter(None, each.groups()))) for each in found)
    return next((size for size in sizes if size >= FEWEST_TOKENS), None)


def lower_output_limit(limit: int | None, complaint: str) -> int | None:
    """For a complaint about the output limit: the most that it allows, or else half."""
    too_large = r"large|high|big|exceed|most|less|greater|range|between|maximum|fewer|[<>\[]"
    if not (limit and _OUTPUT_LIMIT.search(complaint) and re.search(too_large, complaint, re.I)):
        return None
    numbers: Iterator[int] = map(
        int, re.findall(r"(?<![-\w])\d{3,9}\b", _without_separators(complaint))
    )
    if "(exclusive)" in complaint:
        numbers = (number - 1 for number in numbers)
    lower = max((n for n in numbers if 2 * FEWEST_TOKENS <= n < limit), default=limit // 2)
    return lower if lower >= FEWEST_TOKENS else None


def _without_separators(text: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)


def was_filled(reply: Reply, output_limit: int | None) -> bool:
    """Local servers end a reply at the window's edge as if it had reached the output limit."""
    if reply.stop == "model_context_window_exceeded":
        return True
    used = reply.usage
    stopped_early = reply.stop == "max_tokens" and used.output < (output_limit or used.total)
    at_an_edge = used.total >= 1000 and (used.total + 4) % 1024 <= 8
    return stopped_early and at_an_edge


def input_tokens(request: ModelRequest) -> int:
    return _fixed_tokens(request) + history.tokens(request.messages)


def _fixed_tokens(request: ModelRequest) -> int:
    tools = sum(len(t.name + t.description + json.dumps(t.parameters)) for t in request.tools)
    return (len(request.system) + tools) // history.CHARACTERS_PER_TOKEN


def fit(request: ModelRequest, size: int) -> ModelRequest:
    """The reply keeps a quarter of the window. It gets more if twice the input leaves that free."""
    fixed = _fixed_tokens(request)
    free = size - 2 * (fixed + history.tokens(request.messages))
    room = max(size // 4, free, FEWEST_TOKENS)
    limit = request.max_output_tokens and min(request.max_output_tokens, room)
    for_history = max(size - min(limit or size, size // 4) - fixed, size // 8)
    messages = history.fitted(request.messages, for_history)
    return request._replace(messages=messages, max_output_tokens=limit)


def smaller_sizes(refused: ModelRequest, size: int | None) -> Iterator[int]:
    """Windows to try in turn, for a request that was too long by an unknown amount."""
    needed = input_tokens(refused) + (refused.max_output_tokens or 0)
    size = min(size or needed, needed)
    while (size := size * 2 // 3) >= FEWEST_TOKENS:
        yield size
