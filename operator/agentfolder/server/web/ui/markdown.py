"""Markdown as a tree of allowed elements, which the page builds without parsing any HTML.

A node is a text, or a list of a tag, its attributes and its children.
"""

import re
import time
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from agentfolder.typedefs import Json

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Node = str | list[Any]

# A text beyond any of these limits is shown as it was written.
MAX_CHARACTERS = 200_000
MAX_PROCESSOR_SECONDS = 1.0
MAX_ELEMENTS = 20_000
MAX_DEPTH = 40
MAX_ADDRESS_CHARACTERS = 500_000
"""Of all links together: a reference repeats its address each time that it is used."""

_ALLOWED_ADDRESS = re.compile(r"https?://|mailto:", re.IGNORECASE)


class _TooComplexError(Exception):
    """The text would take too long to parse, or to draw."""


def render_markdown(text: str, seconds: float = MAX_PROCESSOR_SECONDS) -> list[Node]:
    """Raw HTML stays text, and an image becomes a link. It may take `seconds`: use a thread."""
    try:
        if len(text) <= MAX_CHARACTERS and seconds > 0:
            deadline = time.thread_time() + min(seconds, MAX_PROCESSOR_SECONDS)
            return _tree(_parser().parse(text, {"deadline": deadline}))
    except (_TooComplexError, RecursionError):
        pass
    return [["p", {"class": "plain"}, text]]


@cache
def _parser() -> "MarkdownIt":
    # Imported here, so that a server whose page nobody opens does not hold it in memory.
    from markdown_it import MarkdownIt

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:  # noqa: N802
            """Any other link stays as it was written."""
            return _ALLOWED_ADDRESS.match(url) is not None

    parser = Parser("gfm-like", {"html": False, "maxNesting": MAX_DEPTH})
    parser.block.ruler.before("table", "deadline", _check_deadline)
    parser.inline.ruler.before("text", "deadline", _check_deadline)
    # This rule guesses that `setup.py` is an address. The one that stays needs a scheme.
    parser.core.ruler.disable("linkify")
    return parser


def _check_deadline(state: Any, *_: object) -> bool:
    """A rule that matches nothing, and which the parser tries first at every position."""
    if time.thread_time() > state.env["deadline"]:
        raise _TooComplexError
    return False


def _tree(blocks: Sequence["Token"]) -> list[Node]:
    open_elements: list[list[Any]] = [[]]
    address_characters = 0
    for count, token in enumerate(_flattened(blocks)):
        address_characters += len(_address(token))
        is_too_large = count > MAX_ELEMENTS * 2 or address_characters > MAX_ADDRESS_CHARACTERS
        if is_too_large or len(open_elements) > MAX_DEPTH:
            raise _TooComplexError
        if token.nesting < 0:
            open_elements.pop()
        elif token.nesting > 0:
            open_elements[-1].append(element := _element(token))
            open_elements.append(element)
        else:
            open_elements[-1].append(_leaf(token))
    return open_elements[0]


def _flattened(blocks: Sequence["Token"]) -> Iterator["Token"]:
    for block in blocks:
        if block.type == "inline":
            yield from (
                each for each in block.children or () if each.content or each.type != "text"
            )
        elif not block.hidden:  # The paragraphs of a tight list are hidden.
            yield block


def _address(token: "Token") -> str:
    return str(token.attrs.get("href") or token.attrs.get("src") or "")


def _element(token: "Token") -> list[Any]:
    if token.tag == "a":
        return _link(token)
    attributes: Json = {}
    if "start" in token.attrs:
        attributes["start"] = token.attrs["start"]
    if "style" in token.attrs:  # A column's `text-align:right`. The policy allows no inline style.
        attributes["class"] = str(token.attrs["style"]).partition(":")[2]
    return [token.tag, attributes]


def _link(token: "Token") -> list[Any]:
    return ["a", {"href": _address(token)}]


def _leaf(token: "Token") -> Node:
    match token.type:
        case "fence" | "code_block":
            language = token.info.strip().partition(" ")[0][:40]
            return ["pre", {"language": language}, token.content.removesuffix("\n")]
        case "code_inline":
            return ["code", {}, token.content]
        case "image":
            return [*_link(token), f"Image: {token.content}" if token.content else "Image"]
        case "softbreak" | "hardbreak":
            return ["br", {}]
        case "hr":
            return ["hr", {}]
    return token.content
