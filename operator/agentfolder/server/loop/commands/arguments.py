"""Put the arguments of a command into its text, and into its inline shell commands."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence

from agentfolder.folder.definition import Argument, CommandPart, InlineShell
from agentfolder.folder.syntax.templates import VariableReference
from agentfolder.server.shell_syntax import parse, read_line, source_of
from agentfolder.server.tools import ToolError

_PLAIN = re.compile(r"[\w@%+=:,./ -]*")
_MARK = "\ue000"  # A private-use character, which stands for a caller's text.
_ALL = "ARGUMENTS"


class Arguments:
    """What follows a command's name."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        try:
            self.words = shlex.split(self.text)
        except ValueError:  # A lone apostrophe, as in "don't".
            self.words = self.text.split()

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
    pieces: list[str | Argument] = []
    for part in inline.parts:
        if isinstance(part, VariableReference):
            pieces.append(variables.get(part.name) or part.default or "")
        else:
            is_missing = isinstance(part, Argument) and not arguments.has(part)
            pieces.append(part.otherwise if isinstance(part, Argument) and is_missing else part)
    values: dict[str, str] = {}
    command = ""
    for piece, quoting in zip(pieces, _quoting(pieces), strict=True):
        if isinstance(piece, Argument):
            used = _variables_for(piece, arguments, is_quoted=quoting != "none")
            values |= used
            piece = _references(used, quoting)
        command += piece
    _refuse_second_evaluation(command, values)
    return "".join(f"{name}={shlex.quote(value)}\n" for name, value in values.items()) + command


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
        raise ToolError("An argument cannot be put into a here-document with a quoted delimiter.")
    return " ".join(forms[quoting] % name for name in names)


def _quoting(pieces: Sequence[str | Argument]) -> list[str]:
    """The kind of quotes that each piece stands in."""
    texts = [f"${{{_ALL}}}" if isinstance(piece, Argument) else piece for piece in pieces]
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


def _refuse_second_evaluation(command: str, values: Mapping[str, str]) -> None:
    """No quoting protects text that the command hands on to `eval`, `sh -c` or the like."""
    risky = {name: _MARK for name, value in values.items() if not _PLAIN.fullmatch(value)}
    line = read_line(command, risky)
    if risky and (not line.is_valid or any(_MARK in code for code in line.code)):
        raise ToolError(
            "A shell command in it would evaluate the arguments as code, so they may hold only "
            "letters, digits, spaces and @%+=:,./_-"
        )
