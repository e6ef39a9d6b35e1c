"""Check an agent's `tools` list against its built-in and MCP tools."""

import re
from typing import NamedTuple

from agentfolder.folder.allowance import spend_allowance
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.formats.adam.later_versions import note_later_feature
from agentfolder.folder.formats.adam.mcp import LONGEST_NAME, McpFile
from agentfolder.folder.messages import listed, quoted
from agentfolder.folder.syntax.fields import Fields, LocatedText
from agentfolder.folder.syntax.wildcards import wildcard_matcher

BUILTIN_TOOLS = ("ask_user", "show", "ui_catalog")
PLAN_TOOLS = ("plan_work", "plan_check", "plan_add")
_AUTOMATIC_TOOLS = ("load_skill", "read_skill_file", "read_output", "si_recall", "si_record")
_TOOL = re.compile(r"[a-z][a-z0-9_]{0,63}")
_WORD = re.compile(r"[A-Za-z0-9_-]+")
_DOTTED_WORD = re.compile(r"[A-Za-z0-9_.-]+")


class ToolSelection(NamedTuple):
    patterns: tuple[str, ...] | None
    """None keeps all."""
    names: frozenset[str]
    """The tools that are known to be kept."""


def select_tools(
    fields: Fields, items: list[LocatedText] | None, servers: McpFile, *, is_root: bool
) -> ToolSelection:
    file = fields.file
    catalog = _ToolCatalog(file, servers)
    withheld = {*PLAN_TOOLS} if is_root else {*PLAN_TOOLS, "ask_user"}
    patterns: tuple[str, ...] | None = None
    names = set(catalog.names)
    if items is None and not is_root:
        return ToolSelection((), frozenset())
    if items is not None and all(item.text != "*" for item in items):
        _warn_of_odd_items(fields, items)
        found = {item.text: catalog.resolve(item) for item in items}
        names = set().union(*found.values())
        patterns = tuple(p for p in found if found[p] - withheld or catalog.may_match_live_tool(p))
        for tool in sorted(names.intersection(PLAN_TOOLS)):
            note_later_feature(file, fields.line("tools"), f"tool {quoted(tool)}")
    if not is_root and "ask_user" in names:
        message = "selects ask_user, which a subagent never gets; list only the other tools"
        fields.warn(FolderCode.TOOL_UNAVAILABLE, "tools", message)
        file.adam_may_differ(
            fields.line("tools"), "early adam images refuse ask_user in a subagent"
        )
    return ToolSelection(patterns, frozenset(names - withheld))


def _warn_of_odd_items(fields: Fields, items: list[LocatedText]) -> None:
    if odd := [text for text, _ in items if not _is_well_formed(text)]:
        fix = "write a lower-case name, <server>__<tool> or <server>__*"
        fields.warn(FolderCode.INVALID_NAME, "tools", f"has unusual items ({listed(odd)}); {fix}")


def _is_well_formed(item: str) -> bool:
    if item.endswith("__*"):
        return bool(_WORD.fullmatch(item[:-3]))
    return bool(_TOOL.fullmatch(item) or (_DOTTED_WORD.fullmatch(item) and "__" in item[1:-1]))


class _ToolCatalog:
    """The tools that an agent could have, as far as its files tell."""

    def __init__(self, file: FileContext, servers: McpFile) -> None:
        self._file = file
        self._servers_known = servers.tools is not None
        lists = servers.tools or {}
        # Longer names are errors already. Cutting them bounds the work that each one causes.
        mcp_tools = (
            f"{server[:LONGEST_NAME]}__{tool}" for server in lists for tool in lists[server] or ()
        )
        self.names = dict.fromkeys((*BUILTIN_TOOLS, *PLAN_TOOLS, *mcp_tools))
        # Servers without an allow-list, whose tools only they can tell.
        self._unlisted_prefixes = {
            f"{server[:LONGEST_NAME]}__" for server, tools in lists.items() if tools is None
        }
        self._unlisted_prefix_starts = {
            prefix[:end] for prefix in self._unlisted_prefixes for end in range(len(prefix))
        }

    def may_match_live_tool(self, pattern: str) -> bool:
        """Whether a live server could have a tool that matches."""
        head, star, _ = pattern.partition("*")
        server, separator, tool = head.partition("__")
        if not self._servers_known:
            return bool(star or separator)
        if star and head in self._unlisted_prefix_starts:
            return True
        return server + separator in self._unlisted_prefixes and bool(star or tool)

    def resolve(self, item: LocatedText) -> set[str]:
        """The known tools that an item selects."""
        pattern, line = item
        found = self._matching(item) if "*" in pattern else self.names.keys() & {pattern}
        if found or self.may_match_live_tool(pattern) or self._file.context.pattern_checks_left < 0:
            return found
        if "*" in pattern:
            message = f"tool pattern {quoted(pattern)} matches nothing; correct or remove it"
        elif pattern in _AUTOMATIC_TOOLS:
            message = f"tool {quoted(pattern)} is added by itself when needed; remove it from tools"
        else:
            fix = f"tools are {', '.join(BUILTIN_TOOLS)} and those of this agent's own mcp.json"
            message = (
                f"unknown tool {quoted(pattern)}; {self._file.suggest(pattern, self.names, fix)}"
            )
        self._file.error(FolderCode.UNKNOWN_TOOL, line, message)
        return found

    def _matching(self, item: LocatedText) -> set[str]:
        context = self._file.context
        if context.pattern_checks_left < 0:
            return set()
        middle = [piece for piece in item.text.split("*")[1:-1] if piece]
        checks = len(self.names) * (1 + min(len(middle), LONGEST_NAME))
        spend_allowance(checks // 10)
        context.pattern_checks_left -= checks
        if context.pattern_checks_left < 0:
            message = "there are too many tool patterns for this many tools; use fewer"
            self._file.error(FolderCode.TOO_COMPLEX, item.line, message)
            return set()
        matches = wildcard_matcher(item.text)
        return {name for name in self.names if matches(name[:LONGEST_NAME])}
