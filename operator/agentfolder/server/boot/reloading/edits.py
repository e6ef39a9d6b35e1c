"""Tell an edit of the agent from the files that editors and programs leave in its folder."""

import re
from collections.abc import Collection
from typing import NamedTuple

from agentfolder.folder.definition import Definition, StdioTransport
from agentfolder.folder.files import Folder
from agentfolder.folder.formats.claude_code.selection.repository import is_source
from agentfolder.folder.report import Report

# Swap, backup and lock files of vim, Emacs, Kate, JetBrains, gedit and LibreOffice, and of sed -i.
_EDITORS_FILE = re.compile(
    r"\..*\.(sw[a-px]|kate-swp)|.*~|4913|#.*#|\.#.*|.*___jb_\w+___|\.goutputstream-.*|\.~lock\..*"
    r"|sed\w{6}"
)
_OUTPUT = re.compile(r".*\.(log(\.\d+)?|pid|pyc|tmp|(db|sqlite3?)(-(journal|shm|wal))?)")
# The target of a line of the log, and the first address that the terminal shows.
_SERVERS_OWN_WORDS = re.compile(rb'"target": ?"agentfolder\.|^Agent:  http://', re.M)
_IN_HIDDEN_DIRECTORY = re.compile(r"(.*/)?\.(?!claude)[^/]+/.*")


def is_editors_file(path: str) -> bool:
    return bool(_EDITORS_FILE.fullmatch(path.rpartition("/")[2]))


def is_output(path: str) -> bool:
    """Whether its name says that a program writes it, as a log or a database."""
    return bool(_OUTPUT.fullmatch(path))


def is_servers_output(path: str, folder: Folder) -> bool:
    """Whether the server's own output goes to this file, as with `nohup` or `tee`."""
    content = folder.files.get(path, b"")
    return not _is_code_or_markdown(path) and bool(_SERVERS_OWN_WORDS.search(content))


def _is_code_or_markdown(path: str) -> bool:
    return is_source(path) or path.endswith(".md")


def changed_paths(old: Folder, new: Folder) -> set[str]:
    """The files that were added, removed or changed, other than editors' own."""
    paths = {path for path, _ in old.files.items() ^ new.files.items()}
    return {path for path in paths | old.executable ^ new.executable if not is_editors_file(path)}


def has_stdio_servers(definition: Definition) -> bool:
    servers = (server for agent in definition.and_subagents() for server in agent.mcp_servers)
    return any(isinstance(each.transport, StdioTransport) and not each.disabled for each in servers)


class FolderChange(NamedTuple):
    """Two readings of a folder, and the files in which they differ."""

    before: Report
    after: Report
    paths: set[str]

    def edited(self, written_at_start: Collection[str]) -> set[str]:
        """The paths that call for a reload.

        MCP servers start in the folder, and some write there. If that reloaded them, they would
        lose their state at each call, or restart for ever.
        """
        by_people = {path for path in self.paths if not _is_programs(path, written_at_start)}
        return by_people or (self.paths if _meaning(self.before) != _meaning(self.after) else set())


def _is_programs(path: str, written_at_start: Collection[str]) -> bool:
    if _is_code_or_markdown(path):
        return False
    return is_output(path) or path in written_at_start or bool(_IN_HIDDEN_DIRECTORY.fullmatch(path))


def _meaning(report: Report) -> Definition | None:
    """The agent, without the files that it merely can read."""
    return report.definition and _without_files(report.definition)


def _without_files(definition: Definition) -> Definition:
    skills = tuple(skill._replace(resources={}) for skill in definition.skills)
    subagents = tuple(map(_without_files, definition.subagents))
    return definition._replace(files=None, skills=skills, subagents=subagents)
