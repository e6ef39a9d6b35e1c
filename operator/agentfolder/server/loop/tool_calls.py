"""One turn's tool calls. Each is held to the rules, approved if it must be, run and recorded."""

import json
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial
from itertools import count
from urllib.parse import quote

from opentelemetry.trace import StatusCode

from agentfolder.folder.definition import Command
from agentfolder.server.attachments.results import checked_result
from agentfolder.server.conversation import ToolCall, ToolResult
from agentfolder.server.loop.approvals import Approval, latest_approval
from agentfolder.server.loop.commands.starter import Starter, SubagentFunction
from agentfolder.server.loop.errors import InputRequiredError
from agentfolder.server.loop.held_history import HeldHistory
from agentfolder.server.loop.model_calls import ModelCalls
from agentfolder.server.loop.rules.effects import Effects
from agentfolder.server.loop.rules.matching import described
from agentfolder.server.loop.rules.skill_limits import SkillLimits
from agentfolder.server.loop.scope import TurnScope
from agentfolder.server.loop.tool_steps import record_finish, record_start
from agentfolder.server.runs.events import ApprovalRequested, MessageReceived, new_id
from agentfolder.server.tools import (
    BLANK_MESSAGE,
    CallContext,
    NestedCall,
    ToolError,
    ToolFunction,
    check_arguments,
)
from agentfolder.typedefs import Json

LOST_SECRET = "Not run: the arguments held a secret, which was not stored. Call it again."


class ToolCalls:
    """Makes the tool calls of one agent's turn, and those of its scripts and commands."""

    def __init__(
        self, scope: TurnScope, calls: ModelCalls, held: HeldHistory, run_subagent: SubagentFunction
    ) -> None:
        self._scope = scope
        self._held = held
        self._agent = agent = scope.agent
        self._toolbox = agent.toolbox
        self._calls = calls
        self._run = calls.run
        self._redact = calls.deps.execution.redact
        self._whole = calls.deps.limits.keeps_whole_steps
        self._run_subagent = run_subagent
        self._skills = SkillLimits(agent.definition.skills)

    def unmasked(self, call: ToolCall) -> ToolCall | None:
        """A stored call as it was written. None if it held a secret, and secrets have changed."""
        arguments = self._redact.restore(call.arguments, call.masked)
        return (
            None if arguments is None else ToolCall(id=call.id, name=call.name, arguments=arguments)
        )

    async def call(self, step: str, call: ToolCall, *, asks: str = "") -> ToolResult:
        """Make a call of the model's. Raises InputRequiredError while it lacks its approval.

        `asks` is a hook's reason why it needs one, even if no rule says so.
        """

        async def work() -> ToolResult:
            await self._calls.check_budgets()
            return await self._attempt(step, call, partial(self._dispatch, step), asks)

        result = await self._run.step(step, ToolResult, work)
        if not result.is_error:
            self._note(*self._as_the_tool_sees(self.unmasked(call) or call))
        return result

    async def start_command(self, step: str, command: Command, arguments: str) -> str:
        """The instructions of a command that a caller starts. Raises ToolError."""
        starter = Starter(self._scope, step, self._nested_calls(step), self._run_subagent)
        text = await starter.instructions(command, arguments)
        self._note_started(command)
        return text

    async def refuse(self, step: str, call: ToolCall, reason: str) -> ToolResult:
        return await self._run.step(step, ToolResult, partial(self._refuse, step, call, reason))

    def _note(self, tool: str, arguments: Json) -> None:
        """Takes note of a call that succeeded, also when the journal answered it."""
        self._skills.note(tool, arguments)
        if tool == "Skill" and (
            command := self._agent.catalog.command(str(arguments.get("skill")))
        ):
            self._note_started(command)

    def _note_started(self, command: Command) -> None:
        if command.subagent is None:
            self._scope.add(command)

    async def _attempt(
        self, step: str, stored: ToolCall, function: ToolFunction, asks: str = ""
    ) -> ToolResult:
        # An answer stands even if the rules have changed since, or a script has changed its mind.
        approval = latest_approval(self._run, step)
        stored = approval.call if approval else stored
        if (call := self.unmasked(stored)) is None:
            return await self._refuse(step, stored, LOST_SECRET)
        effects = await self._scope.effects_of(call)
        if reason := self._refusal(call, effects) or (approval and approval.refusal):
            return await self._refuse(step, stored, reason)
        if approval or asks or self._is_guarded(call, effects):
            if isinstance(invalid := self._check(call), ToolResult):
                return await self._refuse(step, stored, invalid.text)
            self._require(approval, step, call, asks)
        return await self._execute(step, call, function, approval, effects)

    def _is_guarded(self, call: ToolCall, effects: Effects) -> bool:
        is_listed = self._toolbox.offered_name(call.name) in self._agent.guarded
        return is_listed or self._scope.asks_for(effects)

    def _refusal(self, call: ToolCall, effects: Effects) -> str | None:
        if self._toolbox.offered_name(call.name) in self._agent.denied:
            return f"{call.name} was refused: the agent's owner does not allow it (tools.deny)."
        if rule := self._scope.denying_rule(effects):
            return f"{call.name[:100]} was refused: a rule of this agent denies {described(rule)}."
        return self._skills.refusal(*self._as_the_tool_sees(call))

    def _require(self, approval: Approval | None, step: str, call: ToolCall, reason: str) -> None:
        """Ask for an approval, unless the call has one that it may use."""
        if approval and (not approval.is_used or self._resumes(call)):
            return
        arguments, masked = self._toolbox.masked(_as_json(call))
        request = ApprovalRequested(
            id=new_id(),
            step=step,
            tool=self._toolbox.offered_name(call.name),
            arguments=arguments,
            masked=masked,
            was_cut_off=bool(self._run.starts_of(step)),
            reason=reason,
        )
        raise InputRequiredError(request)

    def _resumes(self, call: ToolCall) -> bool:
        """Whether the call consists of steps, so that a second start only goes on with it."""
        return call.name in self._agent.subagents or self._toolbox.is_resumable(call.name)

    async def _execute(
        self,
        step: str,
        call: ToolCall,
        function: ToolFunction,
        approval: Approval | None,
        effects: Effects,
    ) -> ToolResult:
        if self._resumes(call) and (starts := self._run.starts_of(step)):
            start = starts[-1]
        else:
            approval_id = approval.request.id if approval else ""
            start = await record_start(
                self._run, step, *self._shown(call), approval_id, whole=self._whole
            )
        label, telemetry = self._label(call), self._calls.deps.telemetry
        with telemetry.span("execute_tool", label) as span, telemetry.tool_seconds.time():
            context = self._context(step, effects, approved=approval is not None)
            result = await self._with_stored_files(await function(call, context))
            result = record_finish(self._run, start, result, whole=self._whole)
            if result.is_error:
                span.set_status(StatusCode.ERROR)
        telemetry.tool_calls.labels(label, "error" if result.is_error else "success").inc()
        return result

    async def _with_stored_files(self, result: ToolResult) -> ToolResult:
        if result.attached:
            result, contents = await checked_result(result, self._redact)
            await self._run.write_files(contents)
        return result

    async def _refuse(self, step: str, call: ToolCall, reason: str) -> ToolResult:
        start = await record_start(
            self._run, step, *self._shown(call), approval="", whole=self._whole
        )
        self._calls.deps.telemetry.tool_calls.labels(self._label(call), "error").inc()
        refusal = ToolResult(text=reason, is_error=True)
        return record_finish(self._run, start, refusal, whole=self._whole)

    async def _dispatch(self, step: str, call: ToolCall, context: CallContext) -> ToolResult:
        if (subagent := self._agent.subagents.get(call.name)) is None:
            return await self._toolbox.call(call, context)
        if isinstance(arguments := self._check(call), ToolResult):
            return arguments
        if not arguments["message"].strip():
            return ToolResult(text=BLANK_MESSAGE, is_error=True)
        return await self._run_subagent(
            self._scope.of_subagent(subagent), step, arguments["message"]
        )

    async def _call_nested(self, step: str, call: ToolCall, function: ToolFunction) -> ToolResult:
        """Make a script's or a command's call. Only the journal's copy of the result is masked."""
        unmasked: ToolResult | None = None

        async def masking(call: ToolCall, context: CallContext) -> ToolResult:
            nonlocal unmasked
            unmasked = await function(call, context)
            text, masked = self._toolbox.masked(unmasked.text)
            return unmasked.model_copy(update={"text": text, "masked": masked})

        stored = await self._run.step(step, ToolResult, partial(self._attempt, step, call, masking))
        return unmasked or self._restored(stored)

    def _restored(self, result: ToolResult) -> ToolResult:
        if (text := self._redact.restore(result.text, result.masked)) is None:
            raise ToolError(
                "The script cannot go on: a result held a secret, which was not stored."
            )
        return ToolResult(text=text, is_error=result.is_error)

    def _context(self, step: str, effects: Effects, *, approved: bool) -> CallContext:
        metadata: Json = {}
        for message in self._run.all(MessageReceived):
            metadata |= message.metadata
        call_nested = self._nested_calls(step)
        starter = Starter(self._scope, step, call_nested, self._run_subagent)
        return CallContext(
            metadata,
            approved,
            call_nested,
            partial(self._run.without_worker, self._held.size),
            self._scope.variables,
            self._scope.directories,
            partial(self._scope.may_search, effects),
            starter.skill_call,
            starter.agent_call,
        )

    def _nested_calls(self, step: str) -> NestedCall:
        numbers = count(1)

        def call_nested(call: ToolCall, function: ToolFunction) -> Awaitable[ToolResult]:
            name = f"{step}/{next(numbers)}:{quote(call.name, safe='')}"
            return self._call_nested(name, call, function)

        return call_nested

    def _check(self, call: ToolCall) -> Json | ToolResult:
        subagent = self._agent.subagents.get(call.name)
        found = check_arguments(subagent.as_tool(), call) if subagent else self._toolbox.check(call)
        if isinstance(found, ToolResult):
            return ToolResult(text=self._toolbox.redacted(found.text), is_error=True)
        return found

    def _as_the_tool_sees(self, call: ToolCall) -> tuple[str, Json]:
        own = self._toolbox.without_aliases(call)
        with suppress(ValueError):
            return own.name, own.parsed_arguments()
        return own.name, {}

    def _shown(self, call: ToolCall) -> tuple[str, str]:
        """A call's name and arguments, as its step shows them."""
        return self._toolbox.offered_name(call.name), self._toolbox.redacted(_as_json(call))

    def _label(self, call: ToolCall) -> str:
        """A model can invent any number of names, and each label is a time series."""
        is_known = any(tool.name == call.name for tool in self._agent.tools())
        return call.name if is_known or call.name in self._agent.denied else "unknown"


def _as_json(call: ToolCall) -> str:
    """The arguments as a tool reads them, without a repeated key or a needless escape."""
    with suppress(ValueError):
        return json.dumps(call.parsed_arguments(), ensure_ascii=False)
    return call.arguments
