"""Find the code in Markdown: fenced blocks, and spans in backticks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_OPENING = re.compile(
    r"^[ \t>]*+(?P<fence>`{3,}+(?=[^`\n]*+$)|~{3,}+)(?P<info>.*+)\n?"
    r"|(?<!\S)!`(?P<marked>[^`]++)`(?!`)"
    r"|(?<!`)(?P<ticks>`{1,3}+)(?!`)(?P<span>.+?)(?<!`)(?P=ticks)(?!`)",
    re.MULTILINE,
)
_CLOSING = re.compile(r"^[ \t>]*+(`{3,}+|~{3,}+)[ \t]*+$", re.MULTILINE)


class CodeBlock(NamedTuple):
    """A fenced block or a span. `start` and `end` include its delimiters."""

    start: int
    end: int
    code: str
    is_marked: bool
    """A `!` stands before the span, or after the opening fence."""


def code_blocks(text: str) -> Iterator[CodeBlock]:
    position = 0
    while found := _OPENING.search(text, position):
        if found["fence"]:
            block = _fenced(text, found)
        else:
            code = found["marked"] or found["span"]
            block = CodeBlock(found.start(), found.end(), code, bool(found["marked"]))
        position = block.end
        yield block


def _fenced(text: str, opening: re.Match[str]) -> CodeBlock:
    fence, start = opening["fence"], opening.start("fence")
    for closing in _CLOSING.finditer(text, opening.end()):
        if closing[1].startswith(fence):
            is_marked = fence[0] == "`" and opening["info"].strip() == "!"
            return CodeBlock(start, closing.end(), text[opening.end() : closing.start()], is_marked)
    return CodeBlock(start, len(text), text[opening.end() :], False)
