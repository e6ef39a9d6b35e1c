"""The MCP servers of `.mcp.json`, a manifest, a subagent, or an Agent Plugin's `mcp.json`.

A fault skips its server with a warning, as in Claude Code. The server is still declared, so that
the spec's `mcp.servers` can give it an address or turn it off.
"""

import re
from collections.abc import Collection
from typing import Literal

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.definition import HttpTransport, McpServer, StdioTransport
from agentfolder.folder.formats.tool_prefixes import as_in_tool_names
from agentfolder.folder.formats.transports import (
    McpDialect,
    TransportReader,
    override_path,
    token_fix,
)
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.nodes import Node, NodeKind
from agentfolder.folder.syntax.templates import (
    ReferenceSyntax,
    Template,
    VariableReference,
    literal,
)

_REMOTE_TYPES = ("http", "streamable-http", "sse")
_STDIO_KEYS = ("type", "command", "args", "env", "cwd")
_REMOTE_KEYS = ("type", "url", "headers")
_KEYS = (*_STDIO_KEYS, *_REMOTE_KEYS, "timeout", "oauth", "headersHelper")
# Keys that people add for themselves, and that would otherwise pass for misspellings.
_NOTES = re.compile(r"[_$/].*|comments?|description|name|notes?|title|icon|tags|\w+_?url", re.I)
_PLUGIN_ROOT = "PLUGIN_ROOT"
_PLUGIN_VARIABLES = (_PLUGIN_ROOT, "PLUGIN_DATA")
_PLUGIN_REFERENCE = re.compile(rf"\$\{{({'|'.join(_PLUGIN_VARIABLES)})\}}")
_SHORTEST_TIMEOUT_MS = 1000


def read_servers(
    servers: Fields,
    *,
    plugin: str | None,
    syntax: ReferenceSyntax,
    provided: Collection[str],
    portable: bool = False,
) -> list[McpServer]:
    """Reads a map of servers by name. Those that are skipped are returned too, with `awaits` set.

    `provided` are the variables that the definition supplies. With `portable`, the rules of Agent
    Plugins take the place of `syntax`, and the definition must supply PLUGIN_ROOT and PLUGIN_DATA.
    """
    found = []
    for name, node in servers.node.entries.items():
        line = servers.line(name)
        file = FileContext(
            servers.file.context, servers.file.path, skipped_on_error=True, subject="the server"
        )
        prefix = _tool_prefix(name, plugin)
        if _is_usable(file, line, name, node, prefix):
            fields = Fields(file, node, strict=False, prefix=f"{name[:32]}.")
            dialect = _portable(fields, name) if portable else McpDialect(syntax, provided=provided)
            found.append(_ServerReader(fields, name, line, dialect, portable).read(prefix))
    return found


def _tool_prefix(name: str, plugin: str | None) -> str:
    qualified = name if plugin is None else f"plugin_{plugin}_{name}"
    return f"mcp__{as_in_tool_names(qualified)}__"


def _is_usable(file: FileContext, line: int, name: str, node: Node, prefix: str) -> bool:
    others = (each for each in file.context.servers if each.name != name)
    if node.kind is not NodeKind.MAP:
        if not _NOTES.fullmatch(name):
            message = f'{quoted(name)} is no map; write one with a "command", or "type" and "url"'
            file.error(FolderCode.WRONG_TYPE, line, message)
    elif not (name.strip() and name.isprintable()):
        message = f"its name {quoted(name)} is blank or has a control character; rename it"
        file.error(FolderCode.INVALID_NAME, line, message)
    elif not file.spend_budget(line, len(file.context.servers)):
        return False
    elif other := next((each for each in others if each.tool_prefix == prefix), None):
        both = f"{quoted(name)} and {quoted(other.name)}"
        message = f"{both} would give their tools the same names; rename one"
        file.error(FolderCode.DUPLICATE_NAME, line, message)
    else:
        return True
    return False


def _portable(fields: Fields, name: str) -> McpDialect:
    """Agent Plugins fill in two directories for a process, and nothing for a remote server."""
    if "command" in fields:
        fix = "Agent Plugins fill in only ${PLUGIN_ROOT} and ${PLUGIN_DATA}"
        return McpDialect(
            _plugin_directories,
            provided=_PLUGIN_VARIABLES,
            reference_fix=fix,
            secret_fix="remove it, and set the variable in spec.env from a Secret",
        )
    fix = f"move it to {override_path(name)}, which takes ${{NAME}}"
    return McpDialect(literal, reference_fix=fix, secret_fix=fix)


def _plugin_directories(text: str) -> Template:
    pieces = enumerate(_PLUGIN_REFERENCE.split(text))
    return Template(tuple(VariableReference(p) if index % 2 else p for index, p in pieces if p))


def _from_plugin_root(path: str) -> str:
    return f"${{{_PLUGIN_ROOT}}}{path[1:]}" if f"{path}/".startswith("./") else path


class _ServerReader:
    """Reads one server, whose `fields` report each error as a warning that it is skipped."""

    def __init__(
        self, fields: Fields, name: str, line: int, dialect: McpDialect, portable: bool
    ) -> None:
        self._fields = fields
        self._name = name
        self._line = line
        self._portable = portable
        self._reader = TransportReader(fields, name, dialect, optional=True)

    def read(self, prefix: str) -> McpServer:
        file = self._fields.file
        if self._portable:
            self._check_portable_keys()
        else:
            self._warn_of_misspelt_keys()
        transport = self._transport()
        server = McpServer(self._name, file.path, self._line, transport, prefix, optional=True)
        seconds = self._call_seconds() or server.call_seconds
        server = server._replace(call_seconds=seconds, awaits=self._awaited_field(transport))
        return self._reader.declare(server, tuple(file.skip_warnings))

    def _check_portable_keys(self) -> None:
        fields = self._fields
        known = _STDIO_KEYS if "command" in fields else _REMOTE_KEYS
        for key in (key for key in fields if key not in known):
            fix = fields.file.suggest(key, known, "remove it")
            fields.error(FolderCode.UNKNOWN_KEY, key, f"is no key of this kind of server; {fix}")
        if "command" in fields and "type" not in fields:
            fields.error(FolderCode.MISSING_KEY, "type", 'is missing; set it to "stdio"')

    def _warn_of_misspelt_keys(self) -> None:
        fields = self._fields
        absent = [key for key in _KEYS if key not in fields]
        for key, node in fields.node.entries.items():
            if key == "disabled" and node.text == "true":
                fix = f"set {override_path(self._name)}.disabled"
                fields.warn(FolderCode.UNKNOWN_KEY, key, f"is ignored, as in Claude Code; {fix}")
            elif key in _KEYS or _NOTES.fullmatch(key):
                continue
            elif fields.file.context.suggester.closest(key, absent):
                fields.unknown(key, absent)

    def _transport(self) -> StdioTransport | HttpTransport:
        kind = self._fields.text("type")
        if kind == "stdio" or (kind is None and "command" in self._fields):
            return self._stdio()
        if kind in _REMOTE_TYPES:
            return self._remote(legacy_sse=kind == "sse")
        if kind == "ws":
            problem = 'is of type ws, which is not served; use the server\'s "http" address'
        elif kind is not None:
            problem = "has an unknown type; write stdio, http or sse, in lower case"
        elif "url" in self._fields:
            problem = 'has a "url" but no "type"; add "type": "http"'
        else:
            problem = 'has no "command" or "url"; give it one'
        if not self._fields.is_wrong("type"):
            self._skip(FolderCode.INVALID_TRANSPORT, self._line, problem)
        return HttpTransport(Template())

    def _stdio(self) -> StdioTransport:
        fields = self._fields
        command = fields.required_text("command", "name the program")
        args, env = fields.texts("args"), fields.text_map("env")
        directory = fields.text("cwd") or ""
        if self._portable:
            self._check_portable_process(command, directory, env)
            command, directory = _from_plugin_root(command), _from_plugin_root(directory or ".")
        transport = self._reader.stdio(command, args, env, directory)
        return transport._replace(inherits_environment=True)

    def _check_portable_process(self, command: str, directory: str, env: Collection[str]) -> None:
        fields, code = self._fields, FolderCode.INVALID_VALUE
        is_bare = "/" not in command and len(command.split()) <= 1
        if "${" in command or not (is_bare or command.startswith("./")):
            fields.error(code, "command", "must be a program's name or a ./path; use args")
        for key, path in (("command", command), ("cwd", directory)):
            if ".." in path.split("/"):
                fields.error(code, key, "may leave the plugin; write it without ..")
        if directory and not _PLUGIN_REFERENCE.match(_from_plugin_root(directory)):
            fields.error(code, "cwd", "must start with ./, ${PLUGIN_ROOT} or ${PLUGIN_DATA}")
        for name in (name for name in _PLUGIN_VARIABLES if name in env):
            fields.error(code, "env", f"sets {name}, which the client provides; remove it")

    def _remote(self, *, legacy_sse: bool) -> HttpTransport:
        fields = self._fields
        url, headers = (fields.text("url") or "").strip(), fields.text_map("headers")
        if not url and not fields.is_wrong("url"):
            fix = f"set {override_path(self._name)}.url, or set disabled there"
            self._skip(FolderCode.SERVER_URL_EMPTY, fields.line("url"), f"has no URL yet; {fix}")
        # Files often repeat the Accept header that the protocol demands, and the client sends.
        headers = {name: value for name, value in headers.items() if name.lower() != "accept"}
        address = self._reader.url(url) if url else Template()
        return HttpTransport(address, self._reader.headers(headers), legacy_sse)

    def _call_seconds(self) -> float | None:
        node = self._fields.value("timeout")
        if node is None:
            return None
        digits = node.text.partition(".")[0]
        if digits.isdecimal() and len(digits) < 12 and int(digits) >= _SHORTEST_TIMEOUT_MS:
            return int(digits) / 1000
        problem = f"is ignored; write milliseconds, {_SHORTEST_TIMEOUT_MS} or more"
        self._fields.warn(FolderCode.INVALID_VALUE, "timeout", problem)
        return None

    def _awaited_field(
        self, transport: StdioTransport | HttpTransport
    ) -> Literal["url", "headers"] | None:
        fields = self._fields
        if fields.file.failed:
            return "url"
        if isinstance(transport, StdioTransport):
            return None
        has_token = "authorization" in map(str.lower, transport.headers)
        if "headersHelper" in fields:
            key, problem = "headersHelper", "gets its headers from a command, which is not run"
        elif (oauth := fields.value("oauth")) and oauth.text != "false" and not has_token:
            key, problem = "oauth", "wants a person to sign in"
        else:
            return None
        message = f"{problem}; {token_fix(self._name)}"
        self._skip(FolderCode.SERVER_NEEDS_TOKEN, fields.line(key), message)
        return "headers"

    def _skip(self, code: FolderCode, line: int, predicate: str) -> None:
        self._fields.file.error(code, line, f"{quoted(self._name)} {predicate}")
