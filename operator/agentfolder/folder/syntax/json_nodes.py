"""Strict JSON, with the line of every key and item."""

import json
import re

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.messages import CODE_FENCE_FIX, CURLY_QUOTES, CURLY_QUOTES_FIX
from agentfolder.folder.syntax.nodes import Node, NodeKind, ParseError, count_values, run_parser

_SPACE = re.compile(r"[ \t\n\r]*")
_STRING = re.compile(r'"(?>[^"\\\n]++|\\.)*+"')
_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_KEYWORDS = {"true": NodeKind.BOOLEAN, "false": NodeKind.BOOLEAN, "null": NodeKind.NULL}


def parse_json(file: FileContext, text: str) -> Node | None:
    """None after a syntax error."""
    return run_parser(file, _Parser(file, text).document)


class _Parser:
    def __init__(self, file: FileContext, text: str) -> None:
        self._file = file
        self._text = text.rstrip(" \t\n\r")
        self._position = 0
        self._line = 1

    def document(self) -> Node:
        if not self._peek():
            raise _invalid(1, "the file is empty; write {} or remove it")
        root = self._value(0)
        if self._peek():
            raise self._unexpected("the end of the file")
        return root

    def _peek(self) -> str:
        """The next character that is not white space; empty at the end."""
        if space := _SPACE.match(self._text, self._position):
            self._line += space[0].count("\n")
            self._position = space.end()
        return self._text[self._position : self._position + 1]

    def _take(self, character: str) -> bool:
        found = self._peek() == character
        self._position += found
        return found

    def _value(self, depth: int) -> Node:
        first = self._peek()
        count_values(self._file, self._line, depth + (first in ("{", "[")))
        if first in ("{", "["):
            return self._collection(first, depth + 1)
        if first == '"':
            return Node(NodeKind.TEXT, self._line, self._string())
        if not (literal := _LITERAL.match(self._text, self._position)):
            raise self._unexpected("a value (text needs double quotes)")
        self._position = literal.end()
        return Node(_KEYWORDS.get(literal[0], NodeKind.NUMBER), self._line, literal[0])

    def _collection(self, opener: str, depth: int) -> Node:
        kind, closer = (NodeKind.MAP, "}") if opener == "{" else (NodeKind.LIST, "]")
        node = Node(kind, self._line)
        self._position += 1
        if self._take(closer):
            return node
        while True:
            if kind is NodeKind.MAP:
                self._entry(node, depth)
            else:
                node.items.append(self._value(depth))
            if self._take(closer):
                return node
            if not self._take(","):
                raise self._unexpected(f"a comma or {closer}")
            comma_line = self._line
            if self._peek() == closer:
                raise _invalid(comma_line, f"a trailing comma stands before {closer}; remove it")

    def _entry(self, node: Node, depth: int) -> None:
        if self._peek() != '"':
            raise self._unexpected("a key in double quotes")
        key, line = self._string(), self._line
        if not self._take(":"):
            raise self._unexpected("a colon after the key")
        node.put(key, line, self._value(depth))

    def _string(self) -> str:
        if not (string := _STRING.match(self._text, self._position)):
            raise self._unexpected("a closing quote on this line (a line break is written \\n)")
        self._position = string.end()
        try:
            text: str = json.loads(string[0])
            text.encode()  # an escape can spell half a character
        except ValueError:
            cause = "text holds a tab, a control character or a bad escape; write \\t or \\\\"
            raise _invalid(self._line, cause) from None
        return text

    def _unexpected(self, expected: str) -> ParseError:
        rest = self._text[self._position :].partition("\n")[0]
        line_start = self._text.rfind("\n", 0, self._position) + 1
        if not rest:
            cause = f"the file ends too early; add {expected}"
        elif rest.startswith(("//", "/*", "#")):
            cause = "JSON has no comments; remove the comment"
        elif CURLY_QUOTES.search(self._text[line_start : self._position] + rest):
            cause = CURLY_QUOTES_FIX
        elif rest.startswith("```"):
            cause = CODE_FENCE_FIX
        elif rest[0] == "'":
            cause = "JSON has no single quotes; use double quotes"
        elif not rest[0].isprintable():
            cause = "the line holds a non-breaking space or an invisible character; remove it"
        else:
            cause = f"expected {expected}"
        return _invalid(self._line, cause)


def _invalid(line: int, cause: str) -> ParseError:
    return ParseError(FolderCode.INVALID_JSON, line, f"invalid JSON: {cause}")
