"""`read`, `write`, `edit` and `ls`."""

import asyncio
import io
import os
import threading
from collections.abc import Callable
from itertools import islice

from agentfolder.server.conversation import ToolResult, ToolSpec
from agentfolder.server.tools.base import (
    MAX_MESSAGE_BYTES,
    CallContext,
    Tool,
    ToolError,
    decode_text,
    integer,
    string,
    tool_spec,
)
from agentfolder.server.tools.workspace.directory import Workspace
from agentfolder.typedefs import Json

MAX_LISTED = 1000
_PATH = {"file_path": string("Relative to the workspace.", minLength=1)}
_LINES = {"maximum": 2**31}
# Runs and subagents share the workspace, and two edits of one file must not lose one.
write_lock = threading.Lock()

READ = tool_spec(
    "read",
    "Read a text file in the workspace.",
    _PATH,
    {
        "offset": integer("How many lines to skip.", minimum=0, **_LINES),
        "limit": integer("How many lines to return.", minimum=1, **_LINES),
    },
)
WRITE = tool_spec(
    "write",
    "Create or replace a file in the workspace, and the directories above it.",
    _PATH | {"content": string("The whole text of the file.")},
)
EDIT = tool_spec(
    "edit",
    "Replace a piece of text in a file of the workspace.",
    _PATH
    | {
        "old_string": string("The exact text, which must occur once.", minLength=1),
        "new_string": string("What takes its place."),
    },
    {"replace_all": {"type": "boolean", "description": "Replace every occurrence."}},
)
LS = tool_spec(
    "ls",
    "List a directory of the workspace.",
    optional={"path": string("The workspace itself by default.")},
)


def file_tools(workspace: Workspace) -> list[Tool]:
    actions = [(READ, _read), (WRITE, _write), (EDIT, _edit), (LS, _ls)]
    return [threaded_tool(spec, action, workspace) for spec, action in actions]


def threaded_tool(
    spec: ToolSpec, action: Callable[[Workspace, Json], str], workspace: Workspace
) -> Tool:
    """A tool that runs a blocking function in a thread."""

    async def run(arguments: Json, _: CallContext) -> ToolResult:
        return ToolResult(text=await asyncio.to_thread(action, workspace, arguments))

    return Tool(spec, run)


def listing(lines: list[str], *, if_empty: str) -> str:
    more = [f"[cut at {MAX_LISTED} lines]"] if len(lines) > MAX_LISTED else []
    return "\n".join(lines[:MAX_LISTED] + more) or if_empty


def _read(workspace: Workspace, arguments: Json) -> str:
    with workspace.resolve(arguments["file_path"]) as path:
        text = decode_text(workspace.read(path), workspace.relative_name(path))
    start = int(arguments.get("offset", 0))
    stop = start + int(arguments["limit"]) if "limit" in arguments else None
    return "".join(islice(io.StringIO(text, newline=""), start, stop))


def _write(workspace: Workspace, arguments: Json) -> str:
    content = arguments["content"].encode()
    with write_lock, workspace.resolve(arguments["file_path"]) as path:
        workspace.write(path, content)
    return f"Wrote {len(content)} bytes to {workspace.relative_name(path)}."


def _edit(workspace: Workspace, arguments: Json) -> str:
    with write_lock, workspace.resolve(arguments["file_path"]) as path:
        content, count = edited(workspace.read(path), arguments)
        workspace.write(path, content)
    return f"Replaced {count} occurrence(s) in {workspace.relative_name(path)}."


def edited(content: bytes, arguments: Json) -> tuple[bytes, int]:
    """A file's content after an edit, and the number of replacements."""
    old, new = arguments["old_string"].encode(), arguments["new_string"].encode()
    count = content.count(old)
    if count == 0:
        raise ToolError("old_string is not in the file. Read it again and copy the text.")
    if count > 1 and not arguments.get("replace_all"):
        raise ToolError(f"old_string occurs {count} times. Add context, or set replace_all.")
    if len(content) + count * (len(new) - len(old)) > MAX_MESSAGE_BYTES:
        raise ToolError("The edit would make the file too large to read again.")
    return content.replace(old, new), count


def _ls(workspace: Workspace, arguments: Json) -> str:
    with workspace.resolve(arguments.get("path", ".")) as path, os.scandir(path) as entries:
        names = [e.name + ("/" if e.is_dir(follow_symlinks=False) else "") for e in entries]
    return listing(sorted(names), if_empty="The directory is empty.")
