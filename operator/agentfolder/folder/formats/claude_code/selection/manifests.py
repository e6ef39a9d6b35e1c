"""A first look at manifests and settings. Their mistakes are left for the loader to report."""

import json
import posixpath
from collections.abc import Iterator
from typing import Any

from agentfolder.folder.disk.tree import DiskDirectory
from agentfolder.folder.formats.agent_files import MARKETPLACE

JsonObject = dict[str, Any]
_COMMAND_KEYS = ("command", "args", "cwd", "headersHelper")


def read_object(root: DiskDirectory, path: str) -> JsonObject:
    try:
        return _object(json.loads(root.content(path) or b"{}"))
    except (ValueError, RecursionError):
        return {}


def listing_of(root: DiskDirectory, name: str) -> JsonObject:
    listings = map(_object, _items(read_object(root, MARKETPLACE).get("plugins")))
    return next((listing for listing in listings if listing.get("name") == name), {})


def paths_under(manifest: JsonObject, key: str, top: str) -> list[str]:
    return [joined(top, item) for item in _items(manifest.get(key)) if isinstance(item, str)]


def package_scripts(root: DiskDirectory, path: str) -> dict[str, str]:
    scripts = _object(read_object(root, path).get("scripts"))
    return {name: command for name, command in scripts.items() if isinstance(command, str)}


def command_lines(value: object) -> Iterator[str]:
    """Those of the hooks or servers at any depth. Rules and variables may name secrets."""
    pending = [value]
    while pending:
        if isinstance(item := pending.pop(), list):
            pending += item
        elif isinstance(item, dict):
            words = [word for key in _COMMAND_KEYS for word in _items(item.get(key))]
            first, *rest = [word for word in words if isinstance(word, str)] or [""]
            yield " ".join([first, *(f'"{word}"' if " " in word else word for word in rest)])
            pending += item.values()


def joined(directory: str, relative: str) -> str:
    path = posixpath.normpath(posixpath.join(directory, relative))
    return "" if path == "." else path


def _object(value: object) -> JsonObject:
    return value if isinstance(value, dict) else {}


def _items(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
