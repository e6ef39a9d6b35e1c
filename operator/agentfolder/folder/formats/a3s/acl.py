"""A parser of ACL, which looks like HCL but has no expressions and forgives much.

file  := item*
item  := NAME ("=" | ":") value  |  NAME STRING* "{" item* "}"
value := STRING | NUMBER | NAME | NAME "(" value* ")" | "[" value* "]" | "{" item* "}"
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.messages import CURLY_QUOTES, CURLY_QUOTES_FIX
from agentfolder.folder.syntax.nodes import ParseError, count_values, run_parser

_MAX_ITEMS = 10_000
_MAX_TOKEN_BYTES = 256 * 1024
_TOKEN = re.compile(
    r"""(?P<comment>[\#/].*)
    | (?P<string> (?P<quote>["']) (?P<text>(?>(?!(?P=quote))[^\\\n]|\\.)*+) (?P<end>(?P=quote))? )
    | (?P<number>-?(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?)
    | (?P<name>[^\W\d]\w*+)
    | (?P<mark><<|[-{}\[\]()=:,])
    """
    f"| (?P<curly>{CURLY_QUOTES.pattern})",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(.)")
_ESCAPES = {'"': {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", '"': '"'}, "'": {"'": "'"}}
_KEYWORDS = {"true": True, "false": False, "null": None}


class Call(NamedTuple):
    function: str
    arguments: list["Value"]


class Attribute(NamedTuple):
    value: "Value"
    line: int


class Block(NamedTuple):
    """The file itself, a named block, or an object."""

    name: str
    labels: list[str]
    line: int
    attributes: dict[str, Attribute]
    blocks: list["Block"]


Value = str | float | bool | None | Call | Block | list["Value"]


class _Token(NamedTuple):
    kind: str
    """`string`, `number`, `name`, `end`, or the punctuation itself."""
    text: str
    line: int


def parse_acl(file: FileContext, text: str) -> Block | None:
    """None after a syntax error."""
    return run_parser(file, lambda: _Parser(file, text).document())


def _tokens(file: FileContext, text: str) -> Iterator[_Token]:
    """Characters that start no token are skipped, as upstream skips them."""
    line, counted = 1, 0
    for found in _TOKEN.finditer(text):
        line += text.count("\n", counted, found.start())
        counted, kind = found.start(), found.lastgroup or ""
        count_values(file, line, 0)
        if len(found[0].encode()) > _MAX_TOKEN_BYTES:
            raise ParseError(
                FolderCode.TOO_COMPLEX, line, "a string or name is over 256 KiB; shorten it"
            )
        if kind == "curly":
            raise _invalid(line, CURLY_QUOTES_FIX)
        if kind == "string":
            if not found["end"]:
                file.warn(
                    FolderCode.INVALID_ACL, line, "a string runs to the end of the line; close it"
                )
            yield _Token(kind, _unescaped(found["text"], _ESCAPES[found["quote"]]), line)
        elif kind != "comment":
            yield _Token(found[0] if kind == "mark" else kind, found[0], line)
    while True:
        yield _Token("end", "", line)


def _unescaped(text: str, escapes: dict[str, str]) -> str:
    return _ESCAPE.sub(lambda escape: escapes.get(escape[1], escape[0]), text)


class _Parser:
    def __init__(self, file: FileContext, text: str) -> None:
        self._file = file
        self._tokens = _tokens(file, text)
        self._next = next(self._tokens)

    def document(self) -> Block:
        root = Block("", [], 1, {}, [])
        while self._next.kind != "end":
            token = self._take()
            if token.kind != "name" or not self._item(token, root, 0):
                cause = 'expected name = value, or name "label" { ... }; ACL has no expressions'
                raise _invalid(token.line, f"{cause} or /* */, and a comment starts with #")
        return root

    def _take(self) -> _Token:
        token, self._next = self._next, next(self._tokens)
        return token

    def _item(self, name: _Token, parent: Block, depth: int) -> bool:
        """Whether `name` starts an attribute or a block."""
        _check_count(len(parent.attributes) + len(parent.blocks), name.line)
        if self._next.kind in ("=", ":"):
            self._take()
            parent.attributes[name.text] = Attribute(self._value(depth), name.line)
            return True
        labels = []
        while self._next.kind == "string" and name.kind == "name":
            labels.append(self._take().text)
        if self._next.kind != "{":
            return False
        self._take()
        parent.blocks.append(self._body(Block(name.text, labels, name.line, {}, []), depth + 1))
        return True

    def _body(self, block: Block, depth: int) -> Block:
        """Stray tokens are skipped, and the last brace may be missing."""
        count_values(self._file, block.line, depth)
        while (token := self._take()).kind not in ("}", "end"):
            if token.kind in ("name", "string"):
                self._item(token, block, depth)
        return block

    def _value(self, depth: int) -> Value:
        token = self._take()
        if token.kind == "name" and self._next.kind == "(":
            return Call(token.text, self._values(self._take(), ")", depth + 1))
        if token.kind == "name":
            return _KEYWORDS.get(token.text, token.text)
        if token.kind == "string":
            return token.text
        if token.kind == "number":
            return float(token.text)
        if token.kind == "[":
            return self._values(token, "]", depth + 1)
        if token.kind == "{":
            return self._body(Block("", [], token.line, {}, []), depth + 1)
        if token.kind == "<<":
            raise _invalid(token.line, "ACL has no heredoc; write one quoted line, with \\n in it")
        raise _invalid(token.line, "expected a value; write a quoted string, a number or a list")

    def _values(self, opener: _Token, closer: str, depth: int) -> list[Value]:
        count_values(self._file, opener.line, depth)
        values: list[Value] = []
        while self._next.kind != closer:
            if self._next.kind in ("end", "}", "="):
                raise _invalid(opener.line, f"a {opener.text} is never closed; add {closer}")
            if self._next.kind == ",":
                self._take()
            else:
                _check_count(len(values), opener.line)
                values.append(self._value(depth))
        self._take()
        return values


def _check_count(items: int, line: int) -> None:
    if items >= _MAX_ITEMS:
        message = f"a block or list has over {_MAX_ITEMS:,} items; remove some"
        raise ParseError(FolderCode.TOO_COMPLEX, line, message)


def _invalid(line: int, cause: str) -> ParseError:
    return ParseError(FolderCode.INVALID_ACL, line, f"invalid ACL: {cause}")
