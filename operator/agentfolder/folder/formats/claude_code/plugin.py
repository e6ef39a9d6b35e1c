"""A plugin as an agent, in Claude Code's layout or in that of Agent Plugins."""

from collections.abc import Iterator

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import Card, Definition, FolderFiles
from agentfolder.folder.files import SKILL_FILE
from agentfolder.folder.formats import loader
from agentfolder.folder.formats.agent_files import HOOKS_FILE, PLUGIN_MANIFEST, is_agent_plugin
from agentfolder.folder.formats.claude_code import manifest as manifests
from agentfolder.folder.formats.claude_code.assembly import assemble, base_definition
from agentfolder.folder.formats.claude_code.marketplace import Listing
from agentfolder.folder.formats.claude_code.parts import commands
from agentfolder.folder.formats.claude_code.parts.hooks import read_hooks_file
from agentfolder.folder.formats.claude_code.parts.scope import (
    PLUGIN_ROOT,
    PROJECT_DIR,
    PartFile,
    Scope,
)
from agentfolder.folder.formats.claude_code.parts.servers import MCP_FILE, merge_servers, unwrapped
from agentfolder.folder.formats.claude_code.parts.subagents import read_subagents
from agentfolder.folder.formats.claude_code.settings import read_plugin_settings
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.fields import Fields

_DATA_DIRECTORY = ".plugin-data"


class Plugin:
    """A plugin's directory, with the manifest in it."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.is_portable = not scope.has(PLUGIN_MANIFEST) and is_agent_plugin(scope.root)
        self._own = scope.json("plugin.json" if self.is_portable else PLUGIN_MANIFEST)
        self.name = manifests.plugin_name(self._own, portable=self.is_portable) if self._own else ""
        self._manifests: list[Fields] = []
        if self._own:
            manifests.check_manifest(self._own, portable=self.is_portable)
            self._manifests += [] if self.is_portable else [self._own]

    def read(self, default_name: str, listing: Listing | None) -> Definition:
        """`listing` is what a marketplace adds to the manifest."""
        if listing:
            self._add(listing)
        self.name = self.name or default_name
        base = self._base(listing)
        scope = self._scope
        skills = self._skills(
            replaced=bool(listing and not listing.path and "skills" in listing.fields)
        )
        if self.is_portable:
            top = scope.json("mcp.json", skippable=True)
            servers = merge_servers(scope, [unwrapped(top)] if top else [], portable=True)
            found = commands.read_commands(scope, skills, ())
            subagents = read_subagents(scope, (), (), "")
            return assemble(base._replace(mcp_servers=tuple(servers)), found, subagents, None)
        found = commands.read_commands(scope, skills, self._markdown_files("commands"))
        subagents = read_subagents(scope, self._markdown_files("agents"), (f[0] for f in found), "")
        hook_files = self._objects("hooks", HOOKS_FILE)
        base = base._replace(
            json_hooks=tuple(hook for top in hook_files for hook in read_hooks_file(scope, top)),
            mcp_servers=tuple(
                merge_servers(scope, map(unwrapped, self._objects("mcpServers", MCP_FILE)))
            ),
        )
        return assemble(base, found, subagents, read_plugin_settings(scope).owner_of("agent"))

    def _add(self, listing: Listing) -> None:
        manifests.check_manifest(listing.fields)
        self.name = self.name or manifests.plugin_name(listing.fields)
        lists_parts = [
            any(key in each for key in manifests.PART_KEYS)
            for each in (*self._manifests, listing.fields)
        ]
        if listing.fields.boolean("strict") is False and self._manifests and all(lists_parts):
            message = f"is false, but {PLUGIN_MANIFEST} lists parts too; list them in one place"
            listing.fields.error(FolderCode.INVALID_VALUE, "strict", message)
        self._manifests.append(listing.fields)

    def _base(self, listing: Listing | None) -> Definition:
        """The definition without its parts. It also completes the scope in which they are read."""
        root, options = self._scope.root, manifests.read_options(self._manifests)
        in_folder = {PLUGIN_ROOT: root.path or "."}
        in_workspace = {PROJECT_DIR: ".", "CLAUDE_PLUGIN_DATA": _DATA_DIRECTORY}
        if self.is_portable:
            in_folder["PLUGIN_ROOT"] = root.path or "."
            in_workspace["PLUGIN_DATA"] = _DATA_DIRECTORY
        self._scope = self._scope._replace(
            plugin=self.name,
            directories={*in_folder, *in_workspace},
            options=options.declared,
            provided={*in_folder, *in_workspace, *options.declared},
        )
        sources = filter(None, (self._own, listing and listing.fields))
        description = next(
            filter(None, ((s.text("description") or "").strip() for s in sources)), ""
        )
        card = Card(self.name, description) if description else loader.plain_card(self.name)
        purpose = f" Its purpose: {description}" if description else ""
        prompt = (
            f"You are an assistant that works with the plugin {self.name}.{purpose}\n\n"
            "Use the plugin's skills, subagents and tools wherever they fit the request."
        )
        has_programs = not self.is_portable and "bin" in root.directories
        return base_definition(card, prompt, FolderFiles(dict(root.walk()), root.path))._replace(
            directory_variables=in_folder,
            workspace_variables=in_workspace,
            default_variables=options.defaults,
            secret_variables=tuple(n for n, each in options.declared.items() if each.is_sensitive),
            program_directory=root.path_of("bin") if has_programs else None,
        )

    def _paths(self, key: str) -> list[str]:
        listed = (manifests.listed_paths(self._scope, each, key) for each in self._manifests)
        return list(dict.fromkeys(path for paths in listed for path in paths))

    def _skills(self, *, replaced: bool) -> list[PartFile]:
        scope = self._scope
        found = [] if replaced else commands.skills_below(scope, "skills")
        for path in self._paths("skills"):
            is_file = path.rpartition("/")[2] == SKILL_FILE
            found += commands.skill_files(scope, path.rpartition("/")[0] if is_file else path)
        if not found and not self.is_portable and SKILL_FILE in scope.root.files:
            return commands.skill_files(scope, "")
        return found

    def _markdown_files(self, key: str) -> list[PartFile]:
        """Paths in the plugin's own manifest replace the default directory."""
        is_replaced = self._own is not None and key in self._own
        paths = dict.fromkeys([key] * (not is_replaced) + self._paths(key))
        return [part for path in paths for part in self._scope.markdown_files(path)]

    def _objects(self, key: str, default_path: str) -> Iterator[Fields]:
        """The JSON objects that a key holds or names, and then that of the default file."""
        paths: dict[str, None] = {}
        for each in self._manifests:
            for item in manifests.listed_parts(self._scope, each, key):
                if isinstance(item, Fields):
                    yield item
                elif item.endswith(".json") and self._scope.root.content(item) is not None:
                    paths[item] = None
                else:
                    message = f"names {quoted(item)}, which is ignored; name a JSON file"
                    each.warn(FolderCode.INVALID_VALUE, key, message)
        for path in paths | {default_path: None}:
            if top := self._scope.json(path):
                yield top
