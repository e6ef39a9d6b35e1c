"""`Glob` and `Grep`."""

import asyncio
import posixpath
import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

from agentfolder.server.conversation import ToolResult
from agentfolder.server.tools.base import CallContext, Tool, integer, string, tool_spec
from agentfolder.server.tools.project.files import ProjectFiles
from agentfolder.server.tools.workspace.files import MAX_LISTED, listing
from agentfolder.server.tools.workspace.globs import glob_matcher
from agentfolder.server.tools.workspace.search import search_lines
from agentfolder.typedefs import Json

_WHERE = {"path": string("Where to look; the workspace and the agent's own files by default.")}
_FLAG = {"type": "boolean"}
_CONTEXT = {"minimum": 0, "maximum": 1000}
_FIXED_DIRECTORIES = re.compile(r"([^*?\[{]*/)?")
_POSIX_CLASSES = {
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "blank": r" \t",
    "digit": "0-9",
    "lower": "a-z",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "word": r"\w",
    "xdigit": "0-9a-fA-F",
}
# Any other type is its own extension.
_EXTENSIONS = {
    "c": "c,h",
    "cpp": "cc,cpp,cxx,h,hpp",
    "csharp": "cs",
    "js": "js,jsx,mjs,cjs,vue",
    "kotlin": "kt,kts",
    "markdown": "md,mdx,markdown",
    "md": "md,mdx,markdown",
    "py": "py,pyi",
    "python": "py,pyi",
    "ruby": "rb",
    "rust": "rs",
    "sh": "sh,bash,zsh",
    "ts": "ts,tsx,mts,cts",
    "yaml": "yaml,yml",
}

GLOB = tool_spec(
    "Glob",
    "Find files by name.",
    {"pattern": string("Such as `src/**/*.{py,md}`.", minLength=1, maxLength=1000)},
    _WHERE,
)
GREP = tool_spec(
    "Grep",
    "Search the text of files.",
    {"pattern": string("A regular expression.", minLength=1, maxLength=2000)},
    _WHERE
    | {
        "glob": string("Only the files that match, such as `*.py`.", maxLength=300),
        "type": string("Only files of this type, such as `py`.", maxLength=30),
        "output_mode": string(
            "The first by default.", enum=["files_with_matches", "content", "count"]
        ),
        "-i": _FLAG | {"description": "Ignore case."},
        "-n": _FLAG | {"description": "Show line numbers; true by default."},
        "-o": _FLAG | {"description": "Show only what matches."},
        "-A": integer("Lines after a match.", **_CONTEXT),
        "-B": integer("Lines before a match.", **_CONTEXT),
        "-C": integer("Lines around a match.", **_CONTEXT),
        "context": integer("As -C.", **_CONTEXT),
        "head_limit": integer("The most lines of output.", minimum=0, maximum=2**31),
        "offset": integer("Lines of output to skip.", minimum=0, maximum=2**31),
        "multiline": _FLAG | {"description": "Let a match span lines."},
    },
)


class _Found(NamedTuple):
    files: dict[str, Path]
    """By the path under which the model is shown each."""
    hidden: int

    def result(self, lines: list[str], *, if_empty: str) -> ToolResult:
        note = f"\n[Rules keep {self.hidden} file(s) out of searches.]" if self.hidden else ""
        return ToolResult(text=listing(lines, if_empty=if_empty) + note)


def project_search_tools(files: ProjectFiles) -> list[Tool]:
    return [Tool(GLOB, partial(_glob, files)), Tool(GREP, partial(_grep, files))]


def search_start(tool: str, arguments: Json) -> tuple[str, str]:
    """Where a search starts, and the glob for files from there."""
    where = arguments.get("path") or "."
    if tool == GLOB.name:
        fixed = _FIXED_DIRECTORIES.match(arguments["pattern"])
        directories = fixed[0] if fixed else ""
        return posixpath.join(where, directories), arguments["pattern"].removeprefix(directories)
    only = arguments.get("glob") or "*"
    return where, only if "/" in only else re.sub("^!?", r"\g<0>**/", only)


async def _glob(files: ProjectFiles, arguments: Json, context: CallContext) -> ToolResult:
    found = await asyncio.to_thread(_find, files, context, *search_start(GLOB.name, arguments))
    return found.result(list(found.files), if_empty="No file matches.")


async def _grep(files: ProjectFiles, arguments: Json, context: CallContext) -> ToolResult:
    found = await asyncio.to_thread(_find, files, context, *search_start(GREP.name, arguments))
    kind = arguments.get("type") or ""
    endings = tuple(f".{each}" for each in _EXTENSIONS.get(kind, kind).split(",")) if kind else ""
    around = int(arguments.get("-C") or arguments.get("context") or 0)
    lines = await search_lines(
        {name: path for name, path in found.files.items() if name.endswith(endings)},
        pattern=re.sub(r"\[:(\w+):\]", _posix_class, arguments["pattern"]),
        ignore_case=arguments.get("-i", False),
        mode=arguments.get("output_mode", "files_with_matches"),
        before=int(arguments.get("-B", around)),
        after=int(arguments.get("-A", around)),
        line_format="{name}{mark}{number}{mark}{text}"
        if arguments.get("-n", True)
        else "{name}{mark}{text}",
        only_matches=arguments.get("-o", False),
        multiline=arguments.get("multiline", False),
        offset=int(arguments.get("offset", 0)),
        max_lines=min(int(arguments.get("head_limit") or MAX_LISTED + 1), MAX_LISTED + 1),
    )
    return found.result(lines, if_empty="Nothing matches.")


def _posix_class(found: re.Match[str]) -> str:
    """A class such as `[:upper:]`, which models write for ripgrep, in Python's spelling."""
    return _POSIX_CLASSES.get(found[1], found[0])


def _find(files: ProjectFiles, context: CallContext, where: str, pattern: str) -> _Found:
    start = files.locate(where, context.directories)
    matches, is_negated = glob_matcher(pattern.removeprefix("!")), pattern.startswith("!")
    if files.is_directory(start) or not files.holds(start):
        found = {
            posixpath.normpath(posixpath.join(where, name)): path
            for name, path in files.files_below(start).items()
            if matches(name.split("/")) != is_negated
        }
    else:
        found = {where: start}
    shown = {name: path for name, path in found.items() if context.may_search(path)}
    return _Found(shown, len(found) - len(shown))
