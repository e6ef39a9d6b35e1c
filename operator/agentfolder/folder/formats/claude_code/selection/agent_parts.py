"""Takes the files that define a project or a plugin, and then what those need."""

from collections.abc import Iterable

from agentfolder.folder.formats.agent_files import PLUGIN_MANIFEST
from agentfolder.folder.formats.claude_code.selection import manifests
from agentfolder.folder.formats.claude_code.selection.chosen_paths import ChosenPaths
from agentfolder.folder.formats.claude_code.selection.manifests import JsonObject, joined
from agentfolder.folder.formats.claude_code.selection.needed_files import NeededFiles, Referrer

_PROMPTS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
_PARTS = ("skills", "commands", "agents")
_OTHER_PLUGIN_FILES = (
    *(".claude-plugin", "plugin.json", "settings.json", "hooks", ".mcp.json", "mcp.json", "bin"),
    *(".lsp.json", "output-styles", "workflows", "themes", "monitors"),
)


def take_project_parts(chosen: ChosenPaths) -> None:
    root, needed = chosen.root, NeededFiles(chosen, "")
    # A misspelt file comes along, so that the loader can point at the mistake.
    misspelt = filter(None, map(root.similar_file, ("CLAUDE.md", ".mcp.json")))
    for path in (*_PROMPTS, ".claude", ".mcp.json", *misspelt):
        chosen.take(path)
    for path in (".claude/settings.json", ".claude/settings.local.json"):
        _follow_commands(needed, manifests.read_object(root, path).get("hooks"), Referrer.HOOK)
    _follow_commands(needed, manifests.read_object(root, ".mcp.json"), Referrer.SERVER)
    prompts = (*_PROMPTS, *(f".claude/{name}" for name in (*_PROMPTS, "rules")))
    _follow_markdown(chosen, needed, prompts, Referrer.PROMPT)
    _follow_markdown(chosen, needed, (f".claude/{name}" for name in _PARTS), Referrer.PART)
    # A subdirectory's own instructions matter only if the agent has files there.
    for path in [f"{directory}/CLAUDE.md" for directory in chosen.directories()]:
        if root.file_size(path) is not None and chosen.take_if_it_fits(path):
            needed.follow_file(path, Referrer.PROMPT)


def take_plugin_parts(chosen: ChosenPaths, top: str, listing: JsonObject) -> None:
    root, needed = chosen.root, NeededFiles(chosen, top, is_plugin=True)
    definitions = (manifests.read_object(root, joined(top, PLUGIN_MANIFEST)), listing)

    def paths(key: str, *defaults: str) -> list[str]:
        listed = [path for each in definitions for path in manifests.paths_under(each, key, top)]
        return [*(joined(top, default) for default in defaults), *listed]

    # Plugins that share a marketplace's top each have only the skills that they list.
    skills = paths("skills") if not top and "skills" in listing else paths("skills", "skills")
    parts = [joined(top, "SKILL.md"), *skills, *paths("commands", "commands")]
    parts += paths("agents", "agents")
    hooks, servers = (
        paths("hooks", "hooks/hooks.json"),
        paths("mcpServers", ".mcp.json", "mcp.json"),
    )
    for path in (*parts, *hooks, *servers, *(joined(top, name) for name in _OTHER_PLUGIN_FILES)):
        chosen.take(path)
    for key, files, referrer in (
        ("hooks", hooks, Referrer.HOOK),
        ("mcpServers", servers, Referrer.SERVER),
    ):
        in_files = [manifests.read_object(root, path) for path in files]
        _follow_commands(needed, [*in_files, *(each.get(key) for each in definitions)], referrer)
    _follow_markdown(chosen, needed, parts, Referrer.PART)


def _follow_commands(needed: NeededFiles, settings: object, referrer: Referrer) -> None:
    for command in manifests.command_lines(settings):
        needed.follow_command(command, referrer)


def _follow_markdown(
    chosen: ChosenPaths, needed: NeededFiles, paths: Iterable[str], referrer: Referrer
) -> None:
    for path in paths:
        for file in chosen.files_at(path) or ():
            if file.endswith(".md"):
                needed.follow_file(file, referrer)
