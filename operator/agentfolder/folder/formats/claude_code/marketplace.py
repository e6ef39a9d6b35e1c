"""A marketplace: the choice of one of its local plugins."""

import posixpath
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.formats import loader
from agentfolder.folder.formats.agent_files import MARKETPLACE, PLUGIN_MANIFEST
from agentfolder.folder.formats.claude_code.parts.scope import Scope
from agentfolder.folder.formats.loader import LoadRequest
from agentfolder.folder.limits import CHARACTERS_PER_VALUE
from agentfolder.folder.messages import listed, quoted
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.nodes import NodeKind


class Listing(NamedTuple):
    """A plugin as a marketplace lists it."""

    name: str
    fields: Fields
    path: str | None
    """Its directory, which is empty for the marketplace's own. None for a remote plugin."""


def read_listings(scope: Scope) -> dict[str, Listing] | None:
    """By name. None if there is no marketplace, or it cannot be read."""
    # Beside a manifest, the plugin works without it.
    top = scope.json(MARKETPLACE, skippable=scope.has(PLUGIN_MANIFEST))
    if top is None:
        return None
    base = top.section("metadata").text("pluginRoot") or ""
    entries = top.sections("plugins")
    if not top.file.spend_budget(1, len(base) * len(entries) // CHARACTERS_PER_VALUE):
        return None
    listings: dict[str, Listing] = {}
    for fields in entries:
        name = fields.required_text("name", "name the plugin")
        if name in listings:
            fields.warn(
                FolderCode.DUPLICATE_NAME, "name", "is listed already, and ignored; keep one"
            )
        elif name:
            strict = Fields(scope.at(MARKETPLACE), fields.node, strict=True)
            listings[name] = Listing(name, strict, _local_path(scope, fields, base))
    return None if top.file.failed else listings


def _local_path(scope: Scope, fields: Fields, base: str) -> str | None:
    if (node := fields.value("source")) is None or node.kind is not NodeKind.TEXT:
        return None
    if "://" in node.text:
        return None
    path, below_base = (posixpath.normpath(posixpath.join(top, node.text)) for top in ("", base))
    if not node.text.startswith(".") or (not scope.has(path) and scope.has(below_base)):
        path = below_base
    return "" if path == "." else path


def choose(request: LoadRequest, listings: dict[str, Listing]) -> Listing | None:
    """The plugin that `entry` names, or the only local one. None after an error."""
    file = request.context.at(MARKETPLACE)
    local = [name for name, listing in listings.items() if listing.path is not None]
    name = request.entry or (local[0] if len(local) == 1 else None)
    if name is None and local:
        message = f"there are several plugins ({listed(local)}); choose one with entry"
        file.error(FolderCode.ENTRY_REQUIRED, None, message)
    elif not local and name not in listings:
        message = "no plugin is in the folder, and a remote one is never fetched"
        file.error(FolderCode.FILE_MISSING, None, f"{message}; use the plugin's own directory")
    elif name in listings or loader.check_entry(request, MARKETPLACE, local):
        return _if_present(request, listings[name or ""])
    return None


def _if_present(request: LoadRequest, listing: Listing) -> Listing | None:
    if "source" not in listing.fields:
        cause = 'has no "source"; write its directory, such as "./plugins/a"'
    elif listing.path is None:
        cause = "is remote, and is never fetched; download it, and use its directory"
    elif listing.path and not request.root.below(listing.path).names():
        cause = 'is not in the folder; correct its "source"'
    else:
        return listing
    message = f"plugin {quoted(listing.name)} {cause}"
    listing.fields.file.error(FolderCode.FILE_MISSING, listing.fields.line("source"), message)
    return None


def listing_of_root(scope: Scope, listings: dict[str, Listing], name: str) -> Listing | None:
    """What the marketplace says of the plugin that is the folder itself, and is called `name`."""
    at_root = [listing for listing in listings.values() if listing.path == ""]
    own = at_root[0] if len(at_root) == 1 else next((x for x in at_root if x.name == name), None)
    if others := [x.name for x in listings.values() if x.path is not None and x is not own]:
        message = f"its other plugins ({listed(others)}) are not loaded; choose one with entry"
        scope.at(MARKETPLACE).warn(FolderCode.FILE_IGNORED, None, message)
    return own
