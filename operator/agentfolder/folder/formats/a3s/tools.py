"""The `tools/*.md` of an a3s folder: MCP servers and scripts."""

import posixpath
import re

from agentfolder.folder.checks.script_source import source_problem
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import LoadContext
from agentfolder.folder.definition import (
    SKILL_TOOLS,
    HttpTransport,
    McpServer,
    ScriptTool,
    StdioTransport,
)
from agentfolder.folder.files import Directory
from agentfolder.folder.formats.a3s.documents import documents_in
from agentfolder.folder.formats.transports import McpDialect, TransportReader
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.fields import Fields, LocatedText
from agentfolder.folder.syntax.markdown import MarkdownDocument
from agentfolder.folder.syntax.nodes import NodeKind
from agentfolder.folder.syntax.templates import braces_only

BUILTIN_TOOLS = ("read", "write", "edit", "ls", "glob", "grep", "bash")
_NEVER_IN_SCRIPTS = ("program", "parallel_task")
_UPSTREAM_ONLY = (
    *("patch", "git", "web_fetch", "web_search", "batch", "task", "generate_object"),
    *("Skill", "search_skills"),
)
_RESERVED_NAMES = (*BUILTIN_TOOLS, *SKILL_TOOLS, *_NEVER_IN_SCRIPTS, *_UPSTREAM_ONLY)
_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_DIALECT = McpDialect(braces_only)
_LONGEST_MS = 600_000


def read_tools(
    context: LoadContext, root: Directory
) -> tuple[tuple[McpServer, ...], tuple[ScriptTool, ...]]:
    servers: list[McpServer | None] = []
    scripts: list[ScriptTool] = []
    names: set[str] = set()
    for stem, document in documents_in(context, root.below("tools")):
        fields = document.fields
        kind = fields.required_text("kind", "set it to mcp or script")
        if kind == "mcp":
            name = fields.required_text("name", "an MCP tool needs one")
            _check_name(fields, name, names)
            servers.append(_server(fields, name))
        elif kind == "script":
            name = (fields.text("name") or "").strip() or stem
            _check_name(fields, name, names)
            scripts.append(_script(document, name, root))
        elif kind:
            fields.error(FolderCode.INVALID_VALUE, "kind", "is unknown; set it to mcp or script")
    return tuple(filter(None, servers)), tuple(scripts)


def _check_name(fields: Fields, name: str, names: set[str]) -> None:
    file, line = fields.file, fields.line("name")
    if name and name in names:
        file.error(
            FolderCode.DUPLICATE_NAME, line, f"another tool is called {quoted(name)}; rename one"
        )
    elif name and not _NAME.fullmatch(name):
        message = f"invalid tool name {quoted(name)}; models take up to 64 letters, digits, - and _"
        file.error(FolderCode.INVALID_NAME, line, message)
    names.add(name)


def _server(fields: Fields, name: str) -> McpServer | None:
    seconds = fields.integer("tool_timeout_secs")
    fields.no_effect("oauth")
    node = fields.value("transport")
    section = fields.section("transport") if node and node.kind is NodeKind.MAP else fields
    reader = TransportReader(section, name, _DIALECT)
    transport = _transport(fields, section, reader)
    if transport is None:
        return None
    server = McpServer(name, fields.file.path, fields.line("name"), transport, f"mcp__{name}__")
    return reader.declare(server._replace(call_seconds=seconds or server.call_seconds))


def _transport(
    tool: Fields, fields: Fields, reader: TransportReader
) -> StdioTransport | HttpTransport | None:
    """None after an error, and for a server that is turned off.

    `fields` has the transport's keys: it is the map under `transport`, or else `tool`.
    """
    enabled, env = tool.boolean("enabled") is not False, tool.text_map("env")
    is_map = fields is not tool
    key = "type" if is_map else "transport"
    choices = "write stdio, streamable-http or http"
    kind = fields.required_text(key, choices)
    if is_map and "headers" in tool:
        tool.warn(FolderCode.MISPLACED_KEY, "headers", "are ignored here; move them into transport")
    if kind == "stdio":
        command, args = fields.required_text("command", "stdio needs one"), fields.texts("args")
        return reader.stdio(command, args, env) if command and enabled else None
    if kind in ("streamable-http", "streamable_http", "http"):
        url, headers = fields.required_text("url", f"{kind} needs one"), fields.text_map("headers")
        # A value that is written as a YAML block ends in a line break.
        headers = {
            name: LocatedText(text.rstrip("\n"), line) for name, (text, line) in headers.items()
        }
        if url and enabled:
            return reader.http(url, headers)._replace(legacy_sse=kind == "http")
    elif kind:
        fields.error(FolderCode.INVALID_TRANSPORT, key, f"is unknown; {choices}")
    return None


def _script(document: MarkdownDocument, name: str, root: Directory) -> ScriptTool:
    fields = document.fields
    if name in _RESERVED_NAMES:
        message = f"{quoted(name)} is the name of a built-in tool; rename the script"
        fields.file.error(FolderCode.DUPLICATE_NAME, fields.line("name"), message)
    description = (fields.text("description") or "").strip() or document.body.text.strip()
    path, allowed = _script_path(fields), _allowed_tools(fields)
    source = _bundled_source(fields, root, path) if path else None
    script = ScriptTool(name, description, path, source, allowed)
    limits = fields.section("limits")
    default_ms = _LONGEST_MS if "task" in allowed else script.timeout_ms
    return script._replace(
        timeout_ms=limits.integer("timeoutMs", 1, _LONGEST_MS) or default_ms,
        max_tool_calls=limits.integer("maxToolCalls", 1, 1_000) or script.max_tool_calls,
        max_output_bytes=limits.integer("maxOutputBytes", 1, 16 << 20) or script.max_output_bytes,
    )


def _script_path(fields: Fields) -> str:
    """Empty after an error."""
    if not (path := fields.required_text("path", "name the script's .js file")):
        return ""
    if not path.endswith((".js", ".mjs")):
        fields.error(FolderCode.INVALID_VALUE, "path", "must name a .js or .mjs file")
    elif path.startswith("/") or ".." in path.split("/") or "\0" in path:
        fields.error(
            FolderCode.INVALID_VALUE,
            "path",
            "leaves the workspace; write a relative path without ..",
        )
    else:
        return posixpath.normpath(path)
    return ""


def _bundled_source(fields: Fields, root: Directory, path: str) -> bytes | None:
    source = root.content(path)
    fields.file.context.used_files.paths.add(path)
    if source is None:
        fix = f"add {quoted(path)} to the folder, unless the workspace will hold it"
        fields.file.no_effect(fields.line("path"), "a script tool without its file", fix)
    elif problem := source_problem(source):
        message = f"every call of the script will fail, as it {problem}; rewrite it"
        fields.file.context.at(path).warn(FolderCode.TOOL_UNAVAILABLE, None, message)
    return source


def _allowed_tools(fields: Fields) -> tuple[str, ...]:
    lines = dict(fields.words("allowed_tools") or ())
    for tool, line in lines.items():
        if tool in _NEVER_IN_SCRIPTS:
            message = f"a script may never call {quoted(tool)}; remove it"
            fields.file.warn(FolderCode.TOOL_UNAVAILABLE, line, message)
        elif tool in _UPSTREAM_ONLY:
            fields.file.no_effect(line, f"tool {quoted(tool)}", "a call of it fails")
    return tuple(tool for tool in lines if tool not in _NEVER_IN_SCRIPTS)
