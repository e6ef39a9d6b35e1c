"""Look up a path among files that were loaded with the folder. No path reaches the disk."""

import posixpath
from collections.abc import Container

from agentfolder.server.tools.tool import ToolError


def is_listed(path: str) -> bool:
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
