"""Takes the files that define a project or a plugin, and then what those need."""

import posixpath
from collections.abc import Iterable, Iterator

from agentfolder.folder.checks.file_kinds import is_unrelated_directory
from agentfolder.folder.context import LoadContext
from agentfolder.folder.definition import PathRule
from agentfolder.folder.disk.tree import DiskDirectory
from agentfolder.folder.files import SKILL_FILE
from agentfolder.folder.formats.agent_files import (
    CLAUDE_CODE_PROMPTS,
    FALLBACK_PROMPTS,
    HOOKS_FILE,
    PLUGIN_MANIFEST,
    SETTINGS_FILES,
    nested_prompt_names,
)
from agentfolder.folder.formats.claude_code.parts.scope import Scope
from agentfolder.folder.formats.claude_code.selection import manifests, patterns
from agentfolder.folder.formats.claude_code.selection.chosen_paths import ChosenPaths
from agentfolder.folder.formats.claude_code.selection.manifests import JsonObject, joined
from agentfolder.folder.formats.claude_code.selection.needed_files import NeededFiles, Referrer
from agentfolder.folder.formats.claude_code.selection.repository import survey
from agentfolder.folder.formats.claude_code.settings import read_project_settings

_PROMPTS = (*CLAUDE_CODE_PROMPTS, *FALLBACK_PROMPTS)
_OTHER_PLUGIN_FILES = (
    *(".claude-plugin", PLUGIN_MANIFEST, "plugin.json", "settings.json", "hooks", "bin"),
    *(".lsp.json", "output-styles", "workflows", "themes", "monitors"),
)


def nested_prompts(root: DiskDirectory, directories: Iterable[DiskDirectory]) -> Iterator[str]:
    """The instructions of subdirectories that the loader puts into the prompt."""
    names = nested_prompt_names(root)
    for directory in directories:
        if directory.path and not any(map(is_unrelated_directory, directory.path.split("/"))):
            yield from (directory.path_of(name) for name in names if name in directory.files)


def take_project_parts(chosen: ChosenPaths, nested: Iterable[str]) -> NeededFiles:
    root = chosen.root
    needed = NeededFiles(chosen, "", denied=_denied_paths(root))
    # A misspelt file comes along, so that the loader can point at the mistake.
    misspelt = filter(None, map(root.similar_file, ("CLAUDE.md", ".mcp.json")))
    for path in (*_PROMPTS, ".claude", *SETTINGS_FILES, ".mcp.json", *misspelt):
        chosen.require(path)
    prompts = [*_PROMPTS, *_require_markdown(chosen, [".claude/rules"])]
    parts = _require_skills(chosen, [".claude/skills"], "")
    parts += _require_markdown(chosen, [".claude/commands", ".claude/agents"])
    for path in nested:
        if chosen.has_room_for({path: root.file_size(path) or 0}):
            chosen.private.required.add(path)
            chosen.take(path)
            prompts.append(path)
    for path in filter(chosen.includes, SETTINGS_FILES):
        _follow_commands(needed, manifests.read_object(root, path).get("hooks"), Referrer.HOOK)
    if chosen.includes(".mcp.json"):
        _follow_commands(needed, manifests.read_object(root, ".mcp.json"), Referrer.SERVER)
    for paths, referrer in ((parts, Referrer.PART), (prompts, Referrer.PROMPT)):
        for path in paths:
            needed.follow_file(path, referrer)
    return needed


def take_plugin_parts(chosen: ChosenPaths, top: str, listing: JsonObject) -> NeededFiles:
    root, needed = chosen.root, NeededFiles(chosen, top, is_plugin=True)
    definitions = (manifests.read_object(root, joined(top, PLUGIN_MANIFEST)), listing)

    def paths(key: str, *defaults: str) -> list[str]:
        listed = [path for each in definitions for path in manifests.paths_under(each, key, top)]
        return list(dict.fromkeys([*(joined(top, default) for default in defaults), *listed]))

    # Plugins that share a marketplace's top each have only the skills that they list.
    skills = paths("skills") if not top and "skills" in listing else paths("skills", "skills")
    parts = _require_skills(chosen, [joined(top, SKILL_FILE), *skills], top)
    parts += _require_markdown(chosen, [*paths("commands", "commands"), *paths("agents", "agents")])
    for name in _OTHER_PLUGIN_FILES:
        chosen.require(joined(top, name))
    for key, files, referrer in (
        ("hooks", paths("hooks", HOOKS_FILE), Referrer.HOOK),
        ("mcpServers", paths("mcpServers", ".mcp.json", "mcp.json"), Referrer.SERVER),
    ):
        for path in files:
            chosen.require(path)
        in_files = [manifests.read_object(root, path) for path in filter(chosen.includes, files)]
        _follow_commands(needed, [*in_files, *(each.get(key) for each in definitions)], referrer)
    for path in parts:
        needed.follow_file(path, Referrer.PART)
    return needed


def _denied_paths(root: DiskDirectory) -> list[patterns.Pattern]:
    # The loader reports the settings' mistakes, so these findings are dropped.
    rules = read_project_settings(Scope(LoadContext(), root)).deny
    globs = [rule.pattern for rule in rules if isinstance(rule, PathRule) and rule.access == "read"]
    return patterns.parse_all(f"/{glob.lower()}" for glob in globs if not glob.startswith("/"))


def _require_skills(chosen: ChosenPaths, paths: Iterable[str], top: str) -> list[str]:
    """Returns the Markdown files, of which only each `SKILL.md` is a part itself."""
    files = []
    for path in paths:
        chosen.require(path)
        files += _markdown_at(chosen.root, path)
    for file in files:
        directory, name = posixpath.split(file)
        if name == SKILL_FILE:
            chosen.require(file)
            if directory != top:
                chosen.require(directory)
    return files


def _require_markdown(chosen: ChosenPaths, paths: list[str]) -> list[str]:
    files = [file for path in paths for file in _markdown_at(chosen.root, path)]
    for path in (*paths, *files):
        chosen.require(path)
    return files


def _markdown_at(root: DiskDirectory, path: str) -> list[str]:
    below = [each.path_of(name) for each in survey(root, path) for name in each.files]
    files = below if root.file_size(path) is None else [path]
    return [file for file in files if file.endswith(".md")]


def _follow_commands(needed: NeededFiles, settings: object, referrer: Referrer) -> None:
    for command in manifests.command_lines(settings):
        needed.follow_command(command, referrer)
