"""`glob` and `grep`."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from agentfolder.server.conversation import ToolResult
from agentfolder.server.tools.base import CallContext, Tool, ToolError, integer, string, tool_spec
from agentfolder.server.tools.subprocesses import run_subprocess
from agentfolder.server.tools.workspace.directory import Workspace
from agentfolder.server.tools.workspace.files import MAX_LISTED, listing, threaded_tool
from agentfolder.server.tools.workspace.globs import glob_matcher
from agentfolder.typedefs import Json

GREP_SECONDS = 10.0
_WHERE = {"path": string("Where to look; the whole workspace by default.")}

GLOB = tool_spec(
    "glob",
    "Find files in the workspace by name.",
    {"pattern": string("Such as `src/**/*.{py,md}`.", minLength=1, maxLength=300)},
    _WHERE,
)
GREP = tool_spec(
    "grep",
    "Find lines in the workspace's text files.",
    {"pattern": string("A regular expression.", minLength=1, maxLength=2000)},
    _WHERE
    | {
        "glob": string("Only the files that match, such as `*.py`.", maxLength=300),
        "context": integer("Lines to show around each match.", minimum=0, maximum=20),
        "-i": {"type": "boolean", "description": "Ignore case."},
    },
)


def search_tools(workspace: Workspace) -> list[Tool]:
    async def grep(arguments: Json, _: CallContext) -> ToolResult:
        return ToolResult(text=await _grep(workspace, arguments))

    return [threaded_tool(GLOB, _glob, workspace), Tool(GREP, grep)]


def _glob(workspace: Workspace, arguments: Json) -> str:
    names = _find(workspace, arguments.get("path", "."), arguments["pattern"])
    return listing(names, if_empty="No file matches.")


async def _grep(workspace: Workspace, arguments: Json) -> str:
    only = arguments.get("glob") or "*"
    pattern = only if "/" in only else f"**/{only}"
    names = await asyncio.to_thread(_find, workspace, arguments.get("path", "."), pattern)
    around = int(arguments.get("context", 0))
    lines = await search_lines(
        {name: workspace.root / name for name in names},
        pattern=arguments["pattern"],
        ignore_case=arguments.get("-i", False),
        before=around,
        after=around,
    )
    return listing(lines, if_empty="No line matches.")


async def search_lines(files: Mapping[str, Path], **options: object) -> list[str]:
    """Searches files, given by the name to show. The options are those of `grep.Search`."""
    job = {
        "files": {name: str(path) for name, path in files.items()},
        "search": {"max_lines": MAX_LISTED + 1, **options},
    }
    try:
        async with run_subprocess("grep.py", GREP_SECONDS) as child:
            reply = await child.exchange(job)
    except TimeoutError:
        raise ToolError("The search took too long. Simplify the pattern or narrow it.") from None
    if "error" in reply:
        raise ToolError(f"The pattern is not a regular expression: {reply['error']}.")
    return list(reply["lines"])


def _find(workspace: Workspace, where: str, pattern: str) -> list[str]:
    matches = glob_matcher(pattern)
    with workspace.resolve(where) as start:
        start.stat()  # Says why, when there is nothing there.
        base, files = (start, workspace.files(start)) if start.is_dir() else (start.parent, [start])
        return [
            workspace.relative_name(file)
            for file in files
            if file.is_file() and matches(file.relative_to(base).parts)
        ]
