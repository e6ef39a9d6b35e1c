"""Find and read files of skills and knowledge. They are in memory, so no path reaches the disk."""

import posixpath
from collections.abc import Container

from agentfolder.folder.limits import MAX_READABLE_BYTES
from agentfolder.server.tools.base import ToolError, decode_text


def is_visible(path: str) -> bool:
    """Whether a listing shows the path: no part of it starts with a dot."""
    return not any(segment.startswith(".") for segment in path.split("/"))


def find_file(files: Container[str], wanted: str, *, hint: str, prefix: str = "") -> str:
    """The key in `files` that a model means by `wanted`, which may start with `prefix`."""
    path = posixpath.normpath(wanted.replace("\\", "/"))
    if not any(segment.lower().startswith(".env") for segment in path.split("/")):
        for candidate in (path.removeprefix(prefix), path):
            if candidate in files:
                return candidate
    # One answer for refused and for missing files, so that it reveals neither.
    raise ToolError(f"There is no such file; {hint}.")


def file_text(content: bytes, path: str) -> str:
    """A file as a tool returns it."""
    if len(content) > MAX_READABLE_BYTES:
        raise ToolError(
            f"{path} is too large to read: the limit is {MAX_READABLE_BYTES >> 10} KiB."
        )
    return decode_text(content, path)
