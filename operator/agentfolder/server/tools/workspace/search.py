"""`glob` and `grep`."""

import asyncio
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from agentfolder.server.conversation import ToolResult
from agentfolder.server.tools.base import CallContext, Tool, ToolError, integer, string, tool_spec
from agentfolder.server.tools.subprocesses import run_subprocess
from agentfolder.server.tools.workspace.directory import Workspace
from agentfolder.server.tools.workspace.files import MAX_LISTED, listing, threaded_tool
from agentfolder.typedefs import Json

GREP_SECONDS = 10.0
MAX_ALTERNATIVES = 64
_BRACES = re.compile(r"\{([^{}]*)\}")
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
    job = {
        "root": str(workspace.root),
        "files": await asyncio.to_thread(_find, workspace, arguments.get("path", "."), pattern),
        "pattern": arguments["pattern"],
        "ignore_case": arguments.get("-i", False),
        "context": int(arguments.get("context", 0)),
        "max_lines": MAX_LISTED + 1,
    }
    try:
        async with run_subprocess("grep.py", GREP_SECONDS) as child:
            reply = await child.exchange(job)
    except TimeoutError:
        raise ToolError("The search took too long. Simplify the pattern or narrow it.") from None
    if "error" in reply:
        raise ToolError(f"The pattern is not a regular expression: {reply['error']}.")
    return listing(reply["lines"], if_empty="No line matches.")


def _find(workspace: Workspace, where: str, pattern: str) -> list[str]:
    patterns = [[s for s in p.split("/") if s not in ("", ".")] for p in _expand_braces(pattern)]
    with workspace.resolve(where) as start:
        start.stat()  # Says why, when there is nothing there.
        base, files = (start, workspace.files(start)) if start.is_dir() else (start.parent, [start])
        return [
            workspace.relative_name(file)
            for file in files
            if file.is_file() and any(_matches(p, file.relative_to(base).parts) for p in patterns)
        ]


def _expand_braces(pattern: str) -> list[str]:
    waiting, done = [pattern], []
    while waiting:
        text = waiting.pop()
        if braces := _BRACES.search(text):
            head, tail = text[: braces.start()], text[braces.end() :]
            waiting += [head + option + tail for option in braces[1].split(",")]
        else:
            done.append(text)
        if len(waiting) + len(done) > MAX_ALTERNATIVES:
            raise ToolError(f"The pattern has more than {MAX_ALTERNATIVES} alternatives.")
    return done


def _matches(pattern: Sequence[str], path: Sequence[str]) -> bool:
    """Whether a glob pattern matches a path.

    Tracks how many segments each way of matching has used, so `**` never backtracks.
    """
    used = {0}
    for segment in pattern:
        if segment == "**" and used:
            used = set(range(min(used), len(path) + 1))
        else:
            used = {n + 1 for n in used if n < len(path) and fnmatchcase(path[n], segment)}
    return len(path) in used
