"""An agent's `mcp.json`."""

import re
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import LoadContext
from agentfolder.folder.definition import HttpTransport, McpServer, StdioTransport
from agentfolder.folder.files import Directory
from agentfolder.folder.formats.adam.later_versions import note_later_keys, warn_of_reserved
from agentfolder.folder.formats.adam.names import SECRET_KEYS, normalized_key
from agentfolder.folder.formats.transports import McpDialect, TransportReader, server_sections
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.fields import Fields, json_fields
from agentfolder.folder.syntax.templates import with_defaults

_DIALECT = McpDialect(with_defaults)
_WORD = re.compile(r"[A-Za-z0-9_-]+")
_TOOL = re.compile(r"[A-Za-z0-9-][A-Za-z0-9_.-]*")
_KEYWORD_SERVER = re.compile(r"[a-z0-9]+(_[a-z0-9]+)*")
LONGEST_NAME = 64
_SCHEMES = ("http://", "https://")
_IMPLEMENTED_LATER_KEYS = ("optional", "timeoutSecs", "connectTimeoutSecs")
_LATER_FLAGS = ("files", "instructions", "prompts", "parallel")
_KEYS = (
    *("type", "command", "url", "args", "tools", "env", "headers", "when"),
    *_IMPLEMENTED_LATER_KEYS,
    *_LATER_FLAGS,
)


class McpFile(NamedTuple):
    valid: tuple[McpServer, ...]
    tools: dict[str, tuple[str, ...] | None] | None
    """Each server's allow-list, valid or not. None when the file cannot be read."""


def read_servers(context: LoadContext, directory: Directory) -> McpFile:
    if "mcp.json" not in directory.files:
        return McpFile((), {})
    top = json_fields(context.at(directory.path_of("mcp.json")), directory.files["mcp.json"])
    if top is None:
        return McpFile((), None)
    top.warn_of_unknown(("mcpServers",))
    _check_repeats_and_nulls(top, ("mcpServers",), ("mcpServers",))
    servers, tools = [], dict[str, tuple[str, ...] | None]()
    for name, line, fields in server_sections(top):
        _check_name(fields, name, line)
        _check_keys(fields)
        tools[name] = _allow_list(fields, name)
        if server := _server(fields, name, line, tools[name]):
            servers.append(server)
    return McpFile(tuple(servers), None if top.is_wrong("mcpServers") else tools)


def _check_repeats_and_nulls(fields: Fields, known: tuple[str, ...], maps: tuple[str, ...]) -> None:
    for key, line in fields.node.repeats:
        if key in known:
            fields.file.error(
                FolderCode.DUPLICATE_KEY, line, f"duplicate key {fields.label(key)}; keep one"
            )
    for key in maps:
        if key in fields.node.entries and key not in fields:
            fields.wrong_type(key, "a value in place of null, or remove the key")


def _check_name(fields: Fields, name: str, line: int) -> None:
    if not _WORD.fullmatch(name) or len(name) > LONGEST_NAME or "__" in name or name[-1] == "_":
        rule = f"use up to {LONGEST_NAME} letters, digits, - and _, without __ or a final _"
        fields.file.error(
            FolderCode.INVALID_NAME, line, f"invalid server name {quoted(name)}; {rule}"
        )
    elif "when" in fields and (len(name) > 40 or not _KEYWORD_SERVER.fullmatch(name)):
        rule = 'with "when", use up to 40 of a-z, 0-9 and single _'
        fields.file.error(
            FolderCode.INVALID_NAME, line, f"invalid server name {quoted(name)}; {rule}"
        )
    elif name == "load":
        warn_of_reserved(fields.file, line, name)


def _check_keys(fields: Fields) -> None:
    _check_repeats_and_nulls(fields, _KEYS, ("args", "env", "headers"))
    for key in fields:
        if normalized_key(key) in (*SECRET_KEYS, "accesstoken"):
            fix = "pass it as ${NAME} in headers or env"
            fields.error(FolderCode.SECRET_IN_FILE, key, f"does not belong in a file; {fix}")
        elif key not in _KEYS:
            fields.unknown(key, _KEYS)
    note_later_keys(fields, *_IMPLEMENTED_LATER_KEYS, implemented=True)
    note_later_keys(fields, *_LATER_FLAGS, "when")
    for key in _LATER_FLAGS:
        fields.boolean(key)
    when = fields.section("when")
    when.warn_of_unknown(("keywords",))
    keywords = when.texts("keywords") or []
    fits = 1 <= len(keywords) <= 16 and all(1 <= len(word.text) <= 64 for word in keywords)
    if "when" in fields and not (fits or fields.is_wrong("when") or when.is_wrong("keywords")):
        when.error(
            FolderCode.INVALID_VALUE, "keywords", "must be 1 to 16 texts of 1 to 64 characters"
        )


def _allow_list(fields: Fields, server: str) -> tuple[str, ...] | None:
    items = fields.texts("tools")
    for tool, line in items or ():
        if not _TOOL.fullmatch(tool):
            fix = "use letters, digits, dots, - and _, with no dot or _ first and no pattern"
        elif len(server) + len("__") + len(tool) > LONGEST_NAME:
            fix = (
                f"shorten the server's name, as <server>__<tool> is over {LONGEST_NAME} characters"
            )
        else:
            if "." in tool:
                fields.file.adam_refuses(line, f"the adam image refuses the dot in {quoted(tool)}")
            continue
        fields.file.error(FolderCode.INVALID_NAME, line, f"invalid tool name {quoted(tool)}; {fix}")
    return None if items is None else tuple(item.text for item in items)


def _server(
    fields: Fields, name: str, line: int, allowed: tuple[str, ...] | None
) -> McpServer | None:
    optional = bool(fields.boolean("optional"))
    connect_seconds = fields.integer("connectTimeoutSecs", 1)
    call_seconds = fields.integer("timeoutSecs", 1)
    reader = TransportReader(fields, name, _DIALECT, optional)
    transport = _transport(fields, name, line, reader)
    if transport is None:
        return None
    server = McpServer(
        name, fields.file.path, line, transport, f"{name}__", allowed, optional=optional
    )
    server = server._replace(
        connect_seconds=connect_seconds or server.connect_seconds,
        call_seconds=call_seconds or server.call_seconds,
    )
    return reader.declare(server)


def _transport(
    fields: Fields, name: str, line: int, reader: TransportReader
) -> StdioTransport | HttpTransport | None:
    kind, command, url = (_trimmed(fields.text(key)) for key in ("type", "command", "url"))
    args, env, headers = fields.texts("args"), fields.text_map("env"), fields.text_map("headers")
    if fields.is_wrong("type", "command", "url"):
        return None
    if kind == "sse":
        fields.error(
            FolderCode.INVALID_TRANSPORT, "type", 'is sse, which is not served; use "http"'
        )
    elif kind not in (None, "stdio", "http", "streamable-http"):
        message = "is unknown; write stdio, http or streamable-http, in lower case"
        fields.error(FolderCode.INVALID_TRANSPORT, "type", message)
    elif problem := _mismatch(kind, command, url):
        fields.file.error(FolderCode.INVALID_TRANSPORT, line, f"server {quoted(name)} {problem}")
    elif command:
        return reader.stdio(command, args, env)
    if url is None or command is not None:
        return None
    if url.lower().startswith(_SCHEMES) and not url.startswith(_SCHEMES):
        fields.error(
            FolderCode.INVALID_URL, "url", "must start with https:// or http://, in lower case"
        )
    return reader.http(url, headers)


def _mismatch(kind: str | None, command: str | None, url: str | None) -> str | None:
    if command is not None and url is not None:
        return 'has both "command" and "url"; keep one'
    if kind not in (None, "stdio"):
        return None if url is not None else f'is of type {kind}; give it a "url" and no "command"'
    if url is not None:
        return 'has a "url"; set its "type" to "http"'
    return None if command else 'has no "command" or "url"; give it one'


def _trimmed(text: str | None) -> str | None:
    return None if text is None else text.strip()
