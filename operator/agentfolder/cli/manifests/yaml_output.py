"""Manifests as YAML that diffs well and that kubectl reads back byte for byte.

PyYAML's emitter gives up block style for any text with a tab or a trailing space, and leaves
bare some words that kubectl reads as booleans or numbers (`y`, `1e3`).
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import click

_PLAIN = re.compile(r"[A-Za-z_/]([-\w./:@=]*[\w/])?", re.ASCII)
_KEYWORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
# What YAML forbids or reads as a line break, and the marks that reorder text on screen.
_NEEDS_ESCAPE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def print_documents(documents: Iterable[dict[str, Any]]) -> None:
    """Print YAML as bytes, so that neither the locale nor the platform's line ends change it."""
    for index, document in enumerate(documents):
        click.echo(b"---\n" * (index > 0) + as_yaml(document).encode(), nl=False)


def as_yaml(document: dict[str, Any]) -> str:
    return "".join(f"{line}\n" for line in _collection(document, ""))


def _collection(value: dict[str, Any] | list[Any], indent: str) -> Iterator[str]:
    inner = f"{indent}  "
    if isinstance(value, dict):
        for key, item in value.items():
            if _is_nested(item):
                yield f"{indent}{_inline(key)}:"
                yield from _collection(item, inner)
            else:
                yield f"{indent}{_inline(key)}: {_scalar(item, inner)}"
        return
    for item in value:
        if _is_nested(item):
            first, *rest = _collection(item, inner)
            yield from (f"{indent}- {first.removeprefix(inner)}", *rest)
        else:
            yield f"{indent}- {_scalar(item, inner)}"


def _is_nested(value: object) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _scalar(value: object, indent: str) -> str:
    if not isinstance(value, str):
        return json.dumps(value)
    if "\n" not in value or value.isspace():
        return _inline(value)
    # Such a block needs an indentation indicator, which kustomize drops before a tab.
    if value[0].isspace() or _NEEDS_ESCAPE.search(value):
        return _quoted_lines(value, indent)
    return _block(value, indent)


def _inline(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.lower() not in _KEYWORDS:
        return text
    return f"'{text}'" if _reads_better_in_single_quotes(text) else f'"{_escaped(text)}"'


def _reads_better_in_single_quotes(text: str) -> bool:
    return '"' in text and "'" not in text and text.isprintable()


def _escaped(text: str) -> str:
    as_json = json.dumps(text, ensure_ascii=False)[1:-1]
    return _NEEDS_ESCAPE.sub(lambda match: f"\\u{ord(match[0]):04x}", as_json)


def _block(text: str, indent: str) -> str:
    chomping = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    lines = text.removesuffix("\n").split("\n")
    return "\n".join([f"|{chomping}", *(line and indent + line for line in lines)])


def _quoted_lines(text: str, indent: str) -> str:
    """Quoted text with one line of YAML for each of its lines, as a file with CRLF needs."""
    lines = (_escaped(line) for line in re.findall(".*\n|.+", text))
    return '"\\\n' + "\\\n".join(indent + re.sub("^ ", r"\\ ", line) for line in lines) + '"'
