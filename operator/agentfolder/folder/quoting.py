"""Users' text, made safe to show in a message."""

import re
from collections.abc import Iterable

CURLY_QUOTES = re.compile("[\u2018\u2019\u201c\u201d\u201e]")
CURLY_QUOTES_FIX = 'replace the curly (smart) quotes with straight ones (")'
CODE_FENCE_FIX = "remove the Markdown code fence (```) around the file"

_NAME_LENGTH = 80
_LISTED_NAMES = 8
_VALUE_AFTER_NAME = re.compile("(?<=[:=]).+", re.DOTALL)


def printable(text: str, length: int) -> str:
    shown = text[:length]
    if not shown.isprintable():
        shown = "".join(
            c if c.isprintable() else c.encode("unicode_escape").decode() for c in shown
        )
    return shown + "..." * (len(text) > length)


def quoted(name: str) -> str:
    """What follows a `:` or `=` is dropped: a mistyped pair or a URL could hold a secret."""
    bare = _VALUE_AFTER_NAME.sub("...", name[: _NAME_LENGTH + 1], count=1)
    return f'"{printable(bare, _NAME_LENGTH)}"'


def listed(names: Iterable[str]) -> str:
    shown: list[str] = []
    for name in names:
        if len(shown) == _LISTED_NAMES:
            return ", ".join(shown) + " and more"
        shown.append(quoted(name))
    return ", ".join(shown)
