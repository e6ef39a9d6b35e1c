"""A model's context window and output limit: read from an error, and applied to a request."""

import json
import re
from collections.abc import Iterator

from agentfolder.server import history
from agentfolder.server.conversation import Reply
from agentfolder.server.models.request import ModelRequest

# No model has a limit below this, so a smaller number in an error is something else.
MIN_TOKENS = 256
LARGEST_WINDOW = 1_000_000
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


def stated_window(error_text: str) -> int | None:
    """The size of the window, if an error about it gives one."""
    found = _STATED_SIZE.finditer(_without_separators(error_text))
    sizes = (int(next(filter(None, each.groups()))) for each in found)
    return next((size for size in sizes if size >= MIN_TOKENS), None)


def lower_output_limit(limit: int | None, error_text: str) -> int | None:
    """After an error about the output limit: the most that it allows, or else half."""
    too_large = r"large|high|big|exceed|most|less|greater|range|between|maximum|fewer|[<>\[]"
    if not (limit and _OUTPUT_LIMIT.search(error_text) and re.search(too_large, error_text, re.I)):
        return None
    numbers: Iterator[int] = map(
        int, re.findall(r"(?<![-\w])\d{3,9}\b", _without_separators(error_text))
    )
    if "(exclusive)" in error_text:
        numbers = (number - 1 for number in numbers)
    lower = max((n for n in numbers if 2 * MIN_TOKENS <= n < limit), default=limit // 2)
    return lower if lower >= MIN_TOKENS else None


def _without_separators(text: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)


def filled_window(reply: Reply, output_limit: int | None) -> bool:
    """Whether the reply was cut off by the context window.

    Local servers end a reply at the window's edge as if it had reached the output limit.
    """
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


def fit_to_window(request: ModelRequest, size: int) -> ModelRequest:
    """The request, with its history and output limit cut to a window of `size` tokens.

    The reply keeps a quarter of the window. It gets more if twice the input leaves that free.
    """
    fixed = _fixed_tokens(request)
    free = size - 2 * (fixed + history.tokens(request.messages))
    for_reply = max(size // 4, free, MIN_TOKENS)
    limit = request.max_output_tokens and min(request.max_output_tokens, for_reply)
    for_history = max(size - min(limit or size, size // 4) - fixed, size // 8)
    messages = history.fitted(request.messages, for_history)
    return request._replace(messages=messages, max_output_tokens=limit)


def smaller_windows(refused: ModelRequest, size: int | None) -> Iterator[int]:
    """Windows to try in turn, for a request that was too long by an unknown amount."""
    needed = input_tokens(refused) + (refused.max_output_tokens or 0)
    size = min(size or needed, needed)
    while (size := size * 2 // 3) >= MIN_TOKENS:
        yield size
