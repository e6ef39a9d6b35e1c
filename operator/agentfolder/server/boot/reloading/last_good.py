"""A copy of the last good folder, for the commands that would read a bad edit from disk.

The server holds prompts, skills and knowledge in memory. Hooks, prompt commands, the shell and
stdio MCP servers are programs of their own, which read the folder's directory.
"""

import logging
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from agentfolder.folder.disk import read_directory
from agentfolder.folder.files import Folder
from agentfolder.folder.formats.claude_code.selection.repository import is_source
from agentfolder.folder.permissions import Permission
from agentfolder.server.boot.reloading.edits import changed_paths, has_stdio_servers, is_output
from agentfolder.server.boot.startup import ServerConfig, execution_environment

log = logging.getLogger(__name__)


def needs_copy(good: ServerConfig, on_disk: Folder) -> bool:
    """Whether a program of the agent could read what a bad edit has changed."""
    execution, files = good.execution, good.folder.files
    if execution is None or not (changed := changed_paths(files, on_disk)):
        return False
    if Permission.SHELL in execution.granted and any(
        each.prompt_commands or each.hooks or each.json_hooks or each.files
        for each in good.definition.and_subagents()
    ):
        return True
    # A server that runs keeps its state, unless it could no longer restart from its own code.
    changes_code = any(is_source(path) or path in files.executable for path in changed)
    return changes_code and has_stdio_servers(good.definition)


@contextmanager
def last_good_copy(good: ServerConfig, on_disk: Folder) -> Iterator[ServerConfig]:
    """The same config, whose programs run in a temporary copy of its files."""
    directory, files = good.folder.directory, good.folder.files
    copy = Path(tempfile.mkdtemp(prefix="agentfolder-last-good-")).resolve() / directory.name
    own = files._replace(files={p: text for p, text in files.files.items() if not is_output(p)})
    try:
        _write(copy, own)
        _link_the_rest(copy, directory, own, on_disk)
        yield _running_in(copy, good)
    finally:
        _remove_unless_written_to(copy, own)


def _write(copy: Path, folder: Folder) -> None:
    copy.mkdir()
    for path, content in folder.files.items():
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        (copy / path).write_bytes(content)
        if path in folder.executable:
            (copy / path).chmod(0o755)


def _link_the_rest(copy: Path, directory: Path, own: Folder, on_disk: Folder) -> None:
    """Link to what is no part of the folder, such as node_modules, logs and a project's code.

    Not to .git, or a commit from the copy would replace the project's directories by links.
    """
    added = {path for path in changed_paths(own, on_disk) if not is_output(path)}
    unwanted = {*map(PurePosixPath, added), *_parents(added)}
    for parent in _parents(own.files):
        with suppress(OSError):  # The edit may have removed the directory.
            for name in os.listdir(directory / parent):
                path = parent / name
                if name != ".git" and path not in unwanted and not (copy / path).exists():
                    (copy / path).symlink_to(directory / path)


def _parents(paths: Collection[str]) -> set[PurePosixPath]:
    return {parent for path in paths for parent in PurePosixPath(path).parents}


def _running_in(copy: Path, good: ServerConfig) -> ServerConfig:
    settings, definition = good.settings, good.definition
    worker = settings.worker
    assert worker
    variables = {**definition.default_variables, **good.environment}
    execution = execution_environment(
        definition, variables, copy, worker, settings.outbound, good.redact
    )
    # The model passed its check with these files, and may be the very thing that is down.
    unchecked = worker._replace(model=worker.model._replace(check=False))
    return good._replace(settings=replace(settings, worker=unchecked), execution=execution)


def _remove_unless_written_to(copy: Path, own: Folder) -> None:
    now, _ = read_directory(copy)
    if any(p in now.files and not p.endswith(".pyc") for p in changed_paths(own, now)):
        log.warning("a program wrote to the last good folder's copy, so it is kept: %s", copy)
    else:
        shutil.rmtree(copy.parent, ignore_errors=True)
