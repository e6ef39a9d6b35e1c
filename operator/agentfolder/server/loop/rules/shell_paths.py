"""The words of a command line that may be paths, by what the commands are known to do with them."""

import posixpath
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from agentfolder.server.shell_syntax import ShellLine

_MAX_DIRECTORIES = 32
_PRINT = ("echo", "printf")
_SEARCH = ("egrep", "fgrep", "grep", "rg")
_READ_DIRECTORIES = ("cp", "mv", "rg", "rsync", "tar", "zip")
_CHANGE_THEIR_ARGUMENTS = ("chmod", "mkdir", "mv", "rm", "rmdir", "tee", "touch", "truncate")
_CHANGE_THEIR_LAST = ("cp", "install", "ln", "rsync")
_RECURSIVE = re.compile(r"-(?=.*[rR])[a-zA-Z]++|--(dereference-)?recursive|-exec(dir)?")
_IN_PLACE = re.compile(r"-[a-zA-Z]*i|--in-place")
# As in --file=a, curl -d @a, file://a and python -c 'open("a")'.
_PATH_IN_A_WORD = re.compile(r"""(?:[=@'"]|file://)([^\s=@'"]+)""")


class PathWord(NamedTuple):
    text: str
    is_written: bool = False
    with_all_below: bool = False


def path_words(line: ShellLine) -> Iterator[PathWord]:
    yield from map(PathWord, line.inputs)
    yield from (PathWord(text, is_written=True) for text in line.outputs)
    # What is printed could become another command's argument.
    passes_words_on = any(re.search(r"xargs|\$\(|`", source) for source in line.sources)
    for program, *arguments in line.commands:
        yield PathWord(program)
        program = posixpath.basename(program)
        if program not in _PRINT or passes_words_on:
            yield from _read_by(program, arguments)
        yield from _written_by(program, arguments)


def working_directories(line: ShellLine) -> tuple[list[str], bool]:
    """Where a line's commands may run, from the workspace, and whether those are all places."""
    starts, tried = ["."], set()
    targets = (words[-1] for words in line.commands if words[0] in ("cd", "pushd") and words[1:])
    for target in map(posixpath.normpath, targets):
        if (target, len(starts)) in tried:
            continue
        tried.add((target, len(starts)))
        # From each earlier one, since a `cd` may have failed or have been in a subshell.
        moved = (posixpath.normpath(posixpath.join(start, target)) for start in starts)
        starts = list(dict.fromkeys([*starts, *moved]))
        if len(starts) > _MAX_DIRECTORIES:
            return starts, False
    return starts, True


def _read_by(program: str, arguments: list[str]) -> Iterator[PathWord]:
    words = [word for word in arguments if not word.startswith("--exclude")]
    operands = _operands(words)
    if program in _SEARCH and operands and not any(re.match(r"-\w*f|--file", w) for w in words):
        words.remove(operands.pop(0))  # The pattern.
    yield from map(PathWord, words)
    yield from (PathWord(part) for word in words for part in _PATH_IN_A_WORD.findall(word))
    is_recursive = program in (*_SEARCH, "diff", "find") and any(map(_RECURSIVE.fullmatch, words))
    if is_recursive or program in _READ_DIRECTORIES:
        sources = operands[:-1] if program in ("cp", "mv", "rsync") else operands
        yield from (PathWord(word, with_all_below=True) for word in sources or ["."])


def _written_by(program: str, arguments: list[str]) -> Iterator[PathWord]:
    paths = _operands(arguments)
    edits_in_place = program in ("sed", "perl") and any(map(_IN_PLACE.match, arguments))
    if program in _CHANGE_THEIR_ARGUMENTS or edits_in_place:
        for number, path in enumerate(paths, 1):
            is_removed = program == "rm" or (program == "mv" and number < len(paths))
            yield PathWord(path, is_written=True, with_all_below=is_removed)
    if program in (*_CHANGE_THEIR_LAST, "mv") and paths:
        target = paths.pop(0 if "-t" in arguments else -1)
        within = (posixpath.join(target, posixpath.basename(path)) for path in paths)
        yield from (PathWord(path, is_written=True) for path in chain([target], within))


def _operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if not word.startswith("-")]
