"""Findings and requirements for the HTTP headers that a folder sets for an MCP server."""

import re
from collections.abc import Iterator

from agentfolder.folder.checks.header_values import (
    CONTROL_BUT_TAB,
    SCHEMES,
    lacks_credential,
    value_problem,
)
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.messages import quoted
from agentfolder.folder.requirements import HeaderVariable, header_key
from agentfolder.folder.syntax.fields import LocatedText
from agentfolder.folder.syntax.templates import Template, VariableReference

_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_CARRIES_CREDENTIAL = re.compile("auth|key|token|secret|password|credential")
_CLIENT_HEADERS = ("accept", "mcp-session-id", "last-event-id")
_BODY_HEADERS = ("content-length", "transfer-encoding")
_ANY_TEXT = "x"


def check_names(file: FileContext, headers: dict[str, LocatedText]) -> None:
    seen = set()
    for name, (_, line) in headers.items():
        header = f"header {quoted(name)}"
        if not _NAME.fullmatch(name):
            message = f"{header} has an invalid name; use letters, digits and -"
            file.error(FolderCode.INVALID_HEADER, line, message)
        elif name.lower() in _CLIENT_HEADERS + _BODY_HEADERS:
            report = file.error if name.lower() in _CLIENT_HEADERS else file.warn
            report(
                FolderCode.INVALID_HEADER,
                line,
                f"{header} is set by the MCP client itself; remove it",
            )
        elif name.lower() in seen:
            message = f"{header} is set twice, as case does not count in its name; keep one"
            file.warn(FolderCode.INVALID_HEADER, line, message)
        seen.add(name.lower())


def check_value(
    file: FileContext, owner: str, name: str, value: LocatedText, template: Template
) -> None:
    """Reports what is wrong as written, and leaves what variables hold to the requirements."""
    header = f"header {quoted(name)}"
    if CONTROL_BUT_TAB.search(value.text):
        message = f"{header} holds a line break or control character; remove it"
        file.error(FolderCode.INVALID_HEADER, value.line, message)
    elif problem := _written_problem(name, value.text, template):
        file.warn(FolderCode.INVALID_HEADER, value.line, f"{header} {problem}")
    described, key = f"{header} of {owner}", header_key(name)
    file.context.header_variables += (
        HeaderVariable(variable, file.path, value.line, described, before, after, key)
        for variable, before, after in _variables_in(template)
    )


def _written_problem(name: str, text: str, template: Template) -> str | None:
    if not text.strip() or lacks_credential(text):
        # As left by a deploy tool that substitutes variables of its own.
        missing = "credential" if text.strip() else "value"
        return f"has no {missing}; write ${{NAME}}, and see that no tool blanks it"
    required = {name: _ANY_TEXT for name, default in template.references if default is None}
    fallback = template.expand(required)
    is_empty_secret = not fallback.strip() and _CARRIES_CREDENTIAL.search(name.lower())
    if template.references and (lacks_credential(fallback) or is_empty_secret):
        variable = quoted(template.references[-1].name)
        return f"has no credential while {variable} is unset; remove the default (:-) or fill it in"
    if template.references and str(template.parts[0]).lower() in ("bearer", "basic"):
        return "has no space after its scheme; add one"
    return value_problem(fallback)


def _variables_in(template: Template) -> Iterator[tuple[str, str, str]]:
    """Each variable between stand-ins for the text around it, which may be secret."""
    parts = template.parts
    for index, part in enumerate(parts):
        if isinstance(part, VariableReference):
            before = _stand_in(parts[max(index - 2, 0) : index])
            yield part.name, before, _stand_in(parts[index + 1 : index + 3])


def _stand_in(parts: tuple[str | VariableReference, ...]) -> str:
    text = "".join(part if isinstance(part, str) else _ANY_TEXT for part in parts).strip()
    return f"{text} " if text.lower() in SCHEMES else _ANY_TEXT * bool(text)
