"""`Read`, `Write` and `Edit`."""

import asyncio
import io
from collections.abc import Callable
from functools import partial
from itertools import islice

from agentfolder.server.conversation import AttachedFile, ToolResult, ToolSpec
from agentfolder.server.tools.base import CallContext, Tool, decode_text, integer, string, tool_spec
from agentfolder.server.tools.project.files import ProjectFiles
from agentfolder.server.tools.workspace.files import EDIT, WRITE, edited, write_lock
from agentfolder.typedefs import Json

DEFAULT_LINES = 2000
_ATTACHED_SUFFIXES = (".gif", ".jpeg", ".jpg", ".pdf", ".png", ".webp")
_LINES = {"minimum": 0, "maximum": 2**31}

READ = tool_spec(
    "Read",
    "Read a text file, with line numbers, or look at an image or a PDF.",
    {"file_path": string("Absolute, or relative to the workspace.", minLength=1)},
    {
        "offset": integer("The number of the first line.", **_LINES),
        "limit": integer(f"How many lines; {DEFAULT_LINES} by default.", **_LINES),
    },
)


def project_file_tools(files: ProjectFiles) -> list[Tool]:
    actions = [
        (READ, _read),
        (WRITE.model_copy(update={"name": "Write"}), _write),
        (EDIT.model_copy(update={"name": "Edit"}), _edit),
    ]
    return [_threaded(spec, partial(action, files)) for spec, action in actions]


def _threaded(spec: ToolSpec, action: Callable[[Json, CallContext], ToolResult]) -> Tool:
    return Tool(spec, lambda arguments, context: asyncio.to_thread(action, arguments, context))


def _read(files: ProjectFiles, arguments: Json, context: CallContext) -> ToolResult:
    path = files.locate(arguments["file_path"], context.directories)
    content, name = files.read(path), files.folder_name(path) or files.workspace_name(path) or ""
    files_read = (name,) if name in files.contents else ()
    if path.suffix.lower() in _ATTACHED_SUFFIXES:
        file = AttachedFile(path.name, "", content)
        return ToolResult(text=f"[file: {path.name}]", files_read=files_read, attached=(file,))
    shown = _numbered_lines(decode_text(content, arguments["file_path"]), arguments)
    return ToolResult(text=shown, files_read=files_read)


def _numbered_lines(text: str, arguments: Json) -> str:
    first = int(arguments.get("offset") or 1)
    limit = int(arguments.get("limit") or DEFAULT_LINES)
    lines = islice(enumerate(io.StringIO(text, newline=None), 1), first - 1, None)
    shown = "".join(f"{number:6}\t{line}" for number, line in islice(lines, limit))
    if not shown:
        shown = f"The file has fewer than {first} lines." if text else "The file is empty."
    elif (more := next(lines, None)) and not arguments.get("limit"):
        shown += f"[The file goes on; read on with offset {more[0]}.]"
    return shown


def _write(files: ProjectFiles, arguments: Json, _: CallContext) -> ToolResult:
    path, content = files.destination(arguments["file_path"]), arguments["content"].encode()
    with write_lock:
        files.write(path, content)
    return ToolResult(text=f"Wrote {len(content)} bytes to {path}.")


def _edit(files: ProjectFiles, arguments: Json, _: CallContext) -> ToolResult:
    path = files.destination(arguments["file_path"])
    with write_lock:
        content = files.read(files.locate(str(path)))
        if b"\r\n" in content:  # Read shows no carriage returns, so the model writes none.
            texts = {key: _with_crlf(arguments[key]) for key in ("old_string", "new_string")}
            arguments |= texts if texts["old_string"].encode() in content else {}
        content, count = edited(content, arguments)
        files.write(path, content)
    return ToolResult(text=f"Replaced {count} occurrence(s) in {path}.")


def _with_crlf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n")
