"""A lenient reader of one frontmatter value, for skills that are not valid YAML."""

import re
from itertools import takewhile

from agentfolder.folder.syntax.fields import LocatedText
from agentfolder.folder.syntax.frontmatter import split_frontmatter
from agentfolder.folder.syntax.yaml_nodes import scalar_in

_NEXT_ENTRY = re.compile(r"""["']?[\w.-]++["']? *+:(?!//)|#|---""")
_BLOCK_HEADER = re.compile(r"[|>][-+1-9]{0,2}(\s+#.*)?")
_COMMENT = re.compile(r"#(\s|\Z)")


def loose_value(text: str, key: str) -> LocatedText | None:
    """The value of the first line that starts with `key:`, with the lines that continue it.

    Quotes and blocks are read as YAML. In a plain value, `: ` and `#` are ordinary text.
    """
    found = re.search(rf"^{re.escape(key)}:(.*)$", text, re.MULTILINE)
    if not found:
        return None
    frontmatter, _ = split_frontmatter(text)
    if found.end() < len(frontmatter):
        rest = takewhile(_is_no_new_entry, frontmatter[found.end() + 1 :].split("\n"))
    else:
        rest = takewhile(_is_indented, text[found.end() + 1 :].split("\n"))
    return LocatedText(_joined([found[1], *rest]).strip(), text.count("\n", 0, found.start()) + 1)


def _is_no_new_entry(line: str) -> bool:
    return not _NEXT_ENTRY.match(line)


def _is_indented(line: str) -> bool:
    return line[:1].isspace()


def _joined(lines: list[str]) -> str:
    first, *rest = (line.strip() for line in lines)
    as_yaml = "value: " + "\n".join(lines) + "\n"
    if _BLOCK_HEADER.fullmatch(first):
        return scalar_in(as_yaml) or " ".join(filter(None, rest))
    plain = " ".join(filter(None, [first, *(line for line in rest if not _COMMENT.match(line))]))
    if not plain.startswith(("'", '"')):
        return plain
    unquoted = scalar_in(as_yaml)
    # On one line, the backslash of "C:\temp" is taken as written.
    if unquoted is not None and (unquoted.isprintable() or any(rest)):
        return unquoted
    return plain[1:-1] if len(plain) > 1 and plain[0] == plain[-1] else plain
