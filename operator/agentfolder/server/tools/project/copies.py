"""Copies of a project's files in the workspace, so that commands find them by relative paths."""

import hashlib
import json
import logging
import os
from collections.abc import Collection, Mapping
from contextlib import suppress

from pydantic import TypeAdapter

from agentfolder.server.tools.base import ToolError
from agentfolder.server.tools.project.files import ProjectFiles

log = logging.getLogger(__name__)

RECORD = ".copied-from-folder"
"""A file in the workspace, with the digest that each copy had when it was made."""


def copy_into_workspace(files: ProjectFiles, names: Collection[str]) -> None:
    """Brings the copies up to date. A file that the agent has changed stays.

    After a reload commands may be reading them, so a copy that is still wanted is never missing.
    """
    root = files.workspace.root
    digests = {name: _digest(files.contents[name]) for name in names}
    earlier = _untouched_copies(files, digests)
    for name in earlier.keys() - digests.keys():
        with suppress(ToolError), files.workspace.resolve(name) as path:
            path.unlink()
    for name in earlier.keys() & digests.keys():
        _copy(files, name, is_current=earlier[name] == digests[name])
    missing = [name for name in names if not os.path.lexists(root / name)]
    (root / RECORD).unlink(missing_ok=True)
    try:
        if record := {name: digests[name] for name in (*earlier, *missing) if name in digests}:
            files.write(root / RECORD, json.dumps(record).encode())
    except ToolError as problem:
        log.warning("commands will not find the folder's files in the workspace: %s", problem)
        return
    for name in missing:
        _copy(files, name)


def _untouched_copies(files: ProjectFiles, digests: Mapping[str, str]) -> dict[str, str]:
    """The digest of each earlier copy that the agent has not changed.

    One that already has its new digest was replaced by a start that was killed before its record.
    """
    found = {}
    for name, recorded in _recorded(files).items():
        with suppress(ToolError), files.workspace.resolve(name) as path:
            if (digest := _digest(files.workspace.read(path))) in (recorded, digests.get(name)):
                found[name] = digest
    return found


def _copy(files: ProjectFiles, name: str, *, is_current: bool = False) -> None:
    try:
        with files.workspace.resolve(name) as path:
            if not is_current:
                files.workspace.write(path, files.contents[name])
            if (is_program := os.access(files.folder / name, os.X_OK)) != os.access(path, os.X_OK):
                path.chmod(0o755 if is_program else 0o644)
    except ToolError as problem:
        log.warning("commands will not find a file of the folder in the workspace: %s", problem)


def _recorded(files: ProjectFiles) -> dict[str, str]:
    with suppress(ToolError, ValueError), files.workspace.resolve(RECORD) as path:
        return TypeAdapter(dict[str, str]).validate_json(files.workspace.read(path))
    return {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
