"""Finds the programs and scripts that a command starts, as far as its text shows them."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<end>[;&|()`\n])|(?P<comment>#[^\n]*+)|(?P<redirection>[0-9]?[<>]{1,3}+&?[ \t]*+)?"""
    r"""(?P<word>(?>"(?>[^"\\]|\\.)*+"?|'[^']*+'?|\\.|\$\([^()]*+\)|[^\s;&|()`<>"'\\])++)""",
    re.DOTALL,
)
_QUOTED = re.compile(r""""((?>[^"\\]|\\.)*+)"?|'([^']*+)'?|\\( )""", re.DOTALL)
_BEFORE_PROGRAM = re.compile(
    r"if|then|elif|else|do|[!{]|exec|(/usr/bin/)?env|nohup|timeout|[0-9.]+[smh]?|\w+=.*", re.DOTALL
)
_SHELL = re.compile(r"(ba|da|z)?sh|source|\.")
_INTERPRETER = re.compile(
    rf"{_SHELL.pattern}|python[0-9.]*|py|node|bunx?|deno|tsx|ts-node|npx|uv|poetry|ruby|perl|php"
)
_SCRIPT = re.compile(r"[^@-].*\.(sh|bash|py|[cm]?[jt]s|rb|pl|php|cmd)")
_TAKES_CODE = re.compile(r"-[a-z]?c|-[emp]|--eval|-")
_TAKES_A_VALUE = ("--with", "--python", "--project", "--env-file", "--require", "--import", "-r")
_CHANGES_DIRECTORY = ("--directory", "--cwd", "--prefix")
_DEEPEST_SHELL = 2


class StartedFile(NamedTuple):
    path: str
    """As written, with any variables. A bare name that is run directly is looked up in PATH."""
    is_direct: bool
    """It is the program, and not the script of an interpreter."""


def started_by_line(line: str, directory: str | None = "", depth: int = 0) -> Iterator[StartedFile]:
    """For a line of the shell. `directory` is where it starts, and None if that is not known."""
    for command in _commands(line):
        words = list(dropwhile(_BEFORE_PROGRAM.fullmatch, command))
        if words[:1] in (["cd"], ["pushd"]):
            directory = _from(directory, words[-1]) if words[1:] else None
        elif words[:1] == ["case"]:
            return  # its patterns would pass for programs
        else:
            yield from started_by(words, directory, depth)


def started_by(
    words: Sequence[str], directory: str | None = "", depth: int = 0
) -> Iterator[StartedFile]:
    """For a program and its arguments."""
    if not words or not words[0]:
        return
    program, *arguments = words
    if path := _from(directory, program) if "/" in program else program:
        yield StartedFile(path, is_direct=True)
    name = posixpath.basename(program)
    if _SHELL.fullmatch(name) and arguments[1:] and re.fullmatch("-[a-z]?c", arguments[0]):
        if depth < _DEEPEST_SHELL:
            yield from started_by_line(arguments[1], directory, depth + 1)
        return
    if any(word.startswith(_CHANGES_DIRECTORY) for word in arguments):
        directory = None
    script = _script_of(name, arguments) if _INTERPRETER.fullmatch(name) else None
    if script and (path := _from(directory, script)):
        yield StartedFile(path, is_direct=False)
    # A launcher of the folder's own often takes the real script as an argument.
    if script or "/" in program:
        named = (word for word in arguments if word.startswith("$") and _SCRIPT.fullmatch(word))
        yield from (StartedFile(word, is_direct=False) for word in named)


def _script_of(interpreter: str, arguments: Sequence[str]) -> str | None:
    is_shell = bool(_SHELL.fullmatch(interpreter))
    for before, word in zip(("", *arguments), arguments, strict=False):
        if _TAKES_CODE.fullmatch(word) and not (is_shell and word == "-e"):
            return None
        is_option = word.startswith("-") or before in (*_TAKES_A_VALUE, *_CHANGES_DIRECTORY)
        if not (is_option or word == "run" or _INTERPRETER.fullmatch(word)):
            return word if _SCRIPT.fullmatch(word) or (is_shell and "/" in word) else None
    return None


def _from(directory: str | None, path: str) -> str | None:
    if path.startswith(("/", "~", "$")) or path[1:2] == ":":
        return path
    return None if directory is None else posixpath.join(directory, path)


def _commands(line: str) -> Iterator[list[str]]:
    """The words of each simple command, without quotes and redirections."""
    words: list[str] = []
    for token in _TOKEN.finditer(line.replace("\\\n", " ")):
        if token["end"]:
            yield words
            words = []
        elif (token["redirection"] or "").strip() == "<<":
            break  # the lines that follow are data
        elif token["word"] and not token["redirection"]:
            words.append(_QUOTED.sub(lambda found: "".join(found.groups("")), token["word"]))
    yield words
