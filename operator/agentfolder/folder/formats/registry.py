"""The table of folder formats, and the detection of a folder's format.

A format is an entry in `FORMATS` and a package of the same name, with `_` for `-`. The package
exports `load` (a `loader.Loader`) and `LAYOUT` (an `ignored_files.Layout`), and has a `starter`
module. It is imported only when a folder of its format is read, so nothing here may import it.
"""

import re
from collections.abc import Callable
from enum import IntEnum, auto
from typing import NamedTuple

from agentfolder.folder.files import Directory
from agentfolder.folder.formats import agent_files
from agentfolder.folder.formats.agent_files import INSTRUCTIONS
from agentfolder.folder.syntax.frontmatter import near_miss_in
from agentfolder.folder.syntax.text import file_start

_GIBSON_SDK = re.compile(rb"github\.com/zeroroot-ai/sdk\s")
_GIBSON_HEADER_LINES = 20
_PARTS_OF_OTHER_FORMATS = {"agent", "instructions", "mcp.json", "schedules", "subagents"}


class Evidence(IntEnum):
    """How strongly a folder's files point to one format, from weakest to strongest."""

    NONE = auto()
    HINT = auto()
    """A part of the format's layout, without the file that defines an agent."""
    COMMON_FILE = auto()
    """The file that defines an agent, under a name that all kinds of projects use."""
    AGENT_FILE = auto()
    """The file that defines an agent."""
    UNIQUE_FILE = auto()
    """A file that no other format has."""
    DEPENDENCY = auto()
    """A build file that requires the format's SDK."""


class Format(NamedTuple):
    """What the rest of the code knows of a format without importing its package."""

    name: str
    """The value of `spec.folder.format` and of `--format`."""
    evidence: Callable[[Directory], Evidence]
    """Misspelt file names should count, so that the loader can point at the mistake."""
    main_file: str
    """What the message for a folder without an agent says to add."""
    own_image: bool = False
    """The folder is the source of a program, which runs from the user's image."""
    runs_on_adam_image: bool = False
    reads: Callable[[Directory], Callable[[str], bool]] | None = None
    """Which paths of a folder it would read, so that another format's warnings can name it."""
    selects_in: Callable[[Directory], bool] | None = None
    """For a format whose `selection.select` takes only the agent's files from a directory on disk.

    Whether a directory has such files, so that another format's size errors can name it.
    """

    @property
    def package(self) -> str:
        return f"agentfolder.folder.formats.{self.name.replace('-', '_')}"


def _adam_evidence(root: Directory) -> Evidence:
    if agent_files.has_nested_instructions(root):
        return Evidence.AGENT_FILE
    has_parts = not {"mcp.json", "subagents", "instructions"}.isdisjoint(root.names())
    name = root.similar_file(INSTRUCTIONS)
    if name and (has_parts or near_miss_in(file_start(root.files[name]))):
        return Evidence.AGENT_FILE
    if has_parts or "agent" in root.directories or "agents" in root.directories:
        return Evidence.HINT
    return Evidence.NONE


def _a3s_evidence(root: Directory) -> Evidence:
    if root.similar_file("agent.acl"):
        return Evidence.UNIQUE_FILE
    return Evidence.AGENT_FILE if root.similar_file(INSTRUCTIONS) else Evidence.NONE


def _claude_evidence(root: Directory) -> Evidence:
    if agent_files.claude_agents(root) or agent_files.claude_prompt(root):
        return Evidence.COMMON_FILE
    if ".mcp.json" in root.files or ".claude" in root.directories:
        return Evidence.HINT
    return Evidence.NONE


def _ollie_evidence(root: Directory) -> Evidence:
    if agent_files.ollie_agents(root):
        return Evidence.COMMON_FILE
    return Evidence.HINT if root.misnamed(".json") else Evidence.NONE


def _gibson_evidence(root: Directory) -> Evidence:
    if _GIBSON_SDK.search(root.files.get("go.mod", b"")):
        return Evidence.DEPENDENCY
    header = file_start(root.files.get("AGENTS.md", b"")).splitlines()[:_GIBSON_HEADER_LINES]
    if "component.yaml" in root.files or "Gibson agent" in " ".join(header):
        return Evidence.AGENT_FILE
    return Evidence.NONE


def _claude_code_evidence(root: Directory) -> Evidence:
    """It yields to claude and ollie wherever their folders are valid, but for plugins' own JSON."""
    if any("AGENTS.md" in each.files for each in (root, *agent_files.claude_agents(root).values())):
        return Evidence.NONE
    # Beside CLAUDE.md, no folder is taken for ollie.
    has_manifest = agent_files.has_plugin_manifest(root)
    if has_manifest and (agent_files.claude_prompt(root) or not _has_ollie_agent(root)):
        return Evidence.AGENT_FILE
    # A claude folder whose prompt is lost or misnamed must stay an error.
    is_like_claude = "knowledge" in root.directories or b'"allowedTools"' in root.files.get(
        ".mcp.json", b""
    )
    if is_like_claude and not _has_more_than_skills(root):
        return Evidence.NONE
    has_project_parts = agent_files.has_project_parts(root)
    if "CLAUDE.md" in root.files or (has_project_parts and root.similar_file("CLAUDE.md")):
        return Evidence.AGENT_FILE
    if _has_more_than_skills(root) or has_project_parts or "CLAUDE.local.md" in root.files:
        # As ollie, a project with several JSON files of other tools would only lack an entry.
        has_other_json = len(agent_files.ollie_agents(root)) > 1 and not _has_ollie_agent(root)
        return Evidence.AGENT_FILE if has_other_json else Evidence.COMMON_FILE
    if agent_files.has_plugin_parts(root) and _PARTS_OF_OTHER_FORMATS.isdisjoint(root.names()):
        return Evidence.COMMON_FILE
    return Evidence.HINT if ".mcp.json" in root.files else Evidence.NONE


def _has_ollie_agent(root: Directory) -> bool:
    agents = agent_files.ollie_agents(root)
    if "default" in agents:
        return True
    return not all(agent_files.is_ollie_by_accident(root, path) for path in agents.values())


def _has_more_than_skills(root: Directory) -> bool:
    """Whether `.claude/` holds something that only Claude Code reads."""
    own = root.below(".claude")
    names = {"CLAUDE.md", "commands", "rules", "settings.json", "settings.local.json"}
    has_subagents = any(name.endswith(".md") for name in own.below("agents").files)
    return has_subagents or not names.isdisjoint(own.names())


# The order breaks ties in `detect`, and is that of the CRD's enum. Add a format at the end. Its
# evidence must not beat another's in a folder that works today, or that folder changes its format.
FORMATS = {
    format.name: format
    for format in (
        Format("adam", _adam_evidence, main_file=INSTRUCTIONS, runs_on_adam_image=True),
        Format("a3s", _a3s_evidence, main_file=INSTRUCTIONS),
        Format("claude", _claude_evidence, main_file="AGENTS.md"),
        Format("ollie", _ollie_evidence, main_file="<name>.json"),
        Format("gibson", _gibson_evidence, main_file="component.yaml", own_image=True),
        Format(
            "claude-code",
            _claude_code_evidence,
            main_file="CLAUDE.md",
            reads=agent_files.claude_code_reads,
            selects_in=agent_files.has_claude_code_files,
        ),
    )
}


def detect(root: Directory) -> str | None:
    """The name of the format with the strongest evidence; of equals, the first in the table."""
    detected, strongest = None, Evidence.NONE
    for format in FORMATS.values():
        if (evidence := format.evidence(root)) > strongest:
            detected, strongest = format.name, evidence
    return detected
