"""What a tool call is seen to do: the commands that it runs, and the paths that it reaches."""

import glob
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agentfolder.folder.limits import MAX_SEGMENT_BYTES
from agentfolder.server.loop.rules.shell_paths import PathWord, path_words, working_directories
from agentfolder.server.shell_syntax import read_line
from agentfolder.server.tools import ToolError
from agentfolder.server.tools.project.files import ProjectFiles
from agentfolder.server.tools.project.search_tools import search_start
from agentfolder.server.tools.workspace.directory import MAX_PATH_CHARACTERS
from agentfolder.server.tools.workspace.globs import expand_braces, shortest_match
from agentfolder.typedefs import Json

MAX_PATHS = 5000
"""For one call. Its deep or long paths may cost as much again."""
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
    is_too_costly: bool = False
    """It is unclear since reading it would take too long, and a smaller call would do."""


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
        """Adds what a call does to `effects`. The arguments must fit the tool's schema."""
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
        starts, are_all = working_directories(line)
        effects.is_unclear = not (line.is_valid and are_all)
        effects.is_too_costly = line.is_too_costly
        self._add_words(effects, path_words(line), starts)

    def _add_words(self, effects: Effects, words: Iterable[PathWord], starts: list[str]) -> None:
        """Adds the paths that words may mean, in any of these working directories."""
        paths_left = cost_left = MAX_PATHS
        for word in _possible_paths(words):
            for path, written in self._paths(word, starts):
                paths_left -= 1
                cost_left -= written.count("/") // 16 + len(written) // 256
                if min(paths_left, cost_left) < 0:
                    effects.is_unclear = True
                    effects.is_too_costly |= paths_left >= 0
                    return
                self._add_path(effects, path, is_written=word.is_written)

    def _add_path(self, effects: Effects, path: Path, *, is_written: bool) -> None:
        if is_written:
            effects.writes |= self._files.names(path)
        # A word that names no file is more likely just a word.
        elif os.path.lexists(path) or self._files.holds(path := self._files.locate(str(path))):
            effects.reads |= self._files.names(path)

    def _paths(self, word: PathWord, starts: list[str]) -> Iterator[tuple[Path, str]]:
        """Each path, and the text that had to be resolved for it."""
        for text in self._spellings(word.text):
            for start in starts:
                written = os.path.join(self._files.workspace.root, start, text)
                for path in self._meant_by(written):
                    yield path, written
                    if word.with_all_below and self._is_inside(path):
                        below = (Path(d, n) for d, _, names in os.walk(path) for n in names)
                        yield from ((each, str(each)) for each in below)

    def _spellings(self, word: str) -> list[str]:
        """A word with its `~` and its braces expanded."""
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
            and max(map(shortest_match, path.parts)) <= MAX_SEGMENT_BYTES
            and len(path.parts) < _MAX_GLOB_SEGMENTS
            and self._is_inside(path)
        ):
            yield from map(Path, glob.iglob(str(path)))

    def _is_inside(self, path: Path) -> bool:
        """Whether a path is in the project. A search of the whole disk could take for ever."""
        return bool(self._files.workspace_name(path) or self._files.folder_name(path))


def _possible_paths(words: Iterable[PathWord]) -> Iterator[PathWord]:
    """Those that are short enough to be a path, each once."""
    seen = set()
    for word in words:
        if 0 < len(word.text) <= MAX_PATH_CHARACTERS and word not in seen:
            seen.add(word)
            yield word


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
