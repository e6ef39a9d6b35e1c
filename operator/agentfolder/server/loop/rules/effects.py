"""What a tool call is seen to do: the commands that it runs, and the paths that it reaches."""

import glob
import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from agentfolder.server.shell_syntax import ShellLine, read_line
from agentfolder.server.tools.project.files import ProjectFiles
from agentfolder.server.tools.project.search_tools import search_start
from agentfolder.typedefs import Json

MAX_PATHS = 5000
_MAX_DIRECTORIES = 8
_MAX_PATH_CHARACTERS = 4096
_CHANGE_THEIR_ARGUMENTS = ("chmod", "mkdir", "mv", "rm", "rmdir", "tee", "touch", "truncate")
_CHANGE_THEIR_LAST = ("cp", "install", "ln", "rsync")
_IN_PLACE = re.compile(r"-[a-zA-Z]*i|--in-place")
# As in --file=a, curl -d @a, file://a and python -c 'open("a")'.
_PATH_IN_A_WORD = re.compile(r"""(?:[=@'"]|file://)([^\s=@'"]+)""")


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
    """It is a command line that could not be read whole."""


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
                effects.reads |= self._existing(islice(_texts_in(arguments), MAX_PATHS), ["."])

    def _located(self, wanted: str) -> Path:
        return self._files.locate(wanted, self._directories)

    def _add_line(self, effects: Effects, text: str) -> None:
        root = str(self._files.workspace.root)
        line = read_line(text, {**self._environment, "PWD": root})
        effects.commands += [text.strip(), *line.sources]
        for program, *rest in line.commands:
            effects.commands += (" ".join([p, *rest]) for p in {program, os.path.basename(program)})
        starts = _working_directories(line)
        words = list(dict.fromkeys([*line.inputs, *(w for each in line.commands for w in each)]))
        words += (part for word in list(words) for part in _PATH_IN_A_WORD.findall(word))
        written = list(dict.fromkeys(_written_by(line)))
        effects.reads |= self._existing(words[:MAX_PATHS], starts)
        for path in self._paths(written[:MAX_PATHS], starts):
            effects.writes |= self._files.names(path)
        effects.is_unclear = not line.is_valid or max(len(words), len(written)) > MAX_PATHS

    def _existing(self, words: Iterable[str], starts: Sequence[str]) -> set[str]:
        """The names of those words that are files. Others are more likely just words."""
        files, names = self._files, set()
        for path in self._paths(words, starts):
            if os.path.lexists(path) or files.holds(path := files.locate(str(path))):
                names |= files.names(path)
        return names

    def _paths(self, words: Iterable[str], starts: Sequence[str]) -> Iterator[Path]:
        """The paths that a shell may make of some words, in any of these working directories."""
        home = self._environment.get("HOME", "~")
        for word in words:
            if not word or len(word) > _MAX_PATH_CHARACTERS or "\0" in word:
                continue
            word = home + word[1:] if word.startswith("~/") else word
            for start in starts:
                written = os.path.join(self._files.workspace.root, start, word)
                yield self._files.destination(written)
                yield Path(os.path.realpath(written))  # A shell follows a link before its `..`.
                yield from self._expanded(self._files.destination(written))

    def _expanded(self, pattern: Path) -> Iterator[Path]:
        """What a glob matches, if it is in the project: elsewhere it could take for ever."""
        files = self._files
        if glob.has_magic(str(pattern)) and (
            files.workspace_name(pattern) or files.folder_name(pattern)
        ):
            yield from map(Path, islice(glob.iglob(str(pattern)), MAX_PATHS))


def _working_directories(line: ShellLine) -> list[str]:
    """Where the line's commands may run, from the workspace."""
    starts = ["."]
    for program, *rest in line.commands:
        if program in ("cd", "pushd") and rest and "\0" not in rest[-1]:
            starts.append(posixpath.join(starts[-1], rest[-1]))
    line.is_valid &= len(starts) <= _MAX_DIRECTORIES
    return starts[:_MAX_DIRECTORIES]


def _written_by(line: ShellLine) -> Iterator[str]:
    yield from line.outputs
    for program, *rest in line.commands:
        program, paths = os.path.basename(program), [w for w in rest if not w.startswith("-")]
        edits_in_place = program in ("sed", "perl") and any(map(_IN_PLACE.match, rest))
        if program in _CHANGE_THEIR_ARGUMENTS or edits_in_place:
            yield from paths
        elif program in _CHANGE_THEIR_LAST and paths:
            yield paths[-1]
            yield from (posixpath.join(paths[-1], os.path.basename(path)) for path in paths[:-1])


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
