"""The placeholders in a mock's body: `{{input.FIELD}}` and `{{file:PATH}}`."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any

from agentfolder.folder.limits import MAX_FILE_BYTES

_PLACEHOLDER = re.compile(
    r"\{\{ *+(?:input\.(?P<field>[^\s{}]++)"
    r"|file:(?P<file>(?>[^{}\n]|\{input\.[^\s{}]++\})++)) *+\}\}"
)
_FIELD_IN_PATH = re.compile(r"\{input\.([^\s{}]++)\}")
_LIKE_A_PLACEHOLDER = re.compile(r"\{\{ *+[A-Za-z_][\w.:/ -]*+\}\}")
ABSENT = object()
MAX_ANSWER_CHARACTERS = 2 * MAX_FILE_BYTES
"""Room for the largest body and the largest fixture."""


class NoFixtureError(Exception):
    """The call's input has chosen a file that the mock lacks."""


class AnswerTooLongError(Exception):
    """The body and what it inserts are over MAX_ANSWER_CHARACTERS."""


def unknown_placeholder(body: str) -> re.Match[str] | None:
    """The first text such as `{{order_id}}`, which inserts nothing."""
    alike = _LIKE_A_PLACEHOLDER.finditer(body)
    return next((found for found in alike if not _PLACEHOLDER.fullmatch(found[0])), None)


def fixed_files(body: str) -> Iterator[tuple[str, int]]:
    """The files that a body inserts whatever the input is, each with its position in the body."""
    for found in _PLACEHOLDER.finditer(body):
        if found["file"] and "{" not in found["file"]:
            yield posixpath.normpath(found["file"].strip()), found.start()


def filled(body: str, arguments: Mapping[str, Any], files: Mapping[str, bytes]) -> str:
    """The answer to a call. What is inserted is not searched for placeholders."""
    length = len(body)

    def text_of(field: str) -> str:
        value = field_of(arguments, field)
        return "" if value is ABSENT else as_text(value)

    def inserted(found: re.Match[str]) -> str:
        if found["field"]:
            return text_of(found["field"])
        path = _FIELD_IN_PATH.sub(lambda field: text_of(field[1]), found["file"].strip())
        if (content := files.get(posixpath.normpath(path))) is None:
            raise NoFixtureError(path)
        return content.decode("utf-8-sig", "replace")

    def within_limit(found: re.Match[str]) -> str:
        nonlocal length
        text = inserted(found)
        if (length := length + len(text) - len(found[0])) > MAX_ANSWER_CHARACTERS:
            raise AnswerTooLongError
        return text

    return _PLACEHOLDER.sub(within_limit, body)


def field_of(value: Any, dotted: str) -> Any:
    """The value at a path such as `items.0.name`, or else ABSENT."""
    for name in dotted.split("."):
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, Mapping) or name not in value:
            return ABSENT
        value = value[name]
    return value


def as_text(value: Any) -> str:
    """Text as it is, and any other value as JSON without spaces, as JavaScript writes it."""
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
