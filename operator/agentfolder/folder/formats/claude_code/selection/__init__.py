"""Chooses the agent's files in a directory on disk, which may be a whole repository."""

from collections.abc import Iterable

from agentfolder.folder.checks.file_kinds import is_document
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import LoadContext
from agentfolder.folder.disk_tree import DiskDirectory, Selection
from agentfolder.folder.formats import agent_files
from agentfolder.folder.formats.agent_files import MARKETPLACE, PLUGIN_MANIFEST
from agentfolder.folder.formats.claude_code import marketplace
from agentfolder.folder.formats.claude_code.parts.scope import Scope
from agentfolder.folder.formats.claude_code.selection import agent_parts, manifests
from agentfolder.folder.formats.claude_code.selection.chosen_paths import ChosenPaths
from agentfolder.folder.formats.claude_code.selection.include_file import (
    INCLUDE_FILE,
    apply_include_file,
)
from agentfolder.folder.formats.claude_code.selection.repository import (
    is_code_repository,
    is_source,
    parts_in,
    stray_parts,
)
from agentfolder.folder.formats.loader import LoadRequest
from agentfolder.folder.limits import MAX_FILE_BYTES

_ADVICE = f"list a path in {INCLUDE_FILE} to take it, or !path to leave it out"


def select(root: DiskDirectory, entry: str | None) -> Selection:
    context, chosen = LoadContext(), ChosenPaths(root)
    apply_include_file(context.at(INCLUDE_FILE), chosen)
    if root.file_size(MARKETPLACE) is not None:
        chosen.take(MARKETPLACE)
    # The loader reports the marketplace's mistakes, so these findings are dropped.
    request = LoadRequest(root, LoadContext(), entry, "")
    listings = marketplace.read_listings(Scope(request.context, root)) or {}
    has_manifest = root.content(PLUGIN_MANIFEST) is not None or agent_files.is_agent_plugin(root)
    has_local_plugins = any(listing.path is not None for listing in listings.values())
    if entry in listings or (has_local_plugins and not has_manifest):
        _take_listed(chosen, marketplace.choose(request, listings))
    elif agent_files.is_plugin(root):
        at_top = [listing for listing in listings.values() if listing.path == ""]
        _take_plugin(chosen, "", manifests.listing_of(root, at_top[0].name) if at_top else {})
        reason = "a plugin's parts are not read from .claude"
        _warn_if_left_out(context, chosen, parts_in(root.below(".claude")), reason)
    elif is_code_repository(root):
        agent_parts.take_project_parts(chosen)
        reason = "a project's parts are read only from the .claude at its top"
        _warn_if_left_out(context, chosen, stray_parts(root), reason)
    else:
        _take_all_but_large_media(chosen)
    return Selection(chosen.includes, _ADVICE, tuple(context.log.findings))


def _take_listed(chosen: ChosenPaths, listing: marketplace.Listing | None) -> None:
    if listing and listing.path is not None:
        _take_plugin(chosen, listing.path, manifests.listing_of(chosen.root, listing.name))


def _take_plugin(chosen: ChosenPaths, top: str, listing: manifests.JsonObject) -> None:
    """Whole if it can be, since its programs may read any of its files."""
    shares_the_top = not top and "skills" in listing
    if shares_the_top or not chosen.take_if_it_fits(top):
        agent_parts.take_plugin_parts(chosen, top, listing)


def _take_all_but_large_media(chosen: ChosenPaths) -> None:
    """A document that is too large stays an error, as the agent would answer without it."""
    for path, size in (chosen.files_at("") or {}).items():
        is_media = not (is_document(path) or is_source(path) or path.startswith(".claude/"))
        if size > MAX_FILE_BYTES and is_media and not chosen.includes(path):
            chosen.mark(path, is_taken=False)
    chosen.take("")


def _warn_if_left_out(
    context: LoadContext, chosen: ChosenPaths, parts: Iterable[str], reason: str
) -> None:
    for path in parts:
        if not (chosen.includes(path) or chosen.is_refused(path)):
            message = f"left out, as {reason}; move them, or list !{path} in {INCLUDE_FILE}"
            context.at(path).warn(FolderCode.FILE_IGNORED, None, message)
