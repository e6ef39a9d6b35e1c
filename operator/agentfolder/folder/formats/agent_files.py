"""Functions that find a folder's agent files, shared by detection and the loaders."""

from agentfolder.folder.files import Directory

INSTRUCTIONS = "instructions.md"
_OTHER_TOOLS_JSON = {"mcp.json", "package.json", "package-lock.json", "tsconfig.json"}


def has_nested_instructions(root: Directory) -> bool:
    candidates = [root.below("agent"), *root.below("agents").directories.values()]
    return any(directory.similar_file(INSTRUCTIONS) for directory in candidates)


def claude_prompt(directory: Directory) -> str | None:
    """`AGENTS.md`, or the file that stands in its place."""
    return directory.similar_file("AGENTS.md") or directory.similar_file("CLAUDE.md")


def claude_agents(root: Directory) -> dict[str, Directory]:
    """The agents' directories, when the folder is a project or its `.claude` directory."""
    for parent in (".claude/agents",) if claude_prompt(root) else (".claude/agents", "agents"):
        directories = root.below(parent).directories
        if agents := {name: found for name, found in directories.items() if claude_prompt(found)}:
            return agents
    return {}


def ollie_agents(root: Directory) -> dict[str, str]:
    """The path of each agent's file, by its name."""
    return json_agents(root.below("agents")) or json_agents(root)


def json_agents(directory: Directory) -> dict[str, str]:
    """The ollie agents directly in one directory."""
    return {
        name.removesuffix(".json"): directory.path_of(name)
        for name in directory.files
        if name.endswith(".json") and name[0] != "." and name not in _OTHER_TOOLS_JSON
    }
