"""Put the arguments of a command into its text, and into its inline shell commands."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from agentfolder.folder.definition import Argument, CommandPart, InlineShell
from agentfolder.folder.syntax.templates import Template, VariableReference
from agentfolder.server.loop.commands.evaluation import may_evaluate
from agentfolder.server.shell_syntax import parse, source_of
from agentfolder.server.tools import ToolError

_PLAIN = re.compile(r"[\w@%+=:,./ -]*")
_MAX_QUOTED_CHARACTERS = 32_000
"""shlex takes time that grows with the square of a word's length."""
_ALL = "ARGUMENTS"


class Arguments:
    """What follows a command's name."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self.words = self.text.split()
        if len(self.text) <= _MAX_QUOTED_CHARACTERS:
            with suppress(ValueError):  # A lone apostrophe, as in "don't".
                self.words = shlex.split(self.text)

    def value(self, argument: Argument) -> str:
        if argument.position is None:
            return self.text
        return self.words[argument.position] if self.has(argument) else argument.otherwise

    def has(self, argument: Argument) -> bool:
        return argument.position is None or argument.position < len(self.words)

    def are_all_in(self, parts: Sequence[CommandPart]) -> bool:
        """Whether a text has a place for every word."""
        inner = (p for part in parts if isinstance(part, InlineShell) for p in part.parts)
        places = {part.position for part in (*parts, *inner) if isinstance(part, Argument)}
        return None in places or places >= set(range(len(self.words)))


def shell_command(inline: InlineShell, arguments: Arguments, variables: Mapping[str, str]) -> str:
    """An inline command, ready for a shell. Raises ToolError.

    A caller's text stands only in quoted assignments at the start, and the command refers to those.
    A shell does not evaluate what a variable holds, whichever quotes it stands in.
    """
    if len(arguments.text) > _MAX_QUOTED_CHARACTERS and _has_argument(inline):
        raise ToolError("The arguments are too long for a shell command.")
    pieces = [
        p.otherwise if isinstance(p, Argument) and not arguments.has(p) else p for p in inline.parts
    ]
    given: dict[str, str] = {}
    own: dict[str, str] = {}
    command = ""
    for piece, quoting in zip(pieces, _quoting(pieces), strict=True):
        if isinstance(piece, Argument):
            given |= (used := _variables_for(piece, arguments, is_quoted=quoting != "none"))
            command += _references(used, quoting)
        elif isinstance(piece, VariableReference):
            own[piece.name] = Template((piece,)).expand(variables)
            command += _references([piece.name], quoting)
        else:
            command += piece
    if not all(map(_PLAIN.fullmatch, given.values())) and may_evaluate(command):
        raise ToolError(
            "A shell command in it may evaluate the arguments as code, so they may hold only "
            "letters, digits, spaces and @%+=:,./_-"
        )
    assigned = given | {name: value for name, value in own.items() if variables.get(name) != value}
    return "".join(f"{name}={shlex.quote(value)}\n" for name, value in assigned.items()) + command


def _has_argument(inline: InlineShell) -> bool:
    return any(isinstance(part, Argument) for part in inline.parts)


def _variables_for(argument: Argument, arguments: Arguments, *, is_quoted: bool) -> dict[str, str]:
    if argument.position is not None:
        return {f"ARGUMENT_{argument.position}": arguments.value(argument)}
    if is_quoted:
        return {_ALL: arguments.text}
    return {f"ARGUMENT_{position}": word for position, word in enumerate(arguments.words)}


def _references(names: Iterable[str], quoting: str) -> str:
    forms = {
        "none": '"${%s}"',
        "string": "${%s}",
        "heredoc_body": "${%s}",
        "raw_string": "'\"${%s}\"'",
        "ansi_c_string": "'\"${%s}\"$'",
    }
    if quoting not in forms:
        raise ToolError("A placeholder cannot be put into a here-document with a quoted delimiter.")
    return " ".join(forms[quoting] % name for name in names)


def _quoting(pieces: Sequence[str | VariableReference | Argument]) -> list[str]:
    """The kind of quotes that each piece stands in."""
    texts = [piece if isinstance(piece, str) else f"${{{_ALL}}}" for piece in pieces]
    root, kinds, offset = parse("".join(texts)), [], 0
    for text in texts:
        size = len(text.encode(errors="replace"))
        node = root.named_descendant_for_byte_range(offset, offset + size)
        offset += size
        if node and node.type == "heredoc_body" and source_of(node) != text:
            kinds.append("literal")  # The reference was not read as one.
            continue
        while node and node.type in ("expansion", "concatenation"):
            node = node.parent
        is_quoted = node and node.type in ("string", "heredoc_body", "raw_string", "ansi_c_string")
        kinds.append(node.type if node and is_quoted else "none")
    return kinds
