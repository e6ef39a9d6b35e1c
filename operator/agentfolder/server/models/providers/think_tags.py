"""Reasoning that a server leaves in the text, between tags that pydantic-ai does not look for.

Those are MiniMax's own, and a closing tag alone where the chat template wrote the opening one.
"""

import re
from collections.abc import Callable

TAGGED_PART_ID = "tagged"
"""The id of a reasoning part that was found here."""
_OPENING = "<mm:think>"
_OPENED = re.compile(r"\s*<mm:think>(?P<reasoning>.*?)(</mm:think>\s*|\Z)", re.S)
_TAG = re.compile(r"</?(mm:)?think>")
# An answer that is about such tags has them in mid-sentence, or in code.
_CLOSING = re.compile(r"(((?<=[\n.!?])|(?<=[.!?]\"))</(mm:)?think>|</(mm:)?think>(?=\n))\s*")


def split_reasoning(text: str) -> tuple[str | None, str]:
    """The reasoning, if there is any, and the answer."""
    if opened := _OPENED.match(text):
        return opened["reasoning"], text[opened.end() :]
    first = _TAG.search(text)
    closing = first and _CLOSING.match(text, first.start())
    if closing and text.count("`", 0, closing.start()) % 2 == 0:
        return text[: closing.start()], text[closing.end() :]
    return None, text


class ReasoningFilter:
    """A filter on streamed text, which drops the reasoning that it starts with."""

    def __init__(self, on_text: Callable[[str], None], *, starts_in_reasoning: bool) -> None:
        self._on_text = on_text
        self._in_reasoning = starts_in_reasoning
        self._held: str | None = ""

    def __call__(self, text: str) -> None:
        if self._held is None:
            self._on_text(text)
            return
        self._held += text
        start = self._held[:100].lstrip()
        if self._in_reasoning or start.startswith(_OPENING):
            closed = "think>" in self._held[-len(text) - 100 :]
            reasoning, answer = split_reasoning(self._held) if closed else (None, "")
            if reasoning is not None and answer:
                self._release(answer)
        elif not _OPENING.startswith(start):
            self._release(self._held.lstrip("\n"))

    def _release(self, text: str) -> None:
        self._held = None
        self._on_text(text)
