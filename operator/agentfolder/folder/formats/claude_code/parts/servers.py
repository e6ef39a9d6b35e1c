"""Finds the maps of MCP servers in files and frontmatter, and merges them."""

from collections.abc import Collection, Iterable
from functools import partial

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import McpServer
from agentfolder.folder.formats.claude_code.mcp import read_servers
from agentfolder.folder.formats.claude_code.parts.placeholders import server_template
from agentfolder.folder.formats.claude_code.parts.programs import check_server
from agentfolder.folder.formats.claude_code.parts.scope import Scope, misspelt
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.nodes import Node, NodeKind

MCP_FILE = ".mcp.json"
_WRAPPER = "mcpServers"


def unwrapped(top: Fields) -> Fields:
    """The map of servers, which stands under `mcpServers` or at the top."""
    for key in top:
        if key == _WRAPPER or key not in top:
            continue
        is_map = top.node.entries[key].kind is NodeKind.MAP
        if is_map and _WRAPPER in top:
            top.warn(FolderCode.MISPLACED_KEY, key, f'is ignored; move it into "{_WRAPPER}"')
        elif is_map and _is_wrapper(top, key):
            top.warn(FolderCode.UNKNOWN_KEY, key, f'is read as "{_WRAPPER}"; write that')
            return top.section(key)
    if _WRAPPER in top.node.entries:
        return top.section(_WRAPPER)
    return _only(top, [key for key in top if key not in ("$schema", "description")])


def _is_wrapper(top: Fields, key: str) -> bool:
    is_server = not {"command", "url", "type"}.isdisjoint(top.section(key))
    return not is_server and bool(key == "servers" or misspelt(top.file, key, [_WRAPPER]))


def merge_servers(
    scope: Scope, maps: Iterable[Fields], disabled: Collection[str] = (), *, portable: bool = False
) -> list[McpServer]:
    """The servers of all maps. Of two with one name, the first is kept."""
    servers: list[McpServer] = []
    paths: dict[str, str] = {}
    for each in maps:
        kept = []
        for name in each:
            left_out = f"server {quoted(name)} is left out, as"
            if name in disabled:
                message = f'{left_out} "disabledMcpjsonServers" lists it; remove one of the two'
                each.file.warn(FolderCode.NO_EFFECT, each.line(name), message)
            elif name in paths:
                message = f"{left_out} {quoted(paths[name])} has one of that name; keep one"
                each.file.warn(FolderCode.DUPLICATE_NAME, each.line(name), message)
            else:
                kept.append(name)
                paths[name] = each.file.path
                _warn_of_allowed_tools(each, name)
        servers += read_servers(
            _only(each, kept),
            plugin=scope.plugin,
            syntax=partial(server_template, scope),
            provided=scope.provided,
            portable=portable,
        )
    for server in servers:
        check_server(scope, server)
    return servers


def _warn_of_allowed_tools(servers: Fields, name: str) -> None:
    """The claude format has this key, and there it is what keeps tools from the model."""
    node = servers.node.entries[name]
    if node.kind is NodeKind.MAP and "allowedTools" in node.entries:
        message = "limits nothing, as in Claude Code; deny the other tools in spec.tools.deny"
        servers.section(name).warn(FolderCode.NO_EFFECT, "allowedTools", message)


def read_inline_servers(scope: Scope, fields: Fields) -> list[McpServer]:
    """The servers that a subagent defines. Those that it only names, it has anyway."""
    if (node := fields.value(_WRAPPER)) is None:
        return []
    items = node.items if node.kind is NodeKind.LIST else [node]
    maps = [Fields(fields.file, item, strict=False) for item in items if item.kind is NodeKind.MAP]
    return merge_servers(scope, maps)


def _only(servers: Fields, names: Iterable[str]) -> Fields:
    node = Node(NodeKind.MAP, servers.node.line)
    for name in names:
        node.put(name, servers.line(name), servers.node.entries[name])
    return servers.with_node(node)
