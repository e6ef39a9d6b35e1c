"""Joins the parts of a project or plugin into one definition."""

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import CallRule, Card, Definition, FolderFiles, JsonHookEvent
from agentfolder.folder.formats.claude_code.parts.commands import CommandFile, with_subagent
from agentfolder.folder.formats.claude_code.parts.placeholders import SESSION_VARIABLES
from agentfolder.folder.formats.claude_code.parts.subagents import LIMITS, Subagent, names_of
from agentfolder.folder.formats.claude_code.parts.tools import BUILTIN_TOOLS
from agentfolder.folder.messages import quoted
from agentfolder.folder.syntax.fields import Fields
from agentfolder.folder.syntax.templates import literal


def base_definition(card: Card, prompt: str, files: FolderFiles) -> Definition:
    return Definition(
        card.name,
        card,
        literal(prompt),
        aliases_are_models=False,
        limits=LIMITS,
        builtin_tools=BUILTIN_TOOLS,
        tool_selection_place=None,
        files=files,
        conversation_variables=SESSION_VARIABLES,
    )


def assemble(
    base: Definition, commands: list[CommandFile], subagents: list[Subagent], main: Fields | None
) -> Definition:
    """`main` is the settings file whose `agent` makes one of the subagents the main agent."""
    names = names_of(subagents)
    definition = base._replace(
        commands=tuple(with_subagent(command, names) for command in commands),
        subagents=tuple(subagent.definition for subagent in subagents),
    )
    if main is None or not (name := (main.text("agent") or "").strip()):
        return definition
    if name not in names:
        fix = main.file.suggest(name, names, "add that subagent, or remove the key")
        main.error(FolderCode.INVALID_VALUE, "agent", f"names no subagent; {fix}")
        return definition
    chosen = next(each for each in subagents if each.definition.name == names[name])
    for unknown in (each for each in chosen.delegates or () if each not in names):
        fix = main.file.suggest(unknown, names, "add it, or remove it there")
        message = f"names a subagent whose tools list the unknown subagent {quoted(unknown)}; {fix}"
        main.warn(FolderCode.UNKNOWN_TOOL, "agent", message)
    return _led_by(definition, chosen, names)


def _led_by(root: Definition, chosen: Subagent, names: dict[str, str]) -> Definition:
    main, delegates = chosen
    allowed = set(names.values()) if delegates is None else set(map(names.get, delegates))
    others = [each.name for each in root.subagents if each.name not in allowed]
    hooks = tuple(
        hook._replace(event=JsonHookEvent.STOP)
        if hook.event is JsonHookEvent.SUBAGENT_STOP
        else hook
        for hook in main.json_hooks
    )
    taken = {server.name for server in main.mcp_servers}
    # Its hooks and servers move to the root, from which it inherits them as a subagent.
    inheriting = main._replace(json_hooks=(), mcp_servers=())
    return root._replace(
        prompt=main.prompt,
        model_alias=main.model_alias or root.model_alias,
        limits=main.limits,
        tool_selection=main.tool_selection,
        deny=(*root.deny, *main.deny, *(CallRule("Agent", "subagent_type", n) for n in others)),
        json_hooks=root.json_hooks + hooks,
        mcp_servers=(*(s for s in root.mcp_servers if s.name not in taken), *main.mcp_servers),
        subagents=tuple(inheriting if each is main else each for each in root.subagents),
    )
