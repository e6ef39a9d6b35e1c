"""Links from the workspace to a project's files, so that commands find them by relative paths."""

import logging
import os
from collections.abc import Collection
from pathlib import Path

from agentfolder.server.tools.base import ToolError
from agentfolder.server.tools.project.files import ProjectFiles

log = logging.getLogger(__name__)


def link_into_workspace(files: ProjectFiles, names: Collection[str]) -> None:
    """Links each of these files that the workspace lacks, and removes an earlier start's others."""
    for parent, _, entries in os.walk(files.workspace.root):
        for path in (Path(parent, entry) for entry in entries):
            if files.workspace_name(path) not in names and files.is_link_to_folder(path):
                path.unlink(missing_ok=True)
    for name in names:
        try:
            with files.workspace.resolve(os.path.dirname(name) or ".") as directory:
                directory.mkdir(parents=True, exist_ok=True)
                if not os.path.lexists(link := directory / os.path.basename(name)):
                    link.symlink_to(files.folder / name)
        except ToolError as problem:
            log.warning("commands will not find %s in the workspace: %s", name, problem)
