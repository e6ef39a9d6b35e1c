"""Tell a folder's format from its files. Misspelt names count, so that the loader can say so."""

import re

from agentfolder.folder.report import Format
from agentfolder.folder.syntax.markdown import near_miss_in
from agentfolder.folder.syntax.text import opening
from agentfolder.folder.tree import Directory

INSTRUCTIONS = "instructions.md"
_GIBSON_SDK = re.compile(rb"github\.com/zeroroot-ai/sdk\s")
_NEAR_THE_TOP = 20
_OTHER_TOOLS_JSON = {"mcp.json", "package.json", "package-lock.json", "tsconfig.json"}


def detect(root: Directory) -> Format | None:
    if _GIBSON_SDK.search(root.files.get("go.mod", b"")):
        return Format.GIBSON
    if root.lookalike("agent.acl"):
        return Format.A3S
    if has_nested_instructions(root):
        return Format.ADAM
    if name := root.lookalike(INSTRUCTIONS):
        is_adam = _has_adam_parts(root) or near_miss_in(opening(root.files[name]))
        return Format.ADAM if is_adam else Format.A3S
    if "component.yaml" in root.files or _calls_itself_gibson(root):
        return Format.GIBSON
    if claude_agents(root) or claude_prompt(root):
        return Format.CLAUDE
    return _guess_without_prompt(root)


def has_nested_instructions(root: Directory) -> bool:
    homes = [root.below("agent"), *root.below("agents").directories.values()]
    return any(home.lookalike(INSTRUCTIONS) for home in homes)


def claude_prompt(directory: Directory) -> str | None:
    """`AGENTS.md`, or the file that stands in its place."""
    return directory.lookalike("AGENTS.md") or directory.lookalike("CLAUDE.md")


def claude_agents(root: Directory) -> dict[str, Directory]:
    """The agents' directories, when the folder is a project or its `.claude` directory."""
    for home in (".claude/agents",) if claude_prompt(root) else (".claude/agents", "agents"):
        directories = root.below(home).directories
        if agents := {name: found for name, found in directories.items() if claude_prompt(found)}:
            return agents
    return {}


def ollie_agents(root: Directory) -> dict[str, str]:
    """The path of each agent's file, by its name."""
    return json_agents(root.below("agents")) or json_agents(root)


def json_agents(home: Directory) -> dict[str, str]:
    """The ollie agents directly in one directory."""
    return {
        name.removesuffix(".json"): home.path_of(name)
        for name in home.files
        if name.endswith(".json") and name[0] != "." and name not in _OTHER_TOOLS_JSON
    }


def _has_adam_parts(directory: Directory) -> bool:
    return not {"mcp.json", "subagents", "instructions"}.isdisjoint(directory.names())


def _calls_itself_gibson(root: Directory) -> bool:
    top = opening(root.files.get("AGENTS.md", b"")).splitlines()[:_NEAR_THE_TOP]
    return "Gibson agent" in " ".join(top)


def _guess_without_prompt(root: Directory) -> Format | None:
    if ollie_agents(root):
        return Format.OLLIE
    if "agent" in root.directories or "agents" in root.directories or _has_adam_parts(root):
        return Format.ADAM
    if ".mcp.json" in root.files or ".claude" in root.directories:
        return Format.CLAUDE
    return Format.OLLIE if root.misnamed(".json") else None
