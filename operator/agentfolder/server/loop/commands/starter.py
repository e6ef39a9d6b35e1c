"""Start a command or a subagent for one turn."""

import json
from collections.abc import Awaitable, Callable, Sequence

from agentfolder.folder.definition import Argument, Command, CommandPart, Definition, InlineShell
from agentfolder.folder.messages import Suggester, listed, quoted_whole
from agentfolder.folder.permissions import Permission
from agentfolder.folder.syntax.templates import Template
from agentfolder.server.conversation import ToolCall, ToolResult
from agentfolder.server.loop.commands.arguments import Arguments, shell_command
from agentfolder.server.loop.commands.catalog import names_of
from agentfolder.server.loop.scope import TurnScope
from agentfolder.server.tools import BLANK_MESSAGE, CallContext, NestedCall, ToolError
from agentfolder.typedefs import Json

SubagentFunction = Callable[[TurnScope, str, str], Awaitable[ToolResult]]
"""Runs a subagent's turn, given its scope, the step of its call and its prompt."""


class Starter:
    """Starts commands and subagents from one step. Their effects are steps below it."""

    def __init__(
        self, scope: TurnScope, step: str, call_nested: NestedCall, run_subagent: SubagentFunction
    ) -> None:
        self._scope = scope
        self._catalog = scope.agent.catalog
        self._step = step
        self._call_nested = call_nested
        self._run_subagent = run_subagent
        self._variables = scope.environment

    async def skill_call(self, arguments: Json) -> ToolResult:
        """What the tool `Skill` does."""
        command = self._catalog.command(arguments["skill"])
        if command is None:
            skills = [each for each in self._catalog.commands if each.for_model]
            raise _not_found("skill", arguments["skill"], skills)
        if not command.for_model:
            raise ToolError(f"Only the user can start this skill, with /{command.name}.")
        return ToolResult(text=await self.instructions(command, arguments.get("args", "")))

    async def agent_call(self, arguments: Json, command: Command | None = None) -> ToolResult:
        """What the tool `Agent` does. `command` is one whose text is the subagent's task."""
        definition = self._catalog.subagent(arguments.get("subagent_type"))
        if definition is None:
            wanted = arguments.get("subagent_type") or ""
            raise _not_found("subagent", wanted, self._catalog.subagents)
        if not arguments["prompt"].strip():
            raise ToolError(BLANK_MESSAGE)
        scope = self._scope.of_subagent(self._scope.agent.delegates[definition.name])
        scope.model = scope.deps.models.aliases.get(arguments.get("model", ""), scope.model)
        if command:
            scope.add(command)
        return await self._run_subagent(scope, self._step, arguments["prompt"])

    async def instructions(self, command: Command, given: str) -> str:
        """A command's text, filled in, or else its subagent's report. Raises ToolError."""
        if command.subagent is not None and not self._scope.offers("Agent"):
            raise ToolError(f"/{command.name} needs a subagent, and this agent may start none.")
        arguments = Arguments(given)
        parts = [await self._filled(command, part, arguments) for part in command.text]
        text = "".join(parts).strip()
        if (files := self._scope.agent.files) and command.directory is not None:
            text = f"Base directory for this skill: {files.folder / command.directory}\n\n{text}"
        if not arguments.are_all_in(command.text):
            text += f"\n\nARGUMENTS: {arguments.text}"
        text = self._scope.deps.execution.redact(text)
        return text if command.subagent is None else await self._report(command, text)

    async def _filled(self, command: Command, part: CommandPart, arguments: Arguments) -> str:
        if isinstance(part, Argument):
            return arguments.value(part)
        if not isinstance(part, InlineShell):
            return Template((part,)).expand(self._variables)
        if not self._scope.offers("Bash"):
            granted = Permission.SHELL in self._scope.deps.execution.granted
            cause = "this agent has no Bash" if granted else f"it needs {Permission.SHELL}"
            return f"[A shell command here was not run: {cause}.]"
        try:
            return await self._output(shell_command(part, arguments, self._variables))
        except ToolError as problem:
            raise ToolError(f"/{command.name} could not start. {problem}") from None

    async def _output(self, line: str) -> str:
        call = ToolCall(id="inline", name="Bash", arguments=json.dumps({"command": line}))
        result = await self._call_nested(call, self._scope.agent.toolbox.call)
        if result.is_error:
            raise ToolError(result.text)
        return result.text.rstrip("\n")

    async def _report(self, command: Command, task: str) -> str:
        async def delegate(call: ToolCall, _: CallContext) -> ToolResult:
            try:
                return await self.agent_call(call.parsed_arguments(), command)
            except ToolError as problem:
                return ToolResult(text=str(problem), is_error=True)

        arguments = json.dumps({"subagent_type": command.subagent, "prompt": task})
        result = await self._call_nested(
            ToolCall(id="fork", name="Agent", arguments=arguments), delegate
        )
        if result.is_error:
            raise ToolError(f"/{command.name} could not finish. {result.text}")
        return f"A subagent has carried out /{command.name}. Its report:\n\n{result.text}"


def _not_found(kind: str, wanted: str, entries: Sequence[Command | Definition]) -> ToolError:
    choices = f"there is: {listed((each.name for each in entries), quoted_whole) or 'none'}."
    names = (name for each in entries for name in names_of(each))
    return ToolError(f"There is no such {kind}; {Suggester().suggest(wanted, names, choices)}")
