"""Warnings for rules that name a server, subagent or skill which the folder does not have."""

from collections.abc import Collection
from itertools import accumulate

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.definition import CallRule, Definition
from agentfolder.folder.formats.claude_code.parts.scope import PlacedRules, Scope
from agentfolder.folder.formats.claude_code.parts.tools import MCP_PREFIX
from agentfolder.folder.messages import listed, quoted, quoted_whole

_MATCHES_NOTHING = "the rule matches nothing, as"


def warn_of_unknown_targets(scope: Scope, definition: Definition) -> None:
    if scope.context.log.has_errors:
        return  # the part may be in a file that could not be read
    subagents = {n: None for each in definition.subagents for n in (each.name, *each.other_names)}
    skills = {n: None for each in definition.commands for n in (each.name, *each.aliases)}
    # `Skill(a:*)` is read as `a` and `a:*`, so there `a` may be a skill or a group of them.
    groups = {n: None for skill in skills for n in accumulate(skill.split(":"), "{}:{}".format)}
    prefixes = tuple(server.tool_prefix for server in scope.context.servers)
    reported: set[tuple[str, str]] = set()
    for placed in scope.placed_rules or ():
        _check_names(placed, "subagent_type", "subagent", subagents)
        is_group = any(rule.pattern.endswith(":*") for rule in placed.rules)
        _check_names(placed, "skill", "skill", groups if is_group else skills)
        tools = [rule.tool for rule in placed.rules if rule.tool.startswith(MCP_PREFIX)]
        if tools and not any(tool.startswith(prefixes) for tool in tools):
            server = tools[0].removeprefix(MCP_PREFIX).partition("__")[0]
            if "*" not in server and (placed.file.path, server) not in reported:
                reported.add((placed.file.path, server))
                _warn_of_server(placed, server, prefixes)


def _check_names(placed: PlacedRules, argument: str, kind: str, known: Collection[str]) -> None:
    names = [rule.pattern for rule in placed.rules if _names_a_part(rule, argument)]
    for name in (name for name in names if "*" not in name and name not in known):
        fix = placed.file.suggest(name, known, _choices(known))
        code = FolderCode.UNKNOWN_SKILL if kind == "skill" else FolderCode.UNKNOWN_TOOL
        placed.file.warn(code, placed.line, f"{_MATCHES_NOTHING} it names no {kind}; {fix}")


def _names_a_part(rule: CallRule, argument: str) -> bool:
    return rule.tool in ("Agent", "Skill") and rule.argument == argument


def _warn_of_server(placed: PlacedRules, server: str, prefixes: Collection[str]) -> None:
    names = [prefix.removeprefix(MCP_PREFIX).removesuffix("__") for prefix in prefixes]
    message = f"{_MATCHES_NOTHING} the folder has no MCP server {quoted(server)}"
    fix = _server_fix(placed.file, server, names)
    placed.file.warn(FolderCode.UNKNOWN_TOOL, placed.line, f"{message}; {fix}")


def _server_fix(file: FileContext, server: str, names: Collection[str]) -> str:
    if name := next((name for name in names if server.startswith(f"{name}_")), None):
        return f"did you mean {quoted(f'{MCP_PREFIX}{name}_{server.removeprefix(name)}')}?"
    return file.suggest(server, names, _choices(names))


def _choices(names: Collection[str]) -> str:
    choices = listed(names, quoted_whole)
    return f"name one of {choices}, or remove it" if names else "add that, or remove the rule"
