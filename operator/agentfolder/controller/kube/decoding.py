"""A JSON decoder for anything that the API server sends, so that no object can end a watch.

The server stores 10,000 levels of nesting in free-form and managed fields, where Python parses
about 1,000. What lies too deep is emptied. No valid pod nests that far, so such a spec is still
refused. Managed fields can also hold bytes that are not UTF-8.
"""

import json
import re

from agentfolder.typedefs import Json

MAX_DEPTH = 64

_TOKEN = re.compile(rb'"(?>[^"\\]++|\\.)*+"|(?P<opening>[\[{])|(?P<closing>[\]}])')
_BRACES_AS_BRACKETS = bytes.maketrans(b"{}", b"[]")
_NO_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def decode(text: bytes) -> Json:
    body: Json = json.loads(parsable(text))
    return body


def parsable(text: bytes) -> bytes:
    if not text.isascii():
        text = text.decode(errors="replace").encode()
    return _emptied_at_max_depth(text) if _is_too_deep(text) else text


def _emptied_at_max_depth(text: bytes) -> bytes:
    kept, start, depth = [], 0, 0
    for token in _TOKEN.finditer(text):
        if token["opening"]:
            depth += 1
            if depth == MAX_DEPTH:
                kept.append(text[start : token.end()])
        elif token["closing"]:
            if depth == MAX_DEPTH:
                start = token.start()
            depth -= 1
    return b"".join([*kept, text[start:]])


def _is_too_deep(text: bytes) -> bool:
    """Whether it nests MAX_DEPTH levels. Every event comes through here, so it must be fast."""
    unescaped = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    # Outside strings is every other piece between quotes. Dropping `""` first leaves few pieces.
    marks = unescaped.translate(_BRACES_AS_BRACKETS, _NO_STRUCTURE).replace(b'""', b"")
    brackets = b"".join(marks.split(b'"')[::2])
    for _ in range(MAX_DEPTH - 1):
        brackets = brackets.replace(b"[]", b"")  # The innermost level.
    return bool(brackets)
