"""Classification of a file by its path, as a prompt, a skill and so on, in any format or tool."""

import re
from enum import StrEnum


class FileKind(StrEnum):
    """A purpose that a file can have, spelled as messages name it."""

    PROMPT = "prompt files"
    SERVERS = "MCP servers"
    SKILLS = "skills"
    SUBAGENTS = "subagents"
    COMMANDS = "commands"
    HOOKS = "hooks"
    TOOLS = "tool files"
    SCHEDULES = "schedules"
    SETTINGS = "settings files"
    KNOWLEDGE = "knowledge files"
    OTHER = "other documents"


_TEXT = "md|mdc|mdx|markdown|mdown|mkd|txt|text|rst|adoc|rtf|docx?|odt|pdf|html?|csv|tsv|xlsx?"
_DATA = "json[c5l]?|ya?ml|toml|acl|hcl"
_ANY = rf"(\.({_TEXT}|{_DATA}))"
_COPY = r"([ _.-](copy|local|new|old|override|v?\d+|\(\d+\)))*"
_DOCUMENT = re.compile(rf".*{_ANY}\s*", re.DOTALL)
_PROSE = re.compile(rf".*\.({_TEXT})\s*", re.DOTALL)
_REPOSITORY_FILE_ANYWHERE = re.compile(
    r"(readme|licen[cs]e|unlicense|copying|codeowners)(\..*)?"
    r"|(requirements|constraints)[\w-]*\.txt|cmakelists\.txt"
    r"|makefile|dockerfile|containerfile|kustomization\.ya?ml|.*\.test\.md|.*~"
)
# In a directory of subagents or commands, such a name is that of one of them.
_REPOSITORY_DOCUMENT = re.compile(
    r"(readme|licen[cs]e|copying|changelog|contributing)[-_].*"
    r"|(notices?|authors|contributors|maintainers|changelog|contributing|code[-_]of[-_]conduct)"
    r"(\..*)?|(security|changes|todo)\.md"
)
_UNRELATED_DIRECTORIES = {"node_modules", "vendor", "venv", "__pycache__", "__tests__", "licenses"}
_AGENT_TOOL_DIRECTORIES = {
    *(".a3s", ".agent", ".agents", ".claude", ".claude-plugin", ".codex", ".cursor", ".gemini"),
    *(".opencode", ".windsurf"),
}
_EDITOR_DIRECTORIES = {".github", ".vscode"}
_NAMES_ANYWHERE = {
    FileKind.PROMPT: re.compile(
        rf"(instructions?|agents|claude|gemini|copilot-instructions){_COPY}(\.({_TEXT}))+"
        r"|\.(cursor|windsurf|cline)rules"
    ),
    FileKind.SKILLS: re.compile(rf"skills?(\.({_TEXT}))+"),
    FileKind.SERVERS: re.compile(
        rf"(\.?mcp([-_.]?(servers?|config|settings))?|claude_desktop_config){_COPY}"
        rf"\.({_DATA})(\.txt|\.json)?"
    ),
}
_NAMES_AT_THE_TOP = {
    FileKind.PROMPT: re.compile(
        rf"(instructions?|agents|(system[-_]?)?prompt){_COPY}{_ANY}*|(agent|system)\.(md|txt)"
    ),
    FileKind.SKILLS: re.compile(rf"skills?\.({_DATA})"),
    FileKind.HOOKS: re.compile(rf"hooks\.({_DATA})"),
    FileKind.TOOLS: re.compile(rf"tools\.({_DATA})"),
    FileKind.SCHEDULES: re.compile(rf"schedules?\.({_DATA})"),
    FileKind.SETTINGS: re.compile(
        rf"(agent|config|settings|plugin|marketplace|opencode|component){_COPY}\.({_DATA})(\.txt)?"
        r"|.*\.acl"
    ),
}
_DIRECTORIES = {
    FileKind.PROMPT: ("instructions", "instruction", "prompts", "rules", "output-styles"),
    FileKind.SKILLS: ("skills", "skill"),
    FileKind.SUBAGENTS: ("agents", "agent", "subagents", "subagent", "sub-agents", "sub_agents"),
    FileKind.COMMANDS: ("commands", "command", "modes"),
    FileKind.HOOKS: ("hooks",),
    FileKind.TOOLS: ("tools", "tool"),
    FileKind.SCHEDULES: ("schedules", "schedule"),
    FileKind.KNOWLEDGE: ("knowledge",),
}


def is_repository_file(name: str) -> bool:
    """Whether it is for people or build tools, as a README or a Makefile is."""
    patterns = (_REPOSITORY_FILE_ANYWHERE, _REPOSITORY_DOCUMENT)
    return any(pattern.fullmatch(name.lower()) for pattern in patterns)


def is_document(path: str) -> bool:
    """Text or settings, as opposed to a program or an image."""
    return bool(_DOCUMENT.fullmatch(path.lower()))


def is_prose(path: str) -> bool:
    """Text or a table, as opposed to settings."""
    return bool(_PROSE.fullmatch(path.lower()))


def kind_of(path: str) -> FileKind | None:
    """What a file seems to be for; None if no agent would read it.

    `path` starts at an agent's directory or a project's.
    """
    *parents, name = path.lower().split("/")
    is_hidden = bool(parents) and parents[0] in _AGENT_TOOL_DIRECTORIES | _EDITOR_DIRECTORIES
    owner = parents.pop(0) if is_hidden else None
    if _REPOSITORY_FILE_ANYWHERE.fullmatch(name) or any(map(is_unrelated_directory, parents)):
        return None
    if kind := _by_name(name, _NAMES_ANYWHERE):
        return kind
    if name.startswith("."):
        return None
    for kind, directories in _DIRECTORIES.items():
        if parents and parents[0] in directories:
            return kind
    if owner in _EDITOR_DIRECTORIES or is_repository_file(name):
        return None
    if not parents and (kind := _by_name(name, _NAMES_AT_THE_TOP)):
        return kind
    return FileKind.OTHER if owner or _PROSE.fullmatch(name) else None


def is_unrelated_directory(directory: str) -> bool:
    """Whether it holds a program's dependencies or state, and so no part of an agent."""
    is_hidden = directory.startswith(".") and directory not in _AGENT_TOOL_DIRECTORIES
    return is_hidden or directory in _UNRELATED_DIRECTORIES


def _by_name(name: str, patterns: dict[FileKind, re.Pattern[str]]) -> FileKind | None:
    return next((kind for kind, names in patterns.items() if names.fullmatch(name.strip())), None)
