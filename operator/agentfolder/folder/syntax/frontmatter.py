"""Find the frontmatter of a Markdown file by its delimiters, without a YAML parser."""

import re

from agentfolder.folder.messages import CODE_FENCE_FIX

DELIMITER = re.compile(r"^---[^\S\n]*+(?:\n|\Z)", re.MULTILINE)
_FIRST_KEY = re.compile(r"(?>\s*+#.*+)*+\s*+([\w-]++:|\Z)")
_NEAR_MISSES = (
    (r"[^\S\n]*+\n\s*+---", "remove the blank line before it"),
    (r"---\r", "save the file with LF or CRLF line endings, not CR"),
    (r"[\s\ufeff\u200b]++---", "remove the space or invisible character before it"),
    (r"--|[\u2013\u2014]", "write three plain hyphens and nothing else"),
    (r"```.*+\n---", CODE_FENCE_FIX),
    (r"(name|description|cron):", "add that line"),
)


def near_miss_in(text: str) -> str | None:
    """The fix, if the text starts with what was probably meant as frontmatter."""
    for pattern, fix in _NEAR_MISSES:
        if re.match(pattern, text):
            return f"frontmatter is read only when the first line is exactly ---, so {fix}"
    return None


def split_frontmatter(text: str) -> tuple[str, str]:
    """Frontmatter with its delimiters, and the rest, for a format that does not parse it.

    Prose between two horizontal rules is no frontmatter.
    """
    opening = DELIMITER.match(text, len(text) - len(text.lstrip()))
    closing = opening and DELIMITER.search(text, opening.end())
    if opening and closing and _FIRST_KEY.match(text, opening.end(), closing.start()):
        return text[: closing.end()], text[closing.end() :]
    return "", text
