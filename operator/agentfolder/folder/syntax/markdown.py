"""Markdown files with YAML frontmatter."""

from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.frontmatter import DELIMITER, near_miss_in
from agentfolder.folder.syntax.nodes import Node, NodeKind
from agentfolder.folder.syntax.text import decode
from agentfolder.folder.syntax.yaml_nodes import parse_yaml

NEVER_CLOSED = "the frontmatter is never closed; end it with a line of exactly ---"
NO_MAP = 'expected lines of "key: value"; put a colon and a space after each key'


class Body(NamedTuple):
    """The text below a file's frontmatter."""

    text: str
    line: int
    """Where `text` starts in the file."""


class MarkdownDocument(NamedTuple):
    """A Markdown file's parsed frontmatter and its body."""

    fields: Fields
    body: Body
    has_frontmatter: bool
    near_miss: str | None = None
    """Why what looks like frontmatter is not, and the fix."""


def body_of(text: str, line: int = 1) -> Body:
    """Without leading blank lines and trailing space. The first line keeps its indent."""
    text = text.rstrip()
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    return Body(text[start:], line + text.count("\n", 0, start))


def read_document(
    file: FileContext, content: bytes, *, leading_space: bool = False
) -> MarkdownDocument | None:
    """Parses a file; None when the frontmatter cannot be read.

    With `leading_space`, white space may stand before the frontmatter.
    """
    if (text := decode(file, content)) is None:
        return None
    start = len(text) - len(text.lstrip()) if leading_space else 0
    line = text.count("\n", 0, start) + 1
    text = text[start:]
    if not (opening := DELIMITER.match(text)):
        nothing = Fields(file, Node(NodeKind.MAP, 1), strict=False)
        return MarkdownDocument(nothing, body_of(text, line), False, near_miss_in(text))
    if not (closing := DELIMITER.search(text, opening.end())):
        file.error(FolderCode.INVALID_FRONTMATTER, line, NEVER_CLOSED)
        return None
    fields = yaml_fields(file, text[opening.end() : closing.start()], line + 1)
    if fields is None:
        return None
    body = body_of(text[closing.end() :], line + text.count("\n", 0, closing.start()) + 1)
    return MarkdownDocument(fields, body, True)


def yaml_fields(file: FileContext, text: str, first_line: int = 1) -> Fields | None:
    """The map that some YAML holds. None after an error."""
    if (root := parse_yaml(file, text, first_line)) is None:
        return None
    if root.kind is NodeKind.NULL:
        root = Node(NodeKind.MAP, 1)
    if root.kind is not NodeKind.MAP:
        file.error(FolderCode.WRONG_TYPE, root.line, NO_MAP)
        return None
    root.line = 1  # where a missing key is reported
    return Fields(file, root, strict=False)
