"""A skill's `allowed-tools`. An entry that cannot be used is a warning, and allows nothing."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.definition import SKILL_TOOLS, AllowedTool, McpServer, ScriptTool
from agentfolder.folder.formats.a3s.tools import BUILTIN_TOOLS
from agentfolder.folder.formats.tool_prefixes import ToolPrefixes
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.fields import Fields, LocatedText
from agentfolder.folder.syntax.nodes import NodeKind

MAX_ENTRIES = 200
MAX_ENTRY_LENGTH = 500
_KEY = "allowed-tools"
_MISSPELT_KEY = re.compile(r"allowed[-_ ]?tools?", re.IGNORECASE)
_NAME = r"[^\s(),]*+"
_IN_PARENTHESES = r"(?>[^()]++|\([^()]*+\))*+"
# An unclosed parenthesis takes all the rest, so that no word of a pattern is read as a tool.
_PATTERN_OR_REST = rf"\({_IN_PARENTHESES}\)|\(.*+"
_BETWEEN_COMMAS = re.compile(rf"(?>[^(,\n]++|{_PATTERN_OR_REST})++", re.DOTALL)
_BETWEEN_SPACES = re.compile(rf"(?=\S)(?>[^(\s]++|\s*+(?:{_PATTERN_OR_REST}))++", re.DOTALL)
_ENTRY = re.compile(rf"({_NAME})\s*+(?:\(({_IN_PARENTHESES})\))?")


class AllowedToolsReader:
    """Reads the `allowed-tools` of each skill, and checks them against the agent's tools."""

    def __init__(self, servers: Sequence[McpServer], scripts: Sequence[ScriptTool]) -> None:
        names = (*BUILTIN_TOOLS, *SKILL_TOOLS, *(script.name for script in scripts))
        self._names = dict.fromkeys(name.lower() for name in names)
        self._server_prefixes = ToolPrefixes(server.tool_prefix.lower() for server in servers)

    def read(self, fields: Fields) -> tuple[AllowedTool, ...] | None:
        """None if the skill has no such key."""
        for key in fields:
            if key != _KEY and _MISSPELT_KEY.fullmatch(key):
                fields.unknown(key, [_KEY])
        if _KEY not in fields.node.entries:
            return None
        if fields.value(_KEY) is None:
            fix = "write [] if that is meant, or remove the key"
            fields.warn(FolderCode.INVALID_VALUE, _KEY, f"is blank, so it allows no tool; {fix}")
        entries = list(islice(_entries(fields), MAX_ENTRIES + 1))
        if len(entries) > MAX_ENTRIES:
            problem = f"has more than {MAX_ENTRIES} entries, and the rest allow nothing"
            fields.warn(FolderCode.TOO_COMPLEX, _KEY, f"{problem}; use * in names")
        allowed = (self._allowed_tool(fields.file, entry) for entry in entries[:MAX_ENTRIES])
        return tuple(dict.fromkeys(filter(None, allowed)))

    def _allowed_tool(self, file: FileContext, entry: LocatedText) -> AllowedTool | None:
        parts = _ENTRY.match(entry.text)
        assert parts, "every part of an entry is optional"
        name, pattern = parts[1], "*" if parts[2] is None else parts[2].strip()
        code = FolderCode.INVALID_VALUE
        if len(entry.text) > MAX_ENTRY_LENGTH:
            problem = f"it is longer than {MAX_ENTRY_LENGTH} characters; shorten it"
        elif not name or not pattern or parts.end() < len(entry.text):
            problem = "it cannot be read; write tool or tool(pattern), with commas between entries"
        elif not self._may_exist(name.lower()):
            code = FolderCode.UNKNOWN_TOOL
            fix = file.suggest(name, self._names, "correct or remove it")
            problem = f"the agent has no such tool; {fix}"
        elif not (problem := _pattern_problem(name.lower(), pattern)):
            tool = f"{name}__*" if self._is_server(name.lower()) else name
            return AllowedTool(tool, None if pattern == "*" else pattern)
        # Only the name is shown, as a pattern may hold a command.
        subject = f"the entry {quoted(name)}" if name else "an entry"
        file.warn(code, entry.line, f"{subject} of {_KEY} allows nothing, as {problem}")
        return None

    def _is_server(self, name: str) -> bool:
        return f"{name}__" in self._server_prefixes

    def _may_exist(self, name: str) -> bool:
        """Only a live MCP server can tell what its tools are, or what a wildcard matches."""
        has_wildcard = "*" in name or "?" in name
        return has_wildcard or name in self._names or self._server_prefixes.covers(f"{name}__")


def _entries(fields: Fields) -> Iterator[LocatedText]:
    """The entries, split outside parentheses. Spaces separate them only in text without commas."""
    items, node = fields.names(_KEY) or [], fields.value(_KEY)
    entry = _BETWEEN_COMMAS
    if node and node.kind is NodeKind.TEXT:
        items = [LocatedText(node.text, fields.line(_KEY))]
        entry = _BETWEEN_COMMAS if "," in node.text else _BETWEEN_SPACES
    for text, line in items:
        found = (match[0].strip() for match in entry.finditer(text))
        yield from (LocatedText(written, line) for written in found if written)


def _pattern_problem(tool: str, pattern: str) -> str:
    """Why a pattern can match no call of the tool. Empty if it can."""
    if pattern == "*" or tool == "bash":
        return ""
    if tool not in BUILTIN_TOOLS:
        return "only bash and the workspace tools take a pattern; write the name alone"
    if pattern.startswith("/") or ".." in pattern.split("/"):
        return "its path is absolute or has ..; write it relative to the workspace"
    return ""
