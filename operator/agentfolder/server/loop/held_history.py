"""The messages that a turn holds in memory, within a limit in characters.

A folder's limit and a model's window decide what is sent, and either may be huge or unknown.
"""

import logging
from collections.abc import Iterable

from agentfolder.server import history
from agentfolder.server.conversation import Message
from agentfolder.server.memory.malloc import return_large_blocks

log = logging.getLogger(__name__)

MAX_CHARACTERS = 5 << 20
"""For a turn and the subagents under it, besides their prompts.

Tokens are estimated from characters, and seven eighths of this are more than the largest window.
"""
MIN_SUBAGENT_CHARACTERS = 1 << 20
MIN_PART_CHARACTERS = 200
"""The least that a message counts for, and again for each of its calls and files."""
_LARGE_CHARACTERS = 256 << 10
"""A longer history, or a result that was cut, comes with large copies of text."""


class HeldHistory:
    """A turn's messages. Past its limit it gives up the oldest, as `history.fitted` does."""

    def __init__(
        self, messages: Iterable[Message] = (), caller: "HeldHistory | None" = None
    ) -> None:
        """`caller` is the history of the turn that waits for this one."""
        self.messages = list(messages)
        self.dropped = 0
        """How many messages came before these."""
        self._size = _total(self.messages)
        self._callers_size: int = caller.size if caller else 0
        self._limit = max(MAX_CHARACTERS - self._callers_size, MIN_SUBAGENT_CHARACTERS)
        self._prompt_size = 0

    @property
    def size(self) -> int:
        """In characters, with the histories of its callers."""
        return self._size + self._callers_size

    def append(self, message: Message) -> None:
        self.messages.append(message)
        self._size += (size := _size(message))
        if message.role == "user":
            self._prompt_size = size
        if self._size > _LARGE_CHARACTERS:
            return_large_blocks()
        if self._size > self._limit + self._prompt_size:
            self._make_room()

    def clear(self) -> None:
        self.dropped += len(self.messages)
        self.messages.clear()
        self._size = self._prompt_size = 0

    @property
    def _excess(self) -> int:
        """The characters to free. They include an eighth of the limit, for the next messages."""
        return self._size - self._prompt_size - self._limit * 7 // 8

    def _make_room(self) -> None:
        log.info("A conversation was shortened to its limit of %d characters.", self._limit)
        for shorten in (
            self._remove_old_results,
            self._drop_old_exchanges,
            self._drop_old_rounds,
            self._cut_new_results,
        ):
            if self._excess > 0:
                shorten()

    def _remove_old_results(self) -> None:
        for index, message in enumerate(self.messages[: history.latest_round(self.messages)]):
            if self._excess <= 0:
                return
            if message.role == "tool" and len(message.text) > len(history.REMOVED):
                self._set_text(index, history.REMOVED)

    def _drop_old_exchanges(self) -> None:
        prompts = [i for i, message in enumerate(self.messages) if message.role == "user"]
        self.dropped += self._drop_between([0, *prompts])

    def _drop_old_rounds(self) -> None:
        """Drop rounds of the one exchange that is left. None of its messages is stored yet."""
        self._drop_between([i for i, each in enumerate(self.messages) if each.role == "assistant"])

    def _drop_between(self, starts: list[int]) -> int:
        """Drop from the first of these indexes up to a later one, and return how many went."""
        first = end = starts[0] if starts else 0
        for start in starts[1:]:
            if self._excess > 0:
                self._size -= _total(self.messages[end:start])
                end = start
        del self.messages[first:end]
        return end - first

    def _cut_new_results(self) -> None:
        """Cut the latest results to an equal share for each call, also those still to come."""
        first = history.latest_round(self.messages) + 1
        results, calls = self.messages[first:], self.messages[first - 1].tool_calls
        room = _total(results) - self._excess
        share = max(0, room // max(1, len(calls)) - MIN_PART_CHARACTERS)
        for index, result in enumerate(results, first):
            if len(result.text) > share + len(history.CUT):
                self._set_text(index, result.text[:share] + history.CUT)

    def _set_text(self, index: int, text: str) -> None:
        old = self.messages[index]
        self.messages[index] = new = old.model_copy(update={"text": text})
        self._size += _size(new) - _size(old)


def _total(messages: Iterable[Message]) -> int:
    return sum(map(_size, messages))


def _size(message: Message) -> int:
    texts = [message.text, message.call_id]
    for call in message.tool_calls:
        texts += call.id, call.name, call.arguments
    if data := message.provider_data:
        texts.append(str(data.details or ""))
        for part in data.parts:
            texts += part.reasoning, part.signature or "", str(part.details or "")
    parts = 1 + len(message.tool_calls) + len(message.files)
    return max(parts * MIN_PART_CHARACTERS, sum(map(len, texts)))
