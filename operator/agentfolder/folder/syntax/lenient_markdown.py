"""Markdown files whose frontmatter is read even where it is not valid YAML."""

import re
from collections.abc import Collection

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.frontmatter import DELIMITER, near_miss_in
from agentfolder.folder.syntax.markdown import NEVER_CLOSED, NO_MAP, MarkdownDocument, body_of
from agentfolder.folder.syntax.nodes import Node, NodeKind
from agentfolder.folder.syntax.text import decode
from agentfolder.folder.syntax.yaml_nodes import parse_yaml

_KEY = re.compile(r"""(?P<indent>\s*+)["']?(?P<key>[\w-]++)["']?[ \t]*+:(?P<value>.*)""")
_KEY_WITHOUT_COLON = re.compile(r"(?P<indent>)(?P<key>[\w-]++)[ \t=\uff1a]++(?P<value>.*)")
_FIRST_KEY = re.compile(r"\s*+[\w-]++:")
_LEADING_SPACE = re.compile(r"[\s\ufeff\u200b]*+")
_INDENT = re.compile(r"^[ \t\xa0]++", re.MULTILINE)
_BLOCK_HEADER = re.compile(r"[|>][-+1-9]{0,2}")


class LenientFile(FileContext):
    """A file whose mistakes are only warnings."""

    def error(self, code: FolderCode, line: int | None, message: str) -> None:
        self.failed = True
        self.warn(code, line, message)


class _Attempt(FileContext):
    """A parse whose findings are held back, as another may replace it."""

    def __init__(self, file: FileContext, text: str, line: int) -> None:
        super().__init__(file.context, file.path)
        self.findings: list[tuple[FolderCode, int | None, str]] = []
        self.root = parse_yaml(self, text, line)

    def error(self, code: FolderCode, line: int | None, message: str) -> None:
        self.findings.append((code, line, message))

    warn = error

    @property
    def map(self) -> Node | None:
        return self.root if self.root and self.root.kind is NodeKind.MAP else None

    @property
    def is_too_complex(self) -> bool:
        codes = (code for code, _, _ in self.findings)
        return self.context.values_left < 0 or FolderCode.TOO_COMPLEX in codes


class _Entry:
    """The lines of one top-level key."""

    def __init__(self, key: str, value: str, line: int) -> None:
        self.key, self.line, self.lines = key, line, [value.strip()]
        self.is_prose = "<example>" in value and not value.rstrip().endswith("</example>")
        self.is_nested = not self.lines[0] or bool(_BLOCK_HEADER.fullmatch(self.lines[0]))

    @property
    def needs_quotes(self) -> bool:
        """Whether it is text that YAML takes for a list or a map, as in `[a] [b]` or `a: b`."""
        value = self.lines[0]
        if value.startswith("["):
            return "]" in value[:-1]
        return ": " in value and value[0] not in "{\"'"

    def add(self, line: str) -> None:
        self.lines.append(line)
        self.is_prose |= "<example>" in line or line[:1] not in " \t\xa0#-"
        self.is_prose &= not line.rstrip().endswith("</example>")

    def ends_at(self, found: re.Match[str], known: Collection[str]) -> bool:
        """Whether a line that looks like a key is one. In prose, `user: Hello` is not."""
        if found["key"] in known:
            return not (found["indent"] and self.is_nested)
        return not (found["indent"] or self.is_prose or found["value"][:1].strip())

    def value(self, file: FileContext) -> Node:
        """As YAML if it is that on its own, and else as the text that was written."""
        text = "\n".join(self.lines)
        spaced = _INDENT.sub(lambda indent: " " * len(indent[0].expandtabs(2)), text)
        parsed = _Attempt(file, f"value: {spaced}\n", self.line).map
        if parsed and len(parsed.entries) == 1:
            return parsed.entries["value"]
        text = "\n".join(line.strip() for line in self.lines[self.is_nested :]).strip()
        if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
            text = text[1:-1]
        return Node(NodeKind.TEXT, self.line, text)


def read_lenient_document(
    file: FileContext, content: bytes, known: Collection[str]
) -> MarkdownDocument | None:
    """Parses a file. None after an error.

    `known` are the keys that the caller reads, which are never taken for part of another's text.
    """
    if (text := decode(file, content)) is None:
        return None
    start = space.end() if (space := _LEADING_SPACE.match(text)) else 0
    line = text.count("\n", 0, start) + 1
    opening = DELIMITER.match(text := text[start:])
    closing = opening and DELIMITER.search(text, opening.end())
    if opening and not closing and _FIRST_KEY.match(text, opening.end()):
        file.error(FolderCode.INVALID_FRONTMATTER, line, NEVER_CLOSED)
        return None
    lenient = LenientFile(file.context, file.path)
    if not (opening and closing):
        nothing = Fields(lenient, Node(NodeKind.MAP, 1), strict=False)
        near_miss = None if opening else near_miss_in(text)
        return MarkdownDocument(nothing, body_of(text, line), False, near_miss)
    if (root := _frontmatter(file, text[opening.end() : closing.start()], line + 1, known)) is None:
        return None
    root.line = 1  # where a missing key is reported
    body = body_of(text[closing.end() :], line + text.count("\n", 0, closing.start()) + 1)
    return MarkdownDocument(Fields(lenient, root, strict=False), body, True)


def _frontmatter(file: FileContext, text: str, line: int, known: Collection[str]) -> Node | None:
    attempt = _Attempt(file, text, line)
    if attempt.root and attempt.root.kind is NodeKind.NULL:
        return Node(NodeKind.MAP, line)
    if attempt.map or attempt.is_too_complex:
        for finding in attempt.findings:
            (file.warn if attempt.map else file.error)(*finding)
        return attempt.map
    if not file.spend_budget(line, text.count("\n")):
        return None
    _, failed_line, cause = attempt.findings[-1] if attempt.root is None else (None, line, NO_MAP)
    root = Node(NodeKind.MAP, line)
    for entry in _entries(text, line, known):
        root.put(entry.key, entry.line, entry.value(file))
        if entry.line == failed_line and entry.needs_quotes:
            cause = f"invalid YAML: the value of {quoted(entry.key)} needs quotes; add them"
    message = f"{cause} (the file still loads, with each key read on its own)"
    file.warn(FolderCode.INVALID_YAML, failed_line, message)
    return root


def _entries(text: str, first_line: int, known: Collection[str]) -> list[_Entry]:
    entries: list[_Entry] = []
    for number, line in enumerate(text.split("\n"), first_line):
        found = _KEY.match(line)
        if not found and not (entries and entries[-1].is_prose):
            found = _KEY_WITHOUT_COLON.match(line)
            found = found if found and found["key"] in known else None
        if found and (not entries or entries[-1].ends_at(found, known)):
            entries.append(_Entry(found["key"], found["value"], number))
        elif entries:
            entries[-1].add(line)
    return entries
