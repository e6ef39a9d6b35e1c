"""Functions that find a folder's agent files, shared by detection and the loaders."""

import json
import re
from collections.abc import Callable

from agentfolder.folder.files import SKILL_FILE, Directory
from agentfolder.folder.syntax.frontmatter import near_miss_in
from agentfolder.folder.syntax.text import file_start

INSTRUCTIONS = "instructions.md"
_OTHER_TOOLS_JSON = {"mcp.json", "package.json", "package-lock.json", "tsconfig.json"}
OLLIE_KEYS = (
    *("prompt", "hooks", "tools", "trustedTools", "mcpServers", "maxSteps", "responseFormat"),
    *("includeReasoning", "stop", "maxTokens", "maxCompletionTokens", "topK", "reasoning"),
    *("temperature", "topP", "minP", "topA", "frequencyPenalty", "presencePenalty"),
    *("repetitionPenalty", "reasoningEffort", "verbosity"),
)

CLAUDE_CODE_PROMPTS = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
FALLBACK_PROMPTS = ("AGENTS.md", ".claude/AGENTS.md")
"""What a project reads if it has none of `CLAUDE_CODE_PROMPTS`."""
SETTINGS_FILES = (".claude/settings.json", ".claude/settings.local.json")
PERSONAL_FILES = ("CLAUDE.local.md", ".claude/settings.local.json")
PLUGIN_MANIFEST = ".claude-plugin/plugin.json"
HOOKS_FILE = "hooks/hooks.json"
MARKETPLACE = ".claude-plugin/marketplace.json"
_AGENT_PLUGIN_SCHEMA = re.compile(rb'"\$schema"\s*+:\s*+"https:[\\/]++agent-plugins\.org[\\/]')
# They share keys such as `hooks` and `mcpServers` with ollie's files.
_PLUGIN_JSON = ("settings.json", "hooks.json", "gemini-extension.json")
_PROJECT_PART = re.compile(
    r"\.claude/(skills/[^/]+/SKILL\.md|(agents|commands|rules)/.+\.md|settings\.json)"
)
PLUGIN_PART = re.compile(r"(skills/[^/]+/)?SKILL\.md|(agents|commands)/.+\.md|hooks/hooks\.json")


def has_nested_instructions(root: Directory) -> bool:
    candidates = [root.below("agent"), *root.below("agents").directories.values()]
    return any(directory.similar_file(INSTRUCTIONS) for directory in candidates)


def claude_prompt(directory: Directory) -> str | None:
    """`AGENTS.md`, or the file that stands in its place."""
    return directory.similar_file("AGENTS.md") or directory.similar_file("CLAUDE.md")


def nested_prompt_names(root: Directory) -> tuple[str, str]:
    """What a Claude Code project's instructions are called in its subdirectories."""
    return "CLAUDE.md", "CLAUDE.local.md" if _has_any(root, *CLAUDE_CODE_PROMPTS) else "AGENTS.md"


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


def is_agent_plugin(root: Directory) -> bool:
    """Whether it has the `plugin.json` of Agent Plugins, even with a syntax error."""
    return bool(_AGENT_PLUGIN_SCHEMA.search(root.files.get("plugin.json", b"")))


def has_plugin_manifest(root: Directory) -> bool:
    return _has_any(root, PLUGIN_MANIFEST, MARKETPLACE) or is_agent_plugin(root)


def has_project_parts(root: Directory) -> bool:
    """Whether it has a Claude Code project's skills, subagents, commands, rules or settings."""
    own = root.below(".claude")
    return (
        "settings.json" in own.files
        or _has_skills(own)
        or any(_has_markdown(own.below(name)) for name in ("agents", "commands", "rules"))
    )


def has_plugin_parts(root: Directory) -> bool:
    """Whether it has skills, commands, subagents or hooks where a plugin keeps them."""
    subagents = (content for path, content in root.below("agents").walk() if path.endswith(".md"))
    return (
        _has_any(root, SKILL_FILE, HOOKS_FILE)
        or _has_skills(root)
        or _has_markdown(root.below("commands"))
        or any(near_miss_in(file_start(content)) for content in subagents)
    )


def has_claude_code_parts(root: Directory) -> bool:
    return _is_project(root) or has_plugin_parts(root)


def has_claude_code_files(root: Directory) -> bool:
    """Whether it has files that only Claude Code reads."""
    has_prompt = _has_any(root, *CLAUDE_CODE_PROMPTS)
    return has_prompt or has_plugin_manifest(root) or has_project_parts(root)


def is_plugin(root: Directory) -> bool:
    """Whether the claude-code format reads the folder itself as a plugin, and not as a project."""
    if _has_any(root, PLUGIN_MANIFEST) or is_agent_plugin(root):
        return True
    return not _is_project(root) and has_plugin_parts(root)


def claude_code_reads(root: Directory) -> Callable[[str], bool]:
    """A test of whether the claude-code format would read the file at a path."""
    if has_plugin_manifest(root):
        files = {PLUGIN_MANIFEST, MARKETPLACE, ".mcp.json"}
        if is_agent_plugin(root) and not _has_any(root, PLUGIN_MANIFEST):
            files |= {"plugin.json", "mcp.json"}
        return lambda path: path in files or bool(PLUGIN_PART.fullmatch(path))
    files = {*CLAUDE_CODE_PROMPTS, ".claude/settings.local.json"}
    if _has_any(root, *files) or has_project_parts(root):
        files.add(".mcp.json")
    agents = tuple(f"{each.path}/" for each in claude_agents(root).values())
    return lambda path: (
        path in files or (bool(_PROJECT_PART.fullmatch(path)) and not path.startswith(agents))
    )


def is_ollie_by_accident(root: Directory, path: str) -> bool:
    """Whether a JSON file is a plugin's own, or another tool's."""
    content = root.content(path) or b""
    if path == "plugin.json" and is_agent_plugin(root):
        return True
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        # A typo in an agent's file must not change the folder's format.
        is_known = path in _PLUGIN_JSON or path.startswith(("tsconfig.", "jsconfig."))
        return is_known and b'"prompt"' not in content
    if not isinstance(value, dict):
        return True
    if path in _PLUGIN_JSON:
        return "prompt" not in value
    return bool(value) and value.keys().isdisjoint(OLLIE_KEYS)


def _is_project(root: Directory) -> bool:
    return _has_any(root, *CLAUDE_CODE_PROMPTS, "AGENTS.md") or has_project_parts(root)


def _has_skills(parent: Directory) -> bool:
    return any(SKILL_FILE in each.files for each in parent.below("skills").directories.values())


def _has_markdown(directory: Directory) -> bool:
    return any(name.endswith(".md") and name != "README.md" for name in directory.files) or any(
        map(_has_markdown, directory.directories.values())
    )


def _has_any(root: Directory, *paths: str) -> bool:
    return any(root.content(path) is not None for path in paths)
