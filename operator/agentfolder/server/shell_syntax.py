"""Read a shell command line without running it. What it does at run time can differ."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_CHARACTERS = 128 * 1024
"""Linux starts no process with a longer argument."""
MAX_PIPES = 2000
"""The parser's time and memory grow with the square of a pipeline that ends in a syntax error."""
SHELL = re.compile(r"(a|ba|da|k|z)?sh")
_MAX_NESTING = 8
_CHUNK_BYTES = 256
_WRAPPERS = frozenset(
    {
        *("builtin", "command", "env", "exec", "nice", "noglob", "nohup", "setsid", "stdbuf"),
        *("sudo", "time", "timeout", "watch", "xargs"),
    }
)
_WRAPPERS_OWN_WORD = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?", re.DOTALL)
_MAY_TAKE_A_VALUE = re.compile(r"-[CEILPadeginosu]|-k|--signal|--user")
_RUNS_A_STRING = re.compile(r"-(?=.*c)[a-zA-Z]++")
_ESCAPE = re.compile(r"\\\n|\\(.)")
_ESCAPE_IN_QUOTES = re.compile(r'\\\n|\\([$`"\\])')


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
    is_valid: bool = True
    is_too_costly: bool = False
    """It is not valid since the parser was kept from it, or from a line within it."""


def parse(text: str) -> "Node":
    """The syntax tree of a line for bash."""
    return _parser().parse(text.encode(errors="replace")).root_node


def source_of(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def descendants(root: "Node") -> Iterator[tuple["Node", Sequence["Node"]]]:
    """A node and all below it, in the order of the text, each with the redirections behind it.

    The parser hangs a command's redirections on the whole list that it ends. They are passed down
    from there, since a node finds its parent only by a search from the root.
    """
    waiting: list[tuple[Node, Sequence[Node]]] = [(root, ())]
    while waiting:
        node, behind = waiting.pop()
        yield node, behind
        is_redirected = node.type == "redirected_statement"
        if is_redirected:
            behind = node.children_by_field_name("redirect")
        is_list = node.type in ("list", "negated_command", "pipeline")
        for child in reversed(node.named_children):
            inherits = is_redirected or (is_list and child.end_byte == node.end_byte)
            waiting.append((child, behind if inherits else ()))


def words_of(command: "Node", behind: Sequence["Node"]) -> list["Node"]:
    """A command's words. The parser gives those behind a redirection to that redirection."""
    words = [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]
    for redirection in _redirections(command, behind):
        words += redirection.children_by_field_name("destination")[1:]
        words += redirection.children_by_field_name("argument")
    return words


def read_line(text: str, environment: Mapping[str, str]) -> ShellLine:
    """Reads a line, and the lines that it gives to other shells, with variables filled in."""
    reader = _Reader(dict(environment))
    reader.read(text, depth=0)
    return reader.line


def _parser() -> "Parser":
    # Imported late: most agents run no shell.
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _is_too_costly(text: str) -> bool:
    """Whether parsing could take minutes, during which no other thread would run.

    For some lines, such as `)))...`, the parser reads the rest again at every token. So a trial
    gives it the line in chunks, and only one chunk for each byte.
    """
    if len(text) > MAX_CHARACTERS or text.count("|") > MAX_PIPES:
        return True
    source = text.encode(errors="replace")
    chunks_left = len(source) + _CHUNK_BYTES

    def chunk_at(offset: int, _: object) -> bytes:
        nonlocal chunks_left
        chunks_left -= 1
        return source[offset : offset + _CHUNK_BYTES] if chunks_left >= 0 else b""

    if len(source) > _CHUNK_BYTES:
        _parser().parse(chunk_at)
    return chunks_left < 0


def _redirections(command: "Node", behind: Sequence["Node"]) -> list["Node"]:
    return [*command.children_by_field_name("redirect"), *behind]


class _Reader:
    def __init__(self, variables: dict[str, str]) -> None:
        self.line = ShellLine()
        self._variables = variables
        self._characters_left = 8 * MAX_CHARACTERS

    def read(self, text: str, depth: int) -> None:
        if depth > _MAX_NESTING or not self._spend(text):
            self.line.is_valid = False
            return
        if _is_too_costly(text):
            self.line.is_valid, self.line.is_too_costly = False, True
            return
        root = parse(text)
        self.line.is_valid &= not root.has_error
        for node, behind in takewhile(self._has_budget, descendants(root)):
            self._visit(node, behind, depth)

    def _visit(self, node: "Node", behind: Sequence["Node"], depth: int) -> None:
        match node.type:
            case "variable_assignment":
                name, value = (self._values(node, part) for part in ("name", "value"))
                self._variables["".join(name)] = "".join(value)
            case "command" if self._spend(source_of(node)):
                self.line.sources.append(source_of(node))
                words = [self._value(word) for word in words_of(node, behind)]
                self._add_command(words, _redirections(node, behind), depth)
            case "declaration_command" | "unset_command":
                self.line.commands.append([self._value(child) for child in node.children])
            case "file_redirect":
                is_output = any(">" in child.type for child in node.children)
                paths = self.line.outputs if is_output else self.line.inputs
                paths += self._values(node, "destination")[:1]
            case "for_statement":
                self.line.inputs += self._values(node, "value")

    def _add_command(self, words: list[str], redirections: list["Node"], depth: int) -> None:
        if depth > _MAX_NESTING or not self._spend(" ".join(words)):
            self.line.is_valid = False
        elif words:
            self.line.commands.append(words)
            for inner in takewhile(self._has_budget, _commands_within(words)):
                self._add_command(inner, redirections, depth + 1)
            for script in takewhile(self._has_budget, self._scripts_of(words, redirections)):
                self.read(script, depth + 1)

    def _scripts_of(self, words: list[str], redirections: list["Node"]) -> Iterator[str]:
        """The lines that a command gives to a shell."""
        program, arguments = posixpath.basename(words[0]), words[1:]
        if program == "eval":
            yield " ".join(arguments)
        elif SHELL.fullmatch(program):
            if any(map(_RUNS_A_STRING.fullmatch, arguments)):
                yield from (word for word in arguments if not word.startswith("-"))
            for each in redirections:
                self._spend(each.type)
                is_string = each.type == "herestring_redirect"
                inputs = (c for c in each.named_children if is_string or c.type == "heredoc_body")
                yield from map(self._value, inputs)

    def _values(self, node: "Node", part: str) -> list[str]:
        return [self._value(child) for child in node.children_by_field_name(part)]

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
                name = re.search(r"\w+", text)
                text = self._variables.get(name[0], "") if name else ""
            case "string" | "concatenation" | "command_name" if nesting < _MAX_NESTING:
                return self._joined(node, nesting + 1)
        return text if self._spend(text) else ""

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

    def _has_budget(self, _: object) -> bool:
        return self._characters_left >= 0

    def _spend(self, text: str) -> bool:
        """Bounds the work, which variables that double each other could make endless."""
        self._characters_left -= len(text)
        self.line.is_valid &= self._characters_left >= 0
        return self._characters_left >= 0


def _commands_within(words: list[str]) -> Iterator[list[str]]:
    """The commands that a wrapper such as `timeout`, or `find -exec`, may run."""
    program = posixpath.basename(words[0])
    if program == "find":
        for start in (n + 1 for n, word in enumerate(words) if word in ("-exec", "-execdir")):
            rest = (words[n] for n in range(start, len(words)))
            yield list(takewhile(lambda word: word not in (";", "+"), rest))
    elif program in _WRAPPERS and words[:2] not in (["command", "-v"], ["command", "-V"]):
        for start in range(1, len(words)):
            if not _WRAPPERS_OWN_WORD.fullmatch(words[start]):
                yield words[start:]
                if not _MAY_TAKE_A_VALUE.fullmatch(words[start - 1]):
                    return
