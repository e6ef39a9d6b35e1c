"""Permission rules, such as `Read(./secrets/**)` and `Bash(git push:*)`."""

import posixpath
import re
from collections.abc import Iterable
from typing import Literal

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.definition import CallRule, CommandRule, PathRule, ToolRule
from agentfolder.folder.formats.claude_code.parts.scope import PlacedRules, Scope, misspelt
from agentfolder.folder.formats.claude_code.parts.tools import (
    KNOWN_TOOLS,
    MCP_PREFIX,
    mcp_patterns,
)
from agentfolder.folder.messages import did_you_mean, quoted
from agentfolder.folder.syntax.fields import LocatedText

_RULE = re.compile(r"(?P<tool>[\w*.-]++)\s*+(?:\((?P<detail>.*)\))?", re.DOTALL)
_LISTED_RULE = re.compile(
    r"(?P<rule>(?P<tool>[\w*.-]++)(?P<detail>\s*+\((?>[^()]++|\([^()]*+\))*+\))?)[\s,;|]*+"
)
_RULE_LIST = re.compile(rf"(?>{_LISTED_RULE.pattern}){{2,}}+")
_ARGUMENT = re.compile(r"(?P<name>\w++)\s*+:(?P<pattern>.+)", re.DOTALL)
_RENAMED = {"Task": "Agent", "SlashCommand": "Skill"}
_COVERED = {"Read": ("Read", "Grep", "Glob"), "Edit": ("Edit", "Write")}
_ACCESS: dict[str, Literal["read", "write"]] = {
    **dict.fromkeys(("Read", "Grep", "Glob", "LS", "NotebookRead"), "read"),
    **dict.fromkeys(("Edit", "Write", "MultiEdit", "NotebookEdit"), "write"),
}
# Only these make `Tool(name:value)` a rule for an argument, since `Bash(git:*)` looks the same.
_ARGUMENTS = {
    "Read": ("offset", "limit", "pages"),
    "Write": ("content",),
    "Edit": ("old_string", "new_string", "replace_all"),
    "Glob": ("pattern",),
    "Grep": ("pattern", "glob", "type", "output_mode"),
    "Bash": ("description", "run_in_background", "dangerouslyDisableSandbox"),
    "Agent": ("subagent_type", "description", "prompt", "model", "run_in_background", "isolation"),
    "Skill": ("skill", "args"),
}
_SYSTEM_DIRECTORIES = ("etc", "home", "Users", "root", "proc", "sys", "tmp", "usr", "var", "opt")


def read_rules(
    scope: Scope, file: FileContext, entries: Iterable[LocatedText]
) -> tuple[ToolRule, ...]:
    """The rules that the entries stand for. One that can match nothing gets a finding."""
    rules: list[ToolRule] = []
    for entry in (single for each in entries for single in _single_rules(file, each)):
        found = _RuleReader(scope, file, entry).rules()
        calls = tuple(rule for rule in found if isinstance(rule, CallRule))
        if calls and scope.placed_rules is not None:
            scope.placed_rules.append(PlacedRules(file, entry.line, calls))
        rules += found
    return tuple({(type(rule), rule): rule for rule in rules}.values())


def _single_rules(file: FileContext, entry: LocatedText) -> list[LocatedText]:
    """Splits `Bash(a), Bash(b)`, which would otherwise be one pattern that matches nothing."""
    text, line = entry.text.strip(), entry.line
    if not _RULE_LIST.fullmatch(text):
        return [entry]
    parts = []
    for part in _LISTED_RULE.finditer(text):
        is_rule = part["detail"] or part["tool"] in KNOWN_TOOLS or part[0].startswith(MCP_PREFIX)
        if not (is_rule and file.spend_budget(line)):
            return [entry]
        parts.append(LocatedText(part["rule"], line))
    message = f"one entry holds {len(parts)} rules, which are all read; give each its own entry"
    file.warn(FolderCode.INVALID_VALUE, line, message)
    return parts


class _RuleReader:
    """Reads one rule. Its findings never show what is in the parentheses."""

    def __init__(self, scope: Scope, file: FileContext, entry: LocatedText) -> None:
        self._scope, self._file = scope, file
        self._text, self._line = entry.text.strip(), entry.line

    def rules(self) -> list[ToolRule]:
        if self._text.startswith(("#", "// ")):  # how people write comments in JSON
            return []
        if not (found := _RULE.fullmatch(self._text)):
            message = (
                "the rule cannot be read, so it would match nothing; write Tool or Tool(pattern)"
            )
            self._file.error(FolderCode.INVALID_VALUE, self._line, message)
            return []
        tool, detail = _RENAMED.get(found["tool"], found["tool"]), (found["detail"] or "").strip()
        if tool.startswith(MCP_PREFIX):
            return self._for_calls(mcp_patterns(self._scope, tool), detail)
        if tool not in KNOWN_TOOLS and "*" not in tool:
            self._report_unknown(tool)
            return []
        if detail in ("", "*"):
            return [CallRule(name) for name in _COVERED.get(tool, (tool,))]
        return self._with_detail(tool, detail)

    def _with_detail(self, tool: str, detail: str) -> list[ToolRule]:
        argument = _ARGUMENT.fullmatch(detail)
        if argument and argument["name"] in _ARGUMENTS.get(tool, ()):
            return self._for_calls([tool], detail)
        if tool in _ACCESS:
            path = self._glob(re.sub(r"^(file_path|path):\s*", "", detail))
            return [PathRule(_ACCESS[tool], path)] if path else []
        if tool == "Bash":
            if argument and argument["name"] == "command" and argument["pattern"] != "*":
                detail = argument["pattern"].strip()
            is_prefix = detail.endswith(":*")
            return [CommandRule(f"{detail[:-2].rstrip()} *" if is_prefix else detail)]
        if tool == "Agent":
            return [CallRule(tool, "subagent_type", name.strip()) for name in detail.split(",")]
        if tool == "Skill":
            name = detail.removeprefix("/").partition(" ")[0]
            names = dict.fromkeys((name.removesuffix(":*"), name))
            return [CallRule(tool, "skill", each) for each in names]
        return self._for_calls([tool], detail)

    def _for_calls(self, tools: list[str], detail: str) -> list[ToolRule]:
        if argument := _ARGUMENT.fullmatch(detail):
            return [CallRule(tool, argument["name"], argument["pattern"].strip()) for tool in tools]
        if detail not in ("", "*") and tools[0].startswith(MCP_PREFIX):
            self._warn("the rule holds for every call of the tool; write (argument:value)")
        return [CallRule(tool) for tool in tools]

    def _glob(self, pattern: str) -> str | None:
        """A gitignore pattern as a `PathRule` spells it."""
        if pattern.startswith("!"):
            self._warn("a ! makes no exception, so the rule is ignored; narrow the other rules")
            return None
        if re.search(r"\{[^{},]*+,", pattern):
            self._warn("braces in a path match only themselves; write one rule for each choice")
        if pattern.startswith("//"):
            return posixpath.normpath("/" + pattern.lstrip("/"))
        path = posixpath.normpath(pattern.removeprefix("/") or ".")
        top = path.partition("/")[0]
        if top == "..":
            self._warn("the path leaves the project; start an absolute path with //")
        elif pattern[:1] == "/" and top in _SYSTEM_DIRECTORIES and not self._scope.has(top):
            self._warn("one / starts at the project's root; start an absolute path with //")
        if path in (".", "**"):
            return "**"
        if path == "~":
            return "~/**"
        return path if "/" in pattern.rstrip("/") else f"**/{path}"

    def _report_unknown(self, tool: str) -> None:
        meant = misspelt(self._file, tool, KNOWN_TOOLS)
        fix = did_you_mean(meant) if meant else "write a tool such as Bash(pattern)"
        message = f"the rule matches nothing, as there is no tool {quoted(tool)}; {fix}"
        is_slip = meant or tool.lower().startswith("mcp")
        (self._file.error if is_slip else self._file.warn)(
            FolderCode.UNKNOWN_TOOL, self._line, message
        )

    def _warn(self, message: str) -> None:
        self._file.warn(FolderCode.INVALID_VALUE, self._line, message)
