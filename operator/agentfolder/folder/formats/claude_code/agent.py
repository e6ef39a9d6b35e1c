"""Tells whether a folder is a project, a plugin or a marketplace, and loads it as that."""

import posixpath

from agentfolder.folder.checks.ignored_files import Layout
from agentfolder.folder.checks.used_files import with_parents
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import Definition
from agentfolder.folder.evals.layout import hide_cases
from agentfolder.folder.formats import agent_files, loader
from agentfolder.folder.formats.agent_files import MARKETPLACE, PLUGIN_MANIFEST
from agentfolder.folder.formats.claude_code import marketplace, unread_files
from agentfolder.folder.formats.claude_code.marketplace import Listing
from agentfolder.folder.formats.claude_code.parts.rule_targets import warn_of_unknown_targets
from agentfolder.folder.formats.claude_code.parts.scope import Scope
from agentfolder.folder.formats.claude_code.parts.servers import MCP_FILE
from agentfolder.folder.formats.claude_code.plugin import Plugin
from agentfolder.folder.formats.claude_code.project import read_project
from agentfolder.folder.formats.loader import LoadedAgent, LoadRequest
from agentfolder.folder.syntax.nodes import NodeKind

LAYOUT = Layout("claude-code", unread_files.PROJECT_PLACES)


def load(request: LoadRequest) -> LoadedAgent:
    scope = Scope(request.context, request.root, placed_rules=[])
    loaded = _load(request, scope)
    if loaded.definition:
        warn_of_unknown_targets(scope, loaded.definition)
    # The agent can read any file, and `unread_files` has reported the parts that are not in effect.
    request.context.used_files.paths.update(request.root.names())
    return loaded


def _load(request: LoadRequest, scope: Scope) -> LoadedAgent:
    root, listings = request.root, marketplace.read_listings(scope)
    has_manifest = scope.has(PLUGIN_MANIFEST) or agent_files.is_agent_plugin(root)
    if listings is None and scope.has(MARKETPLACE) and not has_manifest:
        return LoadedAgent()
    if listings is not None and (request.entry in listings or not has_manifest):
        is_remote = all(listing.path is None for listing in listings.values())
        if request.entry or not (is_remote and agent_files.has_claude_code_parts(root)):
            return _load_listed(request, scope, listings)
        message = "it lists no local plugin, and a remote one is never fetched; it can be left out"
        scope.at(MARKETPLACE).warn(FolderCode.FILE_IGNORED, None, message)
    if agent_files.is_plugin(root):
        plugin = Plugin(scope)
        listing = marketplace.listing_of_root(scope, listings or {}, plugin.name)
        _pass_over_others(scope, listings or {}, listing)
        return loader.only_agent(request, _load_plugin(request, scope, plugin, listing))
    if not any(
        map(scope.has, (*agent_files.CLAUDE_CODE_PROMPTS, "AGENTS.md", ".claude", MCP_FILE))
    ):
        loader.report_missing(request.context, root, "CLAUDE.md", root.similar_file("CLAUDE.md"))
        return LoadedAgent()
    definition = _with_named_files(scope, read_project(scope, request.default_name))
    unread_files.warn_of_unread_files(scope, unread_files.PROJECT_PLACES)
    return loader.only_agent(request, LoadedAgent(definition.name, definition))


def _load_listed(request: LoadRequest, scope: Scope, listings: dict[str, Listing]) -> LoadedAgent:
    if (listing := marketplace.choose(request, listings)) is None:
        return LoadedAgent()
    if not listing.path:
        _pass_over_others(scope, listings, listing)
    else:
        scope = scope._replace(root=hide_cases(scope.directory(listing.path)))
    return _load_plugin(request, scope, Plugin(scope), listing)


def _pass_over_others(scope: Scope, listings: dict[str, Listing], chosen: Listing | None) -> None:
    """The plugins that are not chosen get no warnings, though their files lie within this one."""
    used = scope.context.used_files.paths
    for listing in (each for each in listings.values() if each is not chosen):
        if listing.path:
            used.add(listing.path)
        elif (skills := listing.fields.value("skills")) and skills.kind is NodeKind.LIST:
            used.update(posixpath.normpath(item.text) for item in skills.items)


def _load_plugin(
    request: LoadRequest, scope: Scope, plugin: Plugin, listing: Listing | None
) -> LoadedAgent:
    definition = _with_named_files(scope, plugin.read(request.default_name, listing))
    request.context.depends_on_name |= plugin.name == request.default_name  # as a prefix of tools
    places = unread_files.PORTABLE_PLACES if plugin.is_portable else unread_files.PLUGIN_PLACES
    if not request.context.log.has_errors:  # a manifest that cannot be read lists nothing
        unread_files.warn_of_unread_files(scope, places)
    return LoadedAgent(definition.name, definition)


def _with_named_files(scope: Scope, definition: Definition) -> Definition:
    """Adds the files beside the cases that are parts of the agent, or that its commands run."""
    # Whatever names all of evals/ does not mean its cases.
    used = scope.context.used_files.paths - {each.path for each in scope.root.unlisted.values()}
    named = {
        f"{name}/{path}": content
        for name, directory in scope.root.unlisted.items()
        for path, content in directory.walk()
        if not used.isdisjoint(with_parents(directory.path_of(path)))
    }
    if not (named and (files := definition.files)):
        return definition
    return definition._replace(files=files._replace(contents={**files.contents, **named}))
