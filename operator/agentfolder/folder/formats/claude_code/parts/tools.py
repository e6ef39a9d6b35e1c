"""The names of Claude Code's tools, and the lists of them in frontmatter."""

import re
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.formats.claude_code.parts.scope import Scope, misspelt
from agentfolder.folder.messages import did_you_mean, listed
from agentfolder.folder.syntax.fields import Fields, LocatedText
from agentfolder.folder.syntax.nodes import NodeKind

BUILTIN_TOOLS = (
    *("Read", "Write", "Edit", "Glob", "Grep", "Bash"),
    *("Skill", "Agent", "AskUserQuestion", "TodoWrite"),
)
# Earlier and later names, each with the tool that does its work here.
_REPLACED = {
    "Task": "Agent",
    "SlashCommand": "Skill",
    "LS": "Glob",
    "MultiEdit": "Edit",
    "NotebookRead": "Read",
    **dict.fromkeys(("TodoRead", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate"), "TodoWrite"),
}
# They only manage background work or the list of tools, so nothing is lost without them.
_NEEDLESS = ("BashOutput", "KillShell", "KillBash", "TaskOutput", "TaskStop", "ToolSearch")
_ABSENT = (
    *("WebFetch", "WebSearch", "NotebookEdit", "LSP", "Monitor", "PowerShell", "Workflow"),
    *("SendMessage", "TeamCreate", "TeamDelete", "CronCreate", "CronDelete", "CronList"),
    *("EnterPlanMode", "ExitPlanMode", "EnterWorktree", "ExitWorktree"),
    *("ListMcpResourcesTool", "ReadMcpResourceTool"),
)
KNOWN_TOOLS = (*BUILTIN_TOOLS, *_REPLACED, *_NEEDLESS, *_ABSENT)
MCP_PREFIX = "mcp__"

# Brackets, quotes and dashes are what is left of a list that was not valid YAML.
_ITEM = re.compile(r"""[^\s,()\[\]"'-][^\s,()\[\]"']*+(?:[ ]?\((?>[^()]++|\([^()]*+\))*+\)?)?""")


class ListedTools(NamedTuple):
    """What a subagent's `tools` keeps."""

    patterns: tuple[str, ...] | None = None
    """None keeps all."""
    subagents: tuple[str, ...] | None = None
    """Those in `Agent(a, b)`. None keeps all."""


def mcp_patterns(scope: Scope, name: str) -> list[str]:
    """What matches a server's tools, or one of them. A plugin may leave out its own prefix."""
    rest = _as_tool_name(name.removeprefix(MCP_PREFIX))
    if "__" not in rest and not rest.endswith("*"):
        rest += "__*"
    if scope.plugin and not rest.startswith(("plugin_", "*")):
        return [MCP_PREFIX + rest, f"{MCP_PREFIX}plugin_{_as_tool_name(scope.plugin)}_{rest}"]
    return [MCP_PREFIX + rest]


def _as_tool_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_*-]", "_", text)


def tool_list(fields: Fields, key: str) -> list[LocatedText] | None:
    """A YAML list, or text with commas or spaces. A value of another type lists nothing."""
    if (node := fields.value(key)) is None:
        return None
    items = node.items if node.kind is NodeKind.LIST else [node]
    if wrong := next((item for item in items if not item.is_scalar), None):
        fields.wrong_type(key, "a list of tools, such as Read, Grep", wrong.line)
    entries = []
    for item in items:
        for found in _ITEM.finditer(item.text):
            if not fields.file.spend_budget(item.line):
                return []
            entries.append(LocatedText(found[0], item.line))
    return entries


def read_selection(scope: Scope, fields: Fields) -> ListedTools:
    if (entries := tool_list(fields, "tools")) is None:
        return ListedTools()
    patterns, lacking, narrowed = [], [], []
    subagents: list[str] = []
    for text, _ in entries:
        name, _, detail = (piece.strip() for piece in text.removesuffix(")").partition("("))
        name = _REPLACED.get(name, name)
        if name.startswith(MCP_PREFIX):
            patterns += mcp_patterns(scope, name)
        elif name in BUILTIN_TOOLS or name == "*":
            patterns.append(name)
            if name == "Agent":
                subagents += [each.strip() for each in detail.split(",")]
            elif detail not in ("", "*"):
                narrowed.append(name)
        elif name not in _NEEDLESS:
            lacking.append(name)
    _warn_of_lacking(fields, list(dict.fromkeys(lacking)), has_others=bool(patterns))
    if narrowed:
        message = (
            f"gives all of {listed(dict.fromkeys(narrowed))}, as it takes no patterns; "
            'limit the calls with "disallowedTools" or a hook'
        )
        fields.warn(FolderCode.NO_EFFECT, "tools", message)
    is_limited = subagents and {"", "*"}.isdisjoint(subagents)
    return ListedTools(tuple(dict.fromkeys(patterns)), tuple(subagents) if is_limited else None)


def _warn_of_lacking(fields: Fields, names: list[str], *, has_others: bool) -> None:
    if not names:
        return
    slips = (misspelt(fields.file, n, BUILTIN_TOOLS) for n in names if n not in KNOWN_TOOLS)
    meant = next(filter(None, slips), None)
    result = "the subagent keeps its other tools" if has_others else "the subagent has no tools"
    fix = did_you_mean(meant) if meant else "an MCP server can stand in"
    message = f"names {listed(names)}, which this server lacks, so {result}; {fix}"
    fields.warn(FolderCode.UNKNOWN_TOOL if meant else FolderCode.TOOL_UNAVAILABLE, "tools", message)
