"""What a tool call is seen to do: the commands that it runs, and the paths that it reaches."""

import glob
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from agentfolder.server.loop.rules.shell_paths import (
    MAX_DIRECTORIES,
    PathWord,
    path_words,
    working_directories,
)
from agentfolder.server.shell_syntax import read_line
from agentfolder.server.tools import ToolError
from agentfolder.server.tools.project.files import ProjectFiles
from agentfolder.server.tools.project.search_tools import search_start
from agentfolder.server.tools.workspace.globs import expand_braces
from agentfolder.typedefs import Json

MAX_PATHS = 5000
_MAX_PATH_CHARACTERS = 4096
_MAX_GLOB_SEGMENTS = 32


@dataclass
class Effects:
    """What rules are matched against."""

    tool_names: Collection[str]
    arguments: Mapping[str, Collection[str]] = field(default_factory=dict)
    """Each argument's value, with any other names for the same thing."""
    commands: list[str] = field(default_factory=list)
    reads: set[str] = field(default_factory=set)
    """Like `writes`, every name of every path."""
    writes: set[str] = field(default_factory=set)
    is_unclear: bool = False
    """The call was too odd or too large to be read whole."""


def with_absolute_paths(
    tool: str, arguments: Json, files: ProjectFiles | None, directories: Sequence[str]
) -> Json:
    """A file tool's arguments, with the path that it will really use."""
    key = {"Read": "file_path", "Write": "file_path", "Edit": "file_path"}.get(tool)
    key = "path" if tool in ("Glob", "Grep") else key
    if not (files and key and isinstance(wanted := arguments.get(key), str)):
        return arguments
    is_write = tool in ("Write", "Edit")
    path = files.destination(wanted) if is_write else files.locate(wanted, directories)
    return arguments | {key: str(path)}


class EffectFinder:
    """Finds what the calls of a project's tools do. It looks at the disk, so it blocks."""

    def __init__(
        self, files: ProjectFiles, directories: Sequence[str], environment: Mapping[str, str]
    ) -> None:
        self._files = files
        self._directories = directories
        self._environment = environment

    def add_to(self, effects: Effects, tool: str, arguments: Json) -> None:
        """The arguments must fit the tool's schema."""
        files = self._files
        match tool:
            case "Read":
                effects.reads |= files.names(self._located(arguments["file_path"]))
            case "Glob" | "Grep":
                effects.reads |= files.names(self._located(search_start(tool, arguments)[0]))
            case "Write" | "Edit":
                effects.writes |= files.names(files.destination(arguments["file_path"]))
                if tool == "Edit":
                    effects.reads |= files.names(files.locate(arguments["file_path"]))
            case "Bash":
                self._add_line(effects, arguments["command"])
            case _ if tool.startswith("mcp__"):
                self._add_words(effects, map(PathWord, _texts_in(arguments)), ["."])

    def _located(self, wanted: str) -> Path:
        return self._files.locate(wanted, self._directories)

    def _add_line(self, effects: Effects, text: str) -> None:
        root = str(self._files.workspace.root)
        line = read_line(text, {**self._environment, "PWD": root})
        effects.commands += [text.strip(), *line.sources]
        for program, *rest in line.commands:
            effects.commands += (" ".join([p, *rest]) for p in {program, os.path.basename(program)})
        starts = working_directories(line)
        effects.is_unclear = not line.is_valid or len(starts) > MAX_DIRECTORIES
        self._add_words(effects, path_words(line), starts)

    def _add_words(self, effects: Effects, words: Iterable[PathWord], starts: list[str]) -> None:
        """Adds the paths that words may mean, in any of these working directories."""
        found = (
            (word, path) for word in dict.fromkeys(words) for path in self._paths(word, starts)
        )
        for word, path in islice(found, MAX_PATHS):
            if word.is_written:
                effects.writes |= self._files.names(path)
            # A word that names no file is more likely just a word.
            elif os.path.lexists(path) or self._files.holds(path := self._files.locate(str(path))):
                effects.reads |= self._files.names(path)
        effects.is_unclear |= next(found, None) is not None

    def _paths(self, word: PathWord, starts: list[str]) -> Iterator[Path]:
        for text in self._spellings(word.text):
            for start in starts:
                for path in self._meant_by(os.path.join(self._files.workspace.root, start, text)):
                    yield path
                    if word.with_all_below and self._is_inside(path):
                        yield from (Path(d, n) for d, _, names in os.walk(path) for n in names)

    def _spellings(self, word: str) -> list[str]:
        """A word with its `~` and its braces expanded."""
        if not word or len(word) > _MAX_PATH_CHARACTERS:
            return []
        word = self._environment.get("HOME", "~") + word[1:] if word.startswith("~/") else word
        with suppress(ToolError):
            return list({word, *expand_braces(word)})
        return [word]

    def _meant_by(self, written: str) -> Iterator[Path]:
        if "\0" in written:
            return
        path = self._files.destination(written)
        # A shell follows a link before the `..` behind it.
        yield from {path, Path(os.path.realpath(written))}
        if (
            glob.has_magic(written)
            and len(path.parts) < _MAX_GLOB_SEGMENTS
            and self._is_inside(path)
        ):
            yield from map(Path, glob.iglob(str(path)))

    def _is_inside(self, path: Path) -> bool:
        """Whether a path is in the project. A search of the whole disk could take for ever."""
        return bool(self._files.workspace_name(path) or self._files.folder_name(path))


def _texts_in(arguments: Json) -> Iterator[str]:
    """The texts in an MCP tool's arguments, at any depth: nothing says which are paths."""
    waiting: list[object] = [arguments]
    while waiting:
        match waiting.pop():
            case str(text):
                yield text.removeprefix("file://")
            case list(items):
                waiting += items
            case dict(entries):
                waiting += entries.values()
