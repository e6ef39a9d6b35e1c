"""A copy of the last good folder, for the commands that would read a bad edit from disk.

The server holds prompts, skills and knowledge in memory. Hooks, prompt commands, the shell and
stdio MCP servers are programs of their own, which read the folder's directory.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from agentfolder.folder.disk.copies import FolderCopy, entries_beside
from agentfolder.folder.disk.shared import SharedDirectory, parents_of
from agentfolder.folder.files import Folder
from agentfolder.folder.formats.claude_code.selection.repository import is_source
from agentfolder.folder.permissions import Permission
from agentfolder.server.boot.reloading.edits import changed_paths, has_stdio_servers, is_output
from agentfolder.server.boot.startup import ServerConfig, execution_environment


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
    own = files._replace(files={p: text for p, text in files.files.items() if not is_output(p)})
    added = {path for path in changed_paths(own, on_disk) if not is_output(path)}
    unwanted = added | parents_of(added)
    others = entries_beside(own, [SharedDirectory(directory, "")])
    with FolderCopy(directory.name, "agentfolder-last-good-") as copy:
        copy.update(own, {path: real for path, real in others.items() if path not in unwanted})
        yield _running_in(copy.path, good)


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
