"""The values of YAML and JSON in one shape, and the bounds that every parser keeps."""

from collections.abc import Callable
from enum import Enum, auto
from typing import TypeVar

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.limits import MAX_NESTING

_Tree = TypeVar("_Tree")


class NodeKind(Enum):
    NULL = auto()
    BOOLEAN = auto()
    NUMBER = auto()
    TEXT = auto()
    LIST = auto()
    MAP = auto()


class Node:
    """A parsed value and its line."""

    __slots__ = ("entries", "is_cut", "items", "key_lines", "kind", "line", "repeats", "text")

    entries: dict[str, "Node"]
    items: list["Node"]
    key_lines: dict[str, int]
    repeats: list[tuple[str, int]]
    """Keys that a map sets again, with the line. The last value is kept."""

    def __init__(self, kind: NodeKind, line: int, text: str = "") -> None:
        self.kind = kind
        self.line = line
        self.text = text
        self.is_cut = False
        """A YAML comment follows that looks like the rest of the value, as in `order #12`."""
        if kind is NodeKind.LIST:
            self.items = []
        elif kind is NodeKind.MAP:
            self.entries, self.key_lines, self.repeats = {}, {}, []

    @property
    def is_scalar(self) -> bool:
        return self.kind not in (NodeKind.LIST, NodeKind.MAP)

    def put(self, key: str, line: int, value: "Node") -> None:
        if key in self.entries:
            self.repeats.append((key, line))
        self.entries[key] = value
        self.key_lines[key] = line


class ParseError(Exception):
    """A syntax error, which `run_parser` turns into a finding."""

    def __init__(self, code: FolderCode, line: int, message: str) -> None:
        self.code, self.line, self.message = code, line, message


class _BudgetSpentError(Exception):
    pass


def too_deep(line: int) -> ParseError:
    message = f"values are nested too deep, past the depth limit of {MAX_NESTING}; flatten them"
    return ParseError(FolderCode.TOO_COMPLEX, line, message)


def count_values(file: FileContext, line: int, depth: int, values: int = 1) -> None:
    """Enforces the limits on nesting and on values. `depth` is the number of open collections."""
    if depth > MAX_NESTING:
        raise too_deep(line)
    if not file.spend_budget(line, values):
        raise _BudgetSpentError


def run_parser(file: FileContext, parse: Callable[[], _Tree]) -> _Tree | None:
    """Runs a parser. None after an error."""
    try:
        return parse()
    except ParseError as failure:
        file.error(failure.code, failure.line, failure.message)
    except _BudgetSpentError:
        pass
    return None
