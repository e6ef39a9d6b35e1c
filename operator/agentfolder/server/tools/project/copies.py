"""Copies of a project's files in the workspace, so that commands find them by relative paths."""

import hashlib
import json
import logging
import os
from collections.abc import Collection
from contextlib import suppress

from pydantic import TypeAdapter

from agentfolder.server.tools.base import ToolError
from agentfolder.server.tools.project.files import ProjectFiles

log = logging.getLogger(__name__)

RECORD = ".copied-from-folder"
"""A file in the workspace, with the digest that each copy had when it was made."""


def copy_into_workspace(files: ProjectFiles, names: Collection[str]) -> None:
    """Replaces the copies of an earlier start. A file that the agent has changed stays."""
    root = files.workspace.root
    for name, digest in _recorded(files).items():
        with suppress(ToolError), files.workspace.resolve(name) as path:
            if _digest(files.workspace.read(path)) == digest:
                path.unlink()
    missing = [name for name in names if not os.path.lexists(root / name)]
    (root / RECORD).unlink(missing_ok=True)
    try:
        if missing:
            record = {name: _digest(files.contents[name]) for name in missing}
            files.write(root / RECORD, json.dumps(record).encode())
    except ToolError as problem:
        log.warning("commands will not find the folder's files in the workspace: %s", problem)
        return
    for name in missing:
        _copy(files, name)


def _copy(files: ProjectFiles, name: str) -> None:
    try:
        with files.workspace.resolve(name) as path:
            files.workspace.write(path, files.contents[name])
            if os.access(files.folder / name, os.X_OK):
                path.chmod(0o755)
    except ToolError as problem:
        log.warning("commands will not find a file of the folder in the workspace: %s", problem)


def _recorded(files: ProjectFiles) -> dict[str, str]:
    with suppress(ToolError, ValueError), files.workspace.resolve(RECORD) as path:
        return TypeAdapter(dict[str, str]).validate_json(files.workspace.read(path))
    return {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
