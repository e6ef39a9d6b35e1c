"""What holds in one turn: its agent's own settings, and those of its callers and its commands."""

import asyncio
import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from agentfolder.folder.definition import CallRule, Command, JsonHook, JsonHookEvent, ToolRule
from agentfolder.server.conversation import ToolCall, ToolSpec
from agentfolder.server.loop.agent import RunnableAgent
from agentfolder.server.loop.model_calls import LoopDependencies
from agentfolder.server.loop.rules.effects import EffectFinder, Effects
from agentfolder.server.loop.rules.matching import (
    NO_ENV_FILES,
    TOO_COSTLY,
    first_match,
    may_hide_a_match,
)
from agentfolder.server.store.records import RunRow
from agentfolder.server.tools.schemas.aliases import spellings

MAX_DEPTH = 3
"""How deep the tool `Agent` nests subagents."""
_TOOL_EVENTS = (
    JsonHookEvent.PRE_TOOL_USE,
    JsonHookEvent.POST_TOOL_USE,
    JsonHookEvent.POST_TOOL_USE_FAILURE,
)


@dataclass
class TurnScope:
    """The model, rules and hooks of a turn. Starting a command adds to them."""

    agent: RunnableAgent
    deps: LoopDependencies
    model: str
    conversation_id: str
    """Made by the server: a caller's own id could be any text, and hooks put it into paths."""
    variables: Mapping[str, str]
    deny: tuple[ToolRule, ...]
    ask: tuple[ToolRule, ...]
    root_hooks: tuple[JsonHook, ...]
    added_hooks: tuple[JsonHook, ...] = ()
    directories: tuple[str, ...] = ()
    """Those of the commands that were started, the latest last."""
    depth: int = 0

    @classmethod
    def of_root(cls, agent: RunnableAgent, deps: LoopDependencies, run: RunRow) -> "TurnScope":
        definition = agent.definition
        id = str(uuid.uuid5(uuid.NAMESPACE_OID, json.dumps([run.owner, run.context_id])))
        variables = dict.fromkeys(definition.conversation_variables, id)
        deny = (*definition.deny, NO_ENV_FILES) if agent.files else definition.deny
        return cls(
            agent, deps, agent.model, id, variables, deny, definition.ask, definition.json_hooks
        )

    def of_subagent(self, subagent: RunnableAgent) -> "TurnScope":
        definition = subagent.definition
        is_deepest = definition.inherits and self.depth + 1 >= MAX_DEPTH
        passed_on = tuple(hook for hook in self.added_hooks if hook.event in _TOOL_EVENTS)
        has_own_model = definition.model_alias or not definition.inherits
        return replace(
            self,
            agent=subagent,
            model=subagent.model if has_own_model else self.model,
            deny=(*self.deny, *definition.deny, *[CallRule("Agent")] * is_deepest),
            ask=(*self.ask, *definition.ask),
            added_hooks=(*passed_on, *map(_in_a_subagent, definition.json_hooks)),
            depth=self.depth + 1,
        )

    def add(self, command: Command) -> None:
        """Makes a command's settings hold for the rest of the turn."""
        self.deny += tuple(rule for rule in command.deny if rule not in self.deny)
        hooks = map(_in_a_subagent, command.hooks) if self.depth else command.hooks
        self.added_hooks = tuple(dict.fromkeys([*self.added_hooks, *hooks]))
        if command.directory is not None:
            self.directories += (command.directory,)
        if command.model_alias:
            self.model = self.deps.models.mapped(command.model_alias)

    @property
    def hooks(self) -> tuple[JsonHook, ...]:
        return (*self.root_hooks, *self.added_hooks)

    @property
    def environment(self) -> Mapping[str, str]:
        """What the turn's commands get."""
        return {**self.deps.execution.shell_environment, **self.variables}

    def tools(self) -> list[ToolSpec]:
        return [tool for tool in self.agent.tools() if self.allows(tool.name)]

    def offers(self, tool: str) -> bool:
        return any(each.name == tool for each in self.tools())

    async def system_prompt(self) -> str:
        tools = {tool.name for tool in self.tools()}

        def may_start(tool: str, argument: str, names: set[str]) -> bool:
            return tool in tools and self.allows(tool, **{argument: names})

        own = await self.agent.system_prompt(self.deps.execution, self.variables)
        return "\n\n".join(filter(None, [own, self.agent.catalog.prompt(may_start)]))

    def allows(self, tool: str, **arguments: set[str]) -> bool:
        """Whether no rule denies all calls of a tool, or all that have these arguments."""
        return not (self.deny and first_match(self.deny, Effects(self._names(tool), arguments)))

    async def effects_of(self, call: ToolCall) -> Effects:
        """What a call does. One with invalid arguments does nothing."""
        toolbox, effects = self.agent.toolbox, Effects(self._names(call.name))
        has_rules = self.deny or self.ask or self.hooks
        if not has_rules or not isinstance(arguments := toolbox.check(call), dict):
            return effects
        tool = toolbox.without_aliases(call).name
        effects.arguments = self.agent.catalog.argument_names(tool, arguments)
        if files := self.agent.files:
            finder = EffectFinder(files, self.directories, self.environment)
            await asyncio.to_thread(finder.add_to, effects, tool, arguments)
        return effects

    def denying_rule(self, effects: Effects) -> ToolRule | None:
        """The rule that denies a call.

        A call that was too costly to read is denied too, or an approval would lift a rule.
        """
        may_hide = effects.is_too_costly and may_hide_a_match(self.deny, effects)
        found = first_match(self.deny, effects, reading_covers_writing=True)
        return found or (TOO_COSTLY if may_hide else None)

    def asks_for(self, effects: Effects) -> bool:
        """Whether a call needs an approval. So does a command line that may hide a rule's match."""
        may_hide = effects.is_unclear and may_hide_a_match((*self.deny, *self.ask), effects)
        return may_hide or bool(first_match(self.ask, effects))

    def may_search(self, call: Effects, path: Path) -> bool:
        """Whether a search may look at a file. An `ask` rule lets it only if it asked for that."""
        unasked = (rule for rule in self.ask if not first_match([rule], call))
        reading = Effects((), reads=self.agent.files.names(path) if self.agent.files else set())
        return not first_match([*self.deny, *unasked], reading)

    def _names(self, tool: str) -> set[str]:
        return {self.agent.toolbox.offered_name(tool), *spellings(self.agent.own_name(tool))}


def _in_a_subagent(hook: JsonHook) -> JsonHook:
    is_stop = hook.event is JsonHookEvent.STOP
    return hook._replace(event=JsonHookEvent.SUBAGENT_STOP, matcher="") if is_stop else hook
