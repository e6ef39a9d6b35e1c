"""Read a shell command line without running it. What it does at run time can differ."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_CHARACTERS = 128 * 1024
"""Linux starts no process with a longer argument."""
_MAX_SHELLS = 4
_MAX_WORD_NESTING = 16
_WRAPPER_WORDS = 8
_WRAPPERS = frozenset(
    {
        *("builtin", "command", "env", "exec", "nice", "noglob", "nohup", "setsid", "stdbuf"),
        *("sudo", "time", "timeout", "watch", "xargs"),
    }
)
_SHELL = re.compile(r"(a|ba|da|k|z)?sh")
_INTERPRETER = re.compile(r"python[\d.]*|node|perl|ruby|php")
_CODE_FLAG = re.compile(r"-[a-z]*[cer]|--eval")
_ESCAPE = re.compile(r"\\\n|\\(.)")
_ESCAPE_IN_QUOTES = re.compile(r'\\\n|\\([$`"\\])')
_COMPARES_NUMBERS = re.compile(r"\s-(eq|ne|[lg][te]|v)\s")


@dataclass
class ShellLine:
    """What a command line is seen to do."""

    commands: list[list[str]] = field(default_factory=list)
    """The words of each simple command, with and without wrappers such as `timeout 5`."""
    sources: list[str] = field(default_factory=list)
    """The same commands as they are written."""
    inputs: list[str] = field(default_factory=list)
    """What redirections read, and what loops go over."""
    outputs: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    """Texts that are evaluated a second time, as by `eval`, `python -c` or arithmetic."""
    is_valid: bool = True


def parse(text: str) -> "Node":
    """The syntax tree of a line for bash."""
    # Imported late: most agents run no shell.
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    parser = Parser(Language(tree_sitter_bash.language()))
    return parser.parse(text.encode(errors="replace")).root_node


def source_of(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def read_line(text: str, environment: Mapping[str, str]) -> ShellLine:
    """Reads a line, and the lines that it gives to other shells, with variables filled in."""
    reader = _Reader(dict(environment))
    reader.read(text, depth=0)
    return reader.line


def _descendants(root: "Node") -> Iterator["Node"]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.named_children)


class _Reader:
    def __init__(self, variables: dict[str, str]) -> None:
        self.line = ShellLine()
        self._variables = variables
        self._characters_left = 4 * MAX_CHARACTERS

    def read(self, text: str, depth: int) -> None:
        if depth > _MAX_SHELLS or len(text) > MAX_CHARACTERS:
            self.line.is_valid = False
            return
        root = parse(text)
        self.line.is_valid &= not root.has_error
        for node in _descendants(root):
            self._visit(node, depth)

    def _visit(self, node: "Node", depth: int) -> None:
        match node.type:
            case "variable_assignment":
                name, value = (self._values(node, part) for part in ("name", "value"))
                self._variables["".join(name)] = "".join(value)
            case "command":
                self.line.sources.append(source_of(node))
                for words in _unwrapped(self._values(node, "name", "argument")):
                    self._add_command(words, depth)
            case "declaration_command" | "unset_command":
                self.line.commands.append([self._value(child) for child in node.children])
            case "file_redirect":
                is_output = any(">" in child.type for child in node.children)
                paths = self.line.outputs if is_output else self.line.inputs
                paths += self._values(node, "destination")
            case "for_statement":
                self.line.inputs += self._values(node, "value")
            case _ if _is_arithmetic(node):
                self.line.code += map(self._value, _descendants(node))

    def _add_command(self, words: list[str], depth: int) -> None:
        self.line.commands.append(words)
        program, arguments = posixpath.basename(words[0]), words[1:]
        code = _code_in(program, arguments)
        if code is None:  # It reads its code from a pipe, so any variable may end up there.
            self.line.code += self._variables.values()
            return
        self.line.code += code
        if code and (program == "eval" or _SHELL.fullmatch(program)):
            self.read(" ".join(code), depth + 1)

    def _values(self, node: "Node", *fields: str) -> list[str]:
        return [self._value(c) for name in fields for c in node.children_by_field_name(name)]

    def _value(self, node: "Node", nesting: int = 0) -> str:
        """A word without its quotes, and with the variables that are known."""
        text = source_of(node)
        match node.type:
            case "word":
                text = _ESCAPE.sub(r"\1", text)
            case "string_content":
                text = _ESCAPE_IN_QUOTES.sub(r"\1", text)
            case "raw_string" | "ansi_c_string":
                text = text.removeprefix("$")[1:-1]
            case "simple_expansion" | "expansion":
                name = re.search(r"\w+|$", text)
                text = self._variables.get(name[0] if name else "", "")
            case "string" | "concatenation" | "command_name" if nesting < _MAX_WORD_NESTING:
                return self._joined(node, nesting + 1)
        # Variables that double each other could otherwise fill the memory.
        self._characters_left -= len(text)
        self.line.is_valid &= self._characters_left >= 0
        return text if self._characters_left >= 0 else ""

    def _joined(self, node: "Node", nesting: int) -> str:
        """The values of a node's children. Line breaks in quotes lie between them."""
        source, pieces, end = node.text or b"", [], 0
        for child in node.children:
            pieces.append(source[end : child.start_byte - node.start_byte].decode(errors="replace"))
            # A token such as `$` or the closing quote takes in the white space before it.
            text = source_of(child)
            pieces.append(text[: len(text) - len(text.lstrip())] * (child.type != "string_content"))
            pieces.append("" if child.type == '"' else self._value(child, nesting))
            end = child.end_byte - node.start_byte
        return "".join(pieces)


def _is_arithmetic(node: "Node") -> bool:
    if node.type == "test_command":
        return source_of(node).startswith("[[") and bool(_COMPARES_NUMBERS.search(source_of(node)))
    if node.type == "compound_statement":
        return node.children[0].type == "(("
    return node.type in ("arithmetic_expansion", "subscript", "c_style_for_statement")


def _unwrapped(words: list[str]) -> Iterator[list[str]]:
    """A command, and each command that it may wrap. Wrappers' own options vary too much to skip."""
    is_wrapper = bool(words) and posixpath.basename(words[0]) in _WRAPPERS
    for start in range(min(len(words), _WRAPPER_WORDS if is_wrapper else 1)):
        yield words[start:]


def _code_in(program: str, arguments: Sequence[str]) -> list[str] | None:
    """The arguments that a program evaluates. None if it evaluates its standard input."""
    if program in ("eval", "let", "ssh", "trap"):
        return list(arguments)
    if program in ("awk", "gawk", "sed"):
        return [word for word in arguments if not word.startswith("-")][:1]
    if not (_SHELL.fullmatch(program) or _INTERPRETER.fullmatch(program)):
        return []
    for number, word in enumerate(arguments):
        if _CODE_FLAG.fullmatch(word) and (word.endswith("c") or not _SHELL.fullmatch(program)):
            return list(arguments[number + 1 : number + 2])
        if not word.startswith("-") and arguments[number - 1] != "-o":
            return []  # A script, whose arguments are data.
    return None
