"""The ways in which formats refer to environment variables."""

import re
from collections.abc import Callable

from agentfolder.folder.syntax.templates import Template, VariableReference

VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
VARIABLE_NAME_RULE = "use letters, digits and _, with no digit first"
_PLAIN = re.compile(r"\$\{([A-Za-z0-9_]++)\}")
_SHELL = re.compile(rf"\$(?:\{{({VARIABLE_NAME.pattern}+)\}}|({VARIABLE_NAME.pattern}))")

Syntax = Callable[[str], Template]


def literal(text: str) -> Template:
    return Template((text,) if text else ())


def with_defaults(text: str) -> Template:
    """`${NAME}` and `${NAME:-default}`. Any other span up to a `}` stays as written."""
    parts: list[str | VariableReference] = []
    taken = position = 0
    while (start := text.find("${", position)) >= 0 and (end := text.find("}", start)) >= 0:
        position = end + 1
        name, has_default, default = text[start + 2 : end].partition(":-")
        if VARIABLE_NAME.fullmatch(name):
            parts += [text[taken:start], VariableReference(name, default if has_default else None)]
            taken = position
    return Template(tuple(part for part in (*parts, text[taken:]) if part))


def plain(text: str) -> Template:
    """`${NAME}` alone."""
    return _split(_PLAIN, text)


def shell_style(text: str) -> Template:
    """`$NAME` and `${NAME}`, which give nothing when the variable is unset."""
    return _split(_SHELL, text, default="")


def _split(pattern: re.Pattern[str], text: str, default: str | None = None) -> Template:
    parts: list[str | VariableReference] = []
    taken = 0
    for found in pattern.finditer(text):
        parts += [text[taken : found.start()], VariableReference(found[1] or found[2], default)]
        taken = found.end()
    return Template(tuple(part for part in (*parts, text[taken:]) if part))
