"""Find out whether a command line may evaluate its variables as code. In doubt, it may."""

import posixpath
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from agentfolder.server.shell_syntax import SHELL, descendants, parse, source_of, words_of

if TYPE_CHECKING:
    from tree_sitter import Node

_EVALUATORS = ("eval", "let", "parallel", "ssh", "su", "trap", "watch")
_INTERPRETER = re.compile(r"python[\d.]*|bun|deno|lua|node|perl|php|ruby")
_TEXT_PROGRAM = re.compile(r"[gm]?awk|sed")
_SCRIPT_PATH = re.compile(r"(?!-|/dev/|.*(ARGUMENT|\(|`)).*[./].*", re.DOTALL)
_COMPARES_NUMBERS = re.compile(r"\s-(eq|ne|[lg][te]|v)\s")


def may_evaluate(command: str) -> bool:
    """Whether a line has `eval`, `sh -c`, arithmetic or the like, whatever it gives them.

    Where a value goes cannot be followed through pipes and files, so this does not try to.
    """
    root = parse(command)
    return root.has_error or any(_evaluates(*each) for each in descendants(root))


def _evaluates(node: "Node", behind: Sequence["Node"]) -> bool:
    match node.type:
        case "command":
            return _runs_code(words_of(node, behind))
        case "declaration_command":
            return any(re.match(r"-\w*[aAin]", source_of(child)) for child in node.named_children)
        case "test_command":
            return bool(_COMPARES_NUMBERS.search(source_of(node)))
        case "compound_statement":
            return node.children[0].type == "(("
        case "expansion":
            return any(child.type in (":", "!") for child in node.children)
    return node.type in ("arithmetic_expansion", "c_style_for_statement", "subscript")


def _runs_code(words: Sequence["Node"]) -> bool:
    """Whether a command may run code. Any word counts as a program, as `xargs` would run it."""
    texts = [re.sub("[\"']", "", source_of(word)) for word in words]
    if "$" in posixpath.basename(texts[0]):
        return True
    for number, text in enumerate(texts):
        program, rest = posixpath.basename(text), words[number + 1 :]
        following = "".join(texts[number + 1 : number + 2])
        if program in _EVALUATORS or (_TEXT_PROGRAM.fullmatch(program) and _builds_program(rest)):
            return True
        if SHELL.fullmatch(program) or (number == 0 and program in (".", "source")):
            return not _SCRIPT_PATH.fullmatch(following)
        if _INTERPRETER.fullmatch(program):
            has_fixed_code = following in ("-c", "-e", "-m") and all(map(_is_fixed, rest[1:2]))
            return not (
                has_fixed_code or following == "--version" or _SCRIPT_PATH.fullmatch(following)
            )
    return False


def _builds_program(arguments: Sequence["Node"]) -> bool:
    """Whether a variable may be part of the program of awk or sed, and not only name a file."""
    has_program, previous = False, ""
    for word in arguments:
        text = source_of(word)
        if not _is_fixed(word) and (not has_program or previous[:1] == "-" or "-e" in text):
            return True
        has_program |= not text.startswith("-") and previous not in ("-F", "-v")
        previous = text
    return False


def _is_fixed(word: "Node") -> bool:
    return not any("expansion" in n.type or "substitution" in n.type for n, _ in descendants(word))
