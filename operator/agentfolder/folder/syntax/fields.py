"""Typed reading of a map. A value of the wrong type is reported, and then reads as absent."""

import math
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.json_nodes import parse_json
from agentfolder.folder.syntax.nodes import Node, NodeKind
from agentfolder.folder.syntax.text import decode

MAX_UINT32 = 2**32 - 1
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9_]{0,39}|0[xob][0-9a-f_]{1,64})", re.IGNORECASE)


class LocatedText(NamedTuple):
    """Text, and the line of the file that it is on."""

    text: str
    line: int


def integer_in(text: str) -> int | None:
    try:
        return int(text, 0) if _INTEGER.fullmatch(text) else None
    except ValueError:
        return None


def json_fields(file: FileContext, content: bytes) -> "Fields | None":
    """The object that a JSON file holds. None after an error."""
    text = decode(file, content)
    root = None if text is None else parse_json(file, text)
    if root is None:
        return None
    if root.kind is not NodeKind.MAP:
        file.error(
            FolderCode.WRONG_TYPE, root.line, "the file must hold one JSON object; wrap it in {}"
        )
        return None
    return Fields(file, root, strict=True)


class Fields:
    """The keys of one YAML or JSON map, with a reader for each type.

    Null is absent. Unless `strict`, any scalar is text and quoted digits are a number.
    """

    def __init__(self, file: FileContext, node: Node, *, strict: bool, prefix: str = "") -> None:
        self.file = file
        self.node = node
        self._strict = strict
        self._prefix = prefix
        self._wrong: set[str] = set()

    def __iter__(self) -> Iterator[str]:
        return iter(self.node.entries)

    def __contains__(self, key: str) -> bool:
        return self.value(key) is not None

    def value(self, key: str) -> Node | None:
        node = self.node.entries.get(key)
        return None if node is None or node.kind is NodeKind.NULL else node

    def line(self, key: str) -> int:
        """The line of the key, or else of the map that lacks it."""
        return self.node.key_lines.get(key, self.node.line)

    def label(self, key: str) -> str:
        return quoted(self._prefix + key)

    def is_wrong(self, *keys: str) -> bool:
        """Whether a type error was reported, so that nothing more should be said of a key."""
        return not self._wrong.isdisjoint(keys)

    def error(self, code: FolderCode, key: str, predicate: str) -> None:
        self.file.error(code, self.line(key), f"{self.label(key)} {predicate}")

    def warn(self, code: FolderCode, key: str, predicate: str) -> None:
        self.file.warn(code, self.line(key), f"{self.label(key)} {predicate}")

    def no_effect(self, *keys: str) -> None:
        for key in keys:
            if key in self:
                self.file.no_effect(self.line(key), self.label(key))

    def wrong_type(self, key: str, expected: str, line: int | None = None) -> None:
        self._wrong.add(key)
        message = f"{self.label(key)} has the wrong type; write {expected}"
        self.file.error(FolderCode.WRONG_TYPE, line or self.line(key), message)

    def unknown(self, key: str, known: Collection[str]) -> None:
        fix = self.file.suggest(key, known, "remove it")
        message = f"unknown key {self.label(key)} is ignored; {fix}"
        self.file.warn(FolderCode.UNKNOWN_KEY, self.line(key), message)

    def warn_of_unknown(self, known: Collection[str]) -> None:
        for key in self:
            if key not in known:
                self.unknown(key, known)

    def text(self, key: str) -> str | None:
        if (node := self.value(key)) is None:
            return None
        if self._is_text(node):
            return node.text
        self.wrong_type(key, "text, in quotes")
        return None

    def word(self, key: str) -> str | None:
        """Text without the line break that ends a `>` or `|` block."""
        text = self.text(key)
        return text and text.rstrip("\n")

    def required_text(self, key: str, fix: str) -> str:
        """Trimmed; empty after an error."""
        text = (self.text(key) or "").strip()
        if not text and not self.is_wrong(key):
            self.error(FolderCode.MISSING_KEY, key, f"is missing or blank; {fix}")
        return text

    def boolean(self, key: str) -> bool | None:
        if (node := self.value(key)) is None:
            return None
        if node.kind is NodeKind.BOOLEAN:
            return node.text.lower() == "true"
        self.wrong_type(key, "true or false, without quotes")
        return None

    def integer(self, key: str, low: int = 0, high: int = MAX_UINT32) -> int | None:
        if (node := self.value(key)) is None:
            return None
        digits = node.text.rstrip("\n")
        number = integer_in(digits) if node.kind is NodeKind.NUMBER or not self._strict else None
        if number is None:
            self.wrong_type(key, "a whole number such as 10, without quotes")
        elif not low <= number <= high:
            self.error(FolderCode.INVALID_VALUE, key, f"is out of range; write {low} to {high}")
            return None
        return number

    def number(self, key: str) -> float | None:
        """A finite number. Only for JSON, whose numbers Python reads as they are."""
        if (node := self.value(key)) is None:
            return None
        if node.kind is NodeKind.NUMBER and math.isfinite(number := float(node.text)):
            return number
        self.wrong_type(key, "a number, without quotes")
        return None

    def texts(
        self, key: str, expected: str = 'a list, such as ["a", "b"]'
    ) -> list[LocatedText] | None:
        nodes = self._list(key, expected)
        if nodes is None:
            return None
        if wrong := next((node for node in nodes if not self._is_text(node)), None):
            self.wrong_type(key, "each item as text, in quotes", wrong.line)
        return [LocatedText(node.text, node.line) for node in nodes if self._is_text(node)]

    def words(self, key: str) -> list[LocatedText] | None:
        """A list whose items are each read as `word` reads one."""
        items = self.texts(key)
        return items and [LocatedText(text.rstrip("\n"), line) for text, line in items]

    def text_or_texts(self, key: str) -> list[LocatedText] | None:
        node = self.value(key)
        if node is not None and node.kind is NodeKind.TEXT:
            return [LocatedText(node.text, self.line(key))]
        return self.texts(key, "text, or a list of texts")

    def names(self, key: str) -> list[LocatedText] | None:
        """A list, or text with commas or line breaks. Items are trimmed, and empty ones dropped."""
        if (node := self.value(key)) is None:
            return None
        if node.kind is NodeKind.TEXT:
            line, text = self.line(key), node.text.replace("\n", ",")
            names = text.split(",") if self.file.spend_budget(line, text.count(",")) else []
            items = [LocatedText(name, line) for name in names]
        elif node.kind is NodeKind.LIST and all(item.is_scalar for item in node.items):
            items = [LocatedText(n.text, n.line) for n in node.items if n.kind is not NodeKind.NULL]
        else:
            self.wrong_type(key, "a list of names, or names with commas between them")
            return None
        return [LocatedText(text.strip(), line) for text, line in items if text.strip()]

    def text_map(self, key: str) -> dict[str, LocatedText]:
        section = self.section(key)
        for name, node in section.node.entries.items():
            if not self._is_text(node):
                section.wrong_type(name, "text, in quotes")
        return {
            name: LocatedText(node.text, section.line(name))
            for name, node in section.node.entries.items()
            if self._is_text(node)
        }

    def section(self, key: str) -> "Fields":
        """A nested map; an empty one if there is none."""
        node = self.value(key)
        if node is not None and node.kind is not NodeKind.MAP:
            self.wrong_type(key, "a map of keys and values")
        if node is None or node.kind is not NodeKind.MAP:
            node = Node(NodeKind.MAP, self.line(key))
        return self._nested(key, node)

    def sections(self, key: str) -> list["Fields"]:
        nodes = self._list(key, "a list of maps") or []
        if wrong := next((node for node in nodes if node.kind is not NodeKind.MAP), None):
            self.wrong_type(key, "each item as a map of keys and values", wrong.line)
        return [self._nested(key, node) for node in nodes if node.kind is NodeKind.MAP]

    def with_node(self, node: Node) -> "Fields":
        """Another map of the same file, read by the same rules."""
        return Fields(self.file, node, strict=self._strict)

    def _nested(self, key: str, node: Node) -> "Fields":
        # Only the nearest parent, cut short, so that a label never loses the key itself.
        return Fields(self.file, node, strict=self._strict, prefix=f"{key[:32]}.")

    def _list(self, key: str, expected: str) -> list[Node] | None:
        if (node := self.value(key)) is None:
            return None
        if node.kind is NodeKind.LIST:
            return node.items
        self.wrong_type(key, expected)
        return None

    def _is_text(self, node: Node) -> bool:
        lenient = not self._strict and node.kind in (NodeKind.NUMBER, NodeKind.BOOLEAN)
        return node.kind is NodeKind.TEXT or lenient
