"""A plugin's manifest: its name, its options, and where its parts are."""

import posixpath
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.formats.claude_code.parts.placeholders import option_variable
from agentfolder.folder.formats.claude_code.parts.scope import (
    PluginOption,
    Scope,
    misspelt,
    warn_of_no_effect,
)
from agentfolder.folder.messages import quoted
from agentfolder.folder.requirements import VariableNeed
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.lenient_markdown import LenientFile
from agentfolder.folder.syntax.nodes import Node, NodeKind

PART_KEYS = ("skills", "commands", "agents", "hooks", "mcpServers")
_CATALOGUE_TEXTS = ("version", "homepage", "repository", "license")
_PORTABLE_KEYS = (
    *("$schema", "name", "description", "author", "keywords", "extensions"),
    *_CATALOGUE_TEXTS,
)
_WITHOUT_EFFECT = (
    *("lspServers", "workflows", "outputStyles", "experimental", "themes", "monitors"),
    *("channels", "dependencies"),
)
_NAME = re.compile(r"\w[\w.@+-]{0,127}")
_PORTABLE_NAME = re.compile(r"(?!.*(--|\.\.))[a-z0-9]([a-z0-9.-]{0,62}[a-z0-9])?")


class PluginOptions(NamedTuple):
    """A manifest's `userConfig`, by the name of each variable."""

    declared: dict[str, PluginOption]
    defaults: dict[str, str]


def plugin_name(manifest: Fields, *, portable: bool = False) -> str:
    """Empty after an error."""
    name = manifest.required_text("name", 'name the plugin, as in "my-plugin"')
    if name and not (_PORTABLE_NAME if portable else _NAME).fullmatch(name):
        message = "cannot name a plugin; use a-z and 0-9, with single hyphens between words"
        manifest.error(FolderCode.INVALID_NAME, "name", message)
        return ""
    return name


def check_manifest(manifest: Fields, *, portable: bool = False) -> None:
    # Nothing here reads the keys for a catalogue, so a mistake in them stops nothing.
    file = LenientFile(manifest.file.context, manifest.file.path)
    catalogue = Fields(file, manifest.node, strict=True)
    for key in _CATALOGUE_TEXTS:
        catalogue.text(key)
    catalogue.section("author")
    catalogue.texts("keywords")
    if portable:
        catalogue.section("extensions")
        manifest.warn_of_unknown(_PORTABLE_KEYS)
        return
    warn_of_no_effect(manifest, _WITHOUT_EFFECT)
    known = (*PART_KEYS, "userConfig", "description")
    for key in manifest:
        if key not in known and (meant := misspelt(file, key, known)):
            manifest.unknown(key, [meant])


def listed_parts(scope: Scope, manifest: Fields, key: str) -> Iterator[str | Fields]:
    """The paths that a key lists and that exist, and the objects that it holds in their place."""
    if (node := manifest.value(key)) is None:
        return
    for item in node.items if node.kind is NodeKind.LIST else [node]:
        if item.kind is NodeKind.MAP:
            yield manifest.with_node(item)
        elif item.kind is not NodeKind.TEXT:
            manifest.wrong_type(key, 'a path such as "./extra", or a list of them', item.line)
        elif (path := _path(scope, manifest, key, item)) is not None:
            yield path


def listed_paths(scope: Scope, manifest: Fields, key: str) -> Iterator[str]:
    for item in listed_parts(scope, manifest, key):
        if isinstance(item, str):
            yield item
        else:
            message = f'an object in "{key}" is ignored; list paths, such as "./{key}/"'
            manifest.file.warn(FolderCode.WRONG_TYPE, item.node.line, message)


def _path(scope: Scope, manifest: Fields, key: str, item: Node) -> str | None:
    file, path = manifest.file, posixpath.normpath(item.text)
    if path.startswith("/") or path.partition("/")[0] == "..":
        message = f'a path in "{key}" leaves the plugin; move the files in, and start it with ./'
        file.error(FolderCode.INVALID_PATH, item.line, message)
        return None
    if path != "." and not scope.has(path):
        parent, _, name = path.rpartition("/")
        beside = scope.directory(parent)
        fix = file.suggest(
            name, chain(beside.directories, beside.files), "add it, or correct the path"
        )
        message = f'{quoted(path)} in "{key}" is not in the plugin; {fix}'
        (file.error if key == "hooks" else file.warn)(FolderCode.FILE_MISSING, item.line, message)
        return None
    return "" if path == "." else path


def read_options(manifests: list[Fields]) -> PluginOptions:
    options = PluginOptions({}, {})
    for manifest in manifests:
        section = manifest.section("userConfig")
        for key in section:
            _add_option(options, key, section.section(key))
    return options


def _add_option(options: PluginOptions, key: str, fields: Fields) -> None:
    variable, file = option_variable(key), fields.file
    if (default := fields.value("default")) is not None:
        items = default.items if default.kind is NodeKind.LIST else [default]
        options.defaults[variable] = ",".join(item.text for item in items).replace("\0", "")
    is_required = bool(fields.boolean("required"))
    if is_required and default is None:
        need = VariableNeed(variable, file.path, fields.node.line, f"option {quoted(key)}", False)
        file.context.variables.append(need)
    # Two keys can share a variable, as `api-key` and `api_key` do.
    was_sensitive = variable in options.declared and options.declared[variable].is_sensitive
    is_sensitive = was_sensitive or bool(fields.boolean("sensitive"))
    options.declared[variable] = PluginOption(is_sensitive, is_required or default is not None)
