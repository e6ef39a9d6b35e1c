"""Warnings for the skills, subagents and other parts that are not where they would be read.

The check that other formats use also reports plain documents, which this agent can read.
"""

import posixpath
import re
from collections.abc import Mapping

from agentfolder.folder.checks.file_kinds import (
    FileKind,
    is_unrelated_directory,
    kind_of,
)
from agentfolder.folder.checks.used_files import with_parents
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.files import SKILL_FILE
from agentfolder.folder.formats.agent_files import PLUGIN_MANIFEST, PLUGIN_PART, has_plugin_parts
from agentfolder.folder.formats.claude_code.parts.scope import Scope
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.text import file_start

PROJECT_PLACES = {
    FileKind.PROMPT: "CLAUDE.md, what it imports with @, and .claude/rules/*.md",
    FileKind.SKILLS: ".claude/skills/<name>/SKILL.md",
    FileKind.COMMANDS: ".claude/commands/*.md",
    FileKind.SUBAGENTS: ".claude/agents/*.md",
    FileKind.HOOKS: '"hooks" in .claude/settings.json',
    FileKind.SERVERS: ".mcp.json",
    FileKind.SETTINGS: ".claude/settings.json and .claude/settings.local.json",
}
PLUGIN_PLACES = {
    FileKind.SKILLS: 'skills/<name>/SKILL.md and the manifest\'s "skills"',
    FileKind.COMMANDS: 'the manifest\'s "commands", or else commands/*.md',
    FileKind.SUBAGENTS: 'the manifest\'s "agents", or else agents/*.md',
    FileKind.HOOKS: 'hooks/hooks.json and the manifest\'s "hooks"',
    FileKind.SERVERS: '.mcp.json and the manifest\'s "mcpServers"',
    FileKind.SETTINGS: ".claude-plugin/plugin.json and settings.json",
}
PORTABLE_PLACES = {FileKind.SKILLS: "skills/<name>/SKILL.md", FileKind.SERVERS: "mcp.json"}

_OWN_DIRECTORIES = (".claude", ".claude-plugin")
_WITHOUT_EFFECT = re.compile(r"(output-styles|workflows|themes|monitors)(?=/)|\.lsp\.json$")
_SAMPLES = re.compile(r"(test|fixture|eval|example|sample|template)s?|testdata")
_SKILL = re.compile(r"skills?(\.(md|markdown|txt))+")
_MARKDOWN = re.compile(r".*\.(md|mdc|markdown)(\.txt)?")
_PROMPT = re.compile(r"(claude|agents)(\.local)?(\.(md|markdown|txt))+")
_SETTINGS = re.compile(r"(settings?|plugins?)([._-]local)?\.(json[c5]?|ya?ml)(\.txt|\.json)?")
_DESCRIBED = re.compile(r"\s*---.*^description:", re.DOTALL | re.MULTILINE)


def warn_of_unread_files(scope: Scope, places: Mapping[FileKind, str]) -> None:
    used, files = scope.context.used_files, dict(scope.root.walk())
    read = {path for path in files if used.covers(scope.root.path_of(path))}
    skills = {posixpath.dirname(path) for path in files if path.endswith(f"/{SKILL_FILE}")}
    # Plugins for several tools hold a copy of a part for each.
    copied = {files[path] for path in read}
    may_be_plugin = places is PROJECT_PLACES and has_plugin_parts(scope.root)
    idle: dict[str, None] = {}
    for path in sorted(files.keys() - read):
        own = path if places is not PROJECT_PLACES else path.partition(".claude/")[2]
        if found := _WITHOUT_EFFECT.match(own):
            idle[path.removesuffix(own) + found[0]] = None
            continue
        is_resource = not skills.isdisjoint(with_parents(path))
        is_plugin_part = may_be_plugin and bool(PLUGIN_PART.fullmatch(path))
        in_plugin = is_plugin_part or places is not PROJECT_PLACES
        kind = _kind(path, files[path], is_resource, is_project=not in_plugin)
        is_copy = files[path] in copied and (path == "AGENTS.md" or _is_for_other_tool(path))
        if kind and not is_copy:
            why = _why_not_in_project(kind) if is_plugin_part else _why(kind, path, places)
            message = f"{quoted(posixpath.basename(path))} is ignored, as {why}"
            scope.at(path).warn(FolderCode.FILE_IGNORED, None, message)
    for path in idle:
        message = f"{quoted(posixpath.basename(path))} has no effect in a server"
        scope.at(path).warn(FolderCode.NO_EFFECT, None, f"{message}; the agent runs without it")


def _why_not_in_project(kind: FileKind) -> str:
    """For a file that is where a plugin has it."""
    return (
        f"the folder is a project, which reads {kind} only from {PROJECT_PLACES[kind]}; "
        f"move it there, or add {PLUGIN_MANIFEST} if the folder is a plugin"
    )


def _why(kind: FileKind, path: str, places: Mapping[FileKind, str]) -> str:
    if places is PROJECT_PLACES and path == "AGENTS.md":
        return "there is a CLAUDE.md; write @AGENTS.md in that to import it"
    if places is PROJECT_PLACES and "/.claude/" in path:
        return "only the .claude/ at the top is read; move it there, or use its project's directory"
    if places is PROJECT_PLACES:
        return f"a project reads {kind} only from {places[kind]}; move or rename it (case counts)"
    if path.startswith(".claude/") and kind is FileKind.SETTINGS:
        return (
            "the folder is a plugin, which has no permissions or env; set spec.tools.deny and "
            "spec.env on the Agent, and put hooks in hooks/hooks.json"
        )
    if path.startswith(".claude/"):
        return "the folder is a plugin, and .claude/ belongs to a project; move it into the plugin"
    if kind is FileKind.PROMPT:
        return "a plugin has no prompt file; put what the agent must know in a skill"
    if kind not in places:
        return f"an Agent Plugin has no {kind}; add .claude-plugin/plugin.json to have them read"
    return f"a plugin reads {kind} only from {places[kind]}; move, rename or list it (case counts)"


def _is_for_other_tool(path: str) -> bool:
    return path.startswith(".") and path.partition("/")[0].lower() not in _OWN_DIRECTORIES


def _kind(path: str, content: bytes, is_resource: bool, *, is_project: bool) -> FileKind | None:
    """The part that an unread file was meant to be, if any."""
    *parents, name = path.lower().split("/")
    if any(map(is_unrelated_directory, parents)) or _is_sample(parents):
        return None
    if _SKILL.fullmatch(name) and (not name.startswith("skills") or "skills" in parents[-2:-1]):
        return FileKind.SKILLS
    if is_resource or (parents and _is_for_other_tool(path)):
        return None
    starts = [index + 1 for index, parent in enumerate(parents) if parent in _OWN_DIRECTORIES]
    below = parents[starts[-1] :] if starts else parents
    kind = kind_of("/".join([*below, name]))
    is_expected_here = bool(starts) or not is_project
    if not below and starts and _SETTINGS.fullmatch(name):
        return FileKind.SETTINGS
    if not below:
        return kind if _is_misplaced_file(kind, name) else None
    if kind is FileKind.HOOKS:
        return kind if re.fullmatch(r"hooks?\.(json.*|ya?ml)", name) else None
    if not _MARKDOWN.fullmatch(name):
        return None
    is_described = bool(_DESCRIBED.match(file_start(content)))
    if kind is FileKind.SKILLS:
        return kind if is_described or (is_expected_here and len(below) == 1) else None
    if kind in (FileKind.COMMANDS, FileKind.SUBAGENTS):
        return kind if is_described or is_expected_here else None
    return kind if below[0] in ("rules", "rule") and is_expected_here else None


def _is_sample(parents: list[str]) -> bool:
    """Whether it belongs to a repository's tests or examples, and not to the agent."""
    is_among_parts = bool(parents) and parents[0] in ("skills", "agents", "commands", ".claude")
    return not is_among_parts and any(map(_SAMPLES.fullmatch, parents))


def _is_misplaced_file(kind: FileKind | None, name: str) -> bool:
    """For a file at the top, or directly in `.claude/` or `.claude-plugin/`."""
    if kind is FileKind.PROMPT:
        return bool(_PROMPT.fullmatch(name))
    return kind in (FileKind.SERVERS, FileKind.HOOKS)
