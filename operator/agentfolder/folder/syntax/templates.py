"""Text with references to environment variables, and a parser for each format's spelling."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
VARIABLE_NAME_RULE = "use letters, digits and _, with no digit first"
_BRACES_ONLY = re.compile(r"\$\{([A-Za-z0-9_]++)\}")
_SHELL = re.compile(rf"\$(?:\{{({VARIABLE_NAME.pattern}+)\}}|({VARIABLE_NAME.pattern}))")


class VariableReference(NamedTuple):
    name: str
    default: str | None = None
    """Used when the variable is unset or empty."""


class Template(NamedTuple):
    """Literal text and variable references, in order."""

    parts: tuple[str | VariableReference, ...] = ()

    @property
    def references(self) -> list[VariableReference]:
        return [part for part in self.parts if isinstance(part, VariableReference)]

    def expand(self, environment: Mapping[str, str]) -> str:
        """The text with its variables filled in.

        A variable without value or default gives nothing; requirements refuse that earlier.
        """
        return "".join(
            part if isinstance(part, str) else environment.get(part.name) or part.default or ""
            for part in self.parts
        )


ReferenceSyntax = Callable[[str], Template]
"""One of the parsers below."""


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


def braces_only(text: str) -> Template:
    """`${NAME}` alone."""
    return _split(_BRACES_ONLY, text)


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
