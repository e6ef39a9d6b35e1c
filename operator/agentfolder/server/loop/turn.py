"""One agent's turn: ask the model and run its tools, until it answers.

Whatever has an effect is a step of the run, named by its position in the turn. The rest is decided
from the steps' results alone, so that a replay reaches the same point.
"""

import hashlib
from collections.abc import Sequence
from functools import partial

from agentfolder.server import history
from agentfolder.server.conversation import (
    FileReference,
    Message,
    Reply,
    ToolCall,
    ToolResult,
    as_stored,
)
from agentfolder.server.loop.errors import InputRequiredError, TurnFailedError, TurnRejectedError
from agentfolder.server.loop.held_history import HeldHistory
from agentfolder.server.loop.hooks import moments
from agentfolder.server.loop.hooks.turn_hooks import TurnHooks
from agentfolder.server.loop.model_calls import ModelCalls
from agentfolder.server.loop.scope import TurnScope
from agentfolder.server.loop.tool_calls import ToolCalls
from agentfolder.server.models import ModelError, ModelRequest
from agentfolder.server.runs.events import MessageReceived, QuestionAsked, new_id
from agentfolder.server.tools import ToolError
from agentfolder.server.tools.ask_user import question_parts

NORMAL_STOPS = ("end_turn", "tool_use")
MAX_FOLLOW_UPS = 20


class Turn:
    """An agent's work from one message to its answer. A subagent's call is a nested Turn."""

    def __init__(
        self, scope: TurnScope, calls: ModelCalls, held: HeldHistory, *, step_prefix: str = ""
    ) -> None:
        """Start from the messages so far. A subagent's steps have that of its call as a prefix."""
        self.limit_note = ""
        """What ends the answer if the turn was stopped at its limit."""
        self._held = held
        self._scope = scope
        self._agent = agent = scope.agent
        self._limits = agent.definition.limits
        self._calls = calls
        self._tools = ToolCalls(scope, calls, held, self._run_subagent)
        self._hooks = TurnHooks(scope, calls, held.messages, step_prefix)
        self._is_root = not step_prefix
        self._step_prefix = step_prefix
        self._system: str | None = None
        self._responses = 0
        self._tool_calls = 0

    async def run(self, prompt: str, files: tuple[FileReference, ...] = ()) -> str:
        # A front end's system message is history, though the conversation has not begun.
        if all(message.role == "user" for message in self._held.messages):
            self._add_user_message((await self._hooks.fire("start", moments.Starting())).text)
        context = await self._admit(moments.BeforeMessage(prompt))
        self._add_user_message(_joined(await self._expanded(prompt), context), files)
        for follow_ups in range(MAX_FOLLOW_UPS + 1):
            answer = await self._run_until_answer()
            moment = moments.AfterAnswer(answer, follow_ups)
            hook = await self._hooks.fire(str(self._responses), moment)
            self._add_user_message(hook.text)
            if not (hook.blocked and hook.text):
                return answer
        message = f"The postTurn hook asked for more than {MAX_FOLLOW_UPS} further turns."
        raise TurnFailedError("error_max_turns", message)

    async def _admit(self, moment: moments.BeforeMessage | moments.BeforeCommand) -> str:
        """What hooks add to a message. Raises TurnRejectedError."""
        hook = await self._hooks.fire("start", moment)
        if hook.blocked:
            raise TurnRejectedError(hook.text or "A hook refused the message.")
        return hook.text

    async def _expanded(self, prompt: str) -> str:
        """A caller's message, or the instructions of the command that it starts."""
        if not self._is_root or not (found := self._agent.catalog.command_in(prompt)):
            return prompt
        command, arguments = found
        context = await self._admit(moments.BeforeCommand(command.name, arguments, prompt))
        try:
            text = await self._tools.start_command("start:command", command, arguments)
        except ToolError as problem:
            raise TurnFailedError("error_command", str(problem)) from None
        return _joined(text or prompt, context)

    async def _run_until_answer(self) -> str:
        limit, rounds = self._limits.max_turns, 0
        self.limit_note = ""
        while (reply := await self._next_response()).tool_calls:
            rounds += 1
            is_last = limit is not None and rounds >= limit
            if is_last and self._limits.at_turn_limit == "fail":
                message = f"The model had not finished after {limit} turns, which is the limit."
                raise TurnFailedError("error_max_turns", message)
            self._count_tool_calls(len(reply.tool_calls))
            for number, call in enumerate(reply.tool_calls, 1):
                self._held.append(await self._use_tool(f"{self._responses}.{number}", call))
            if is_last:
                note = f"[Stopped after {limit} rounds of tool calls, which is the limit.]"
                self._held.append(Message(role="assistant", text=note))
                self.limit_note = note
                return _joined(reply.text, note)
        return reply.text

    async def _next_response(self) -> Message:
        self._responses += 1
        if self._limits.long_history == "compact":
            await self._compact(str(self._responses))
        reply = await self._calls.run.step(
            f"{self._step_prefix}{self._responses}:model", Reply, self._ask_model
        )
        if reply.stop not in NORMAL_STOPS:
            raise TurnFailedError(reply.stop, _explain_stop(reply.stop))
        if not reply.message.text.strip() and not reply.message.tool_calls:
            return reply.message  # Providers refuse a history that holds an empty message.
        self._held.append(reply.message)
        return reply.message

    async def _ask_model(self) -> Reply:
        if self._system is None:
            self._system = await self._scope.system_prompt()
        received = self._calls.run.all(MessageReceived)
        request = ModelRequest(
            self._scope.model,
            self._system,
            history.shortened(self._held.messages, self._limits.max_history_tokens),
            self._scope.tools(),
            self._limits.max_output_tokens,
            self._agent.generation,
            self._limits.output_limit_is_default,
            required_files=frozenset(file.id for each in received for file in each.files),
        )
        try:
            return await self._calls.call_model(
                request, self._hooks.may_retry, to_caller=self._is_root
            )
        except TurnFailedError as failure:
            if isinstance(failure.__cause__, ModelError):
                await self._hooks.report_failure(str(self._responses), failure.__cause__)
            raise

    async def _compact(self, position: str) -> None:
        messages = self._held.messages
        limit, split = self._limits.max_history_tokens, history.latest_round(messages)
        if split < 2 or not history.excess(messages, limit):
            return
        before = await self._hooks.fire(position, moments.BeforeCompaction())
        if before.blocked:
            return
        old, latest = messages[:split], messages[split:]
        summarise = partial(self._summarise, old, before.text)
        # While a run waits for an answer, later runs can add to the conversation.
        digest = hashlib.sha256("".join(map(as_stored, old)).encode()).hexdigest()[:16]
        step = f"{self._step_prefix}{position}:summary-{digest}"
        summary = await self._calls.run.step(step, Reply, summarise)
        if not summary.message.text.strip():
            return
        self._held.clear()
        self._add_user_message(f"A summary of the conversation so far:\n\n{summary.message.text}")
        self._add_user_message(before.text)
        start = await self._hooks.fire(position, moments.Starting(after_compaction=True))
        self._add_user_message(start.text)
        after = await self._hooks.fire(position, moments.AfterCompaction(summary.message.text))
        self._add_user_message(after.text)
        for message in latest:
            self._held.append(message)

    async def _summarise(self, old: Sequence[Message], advice: str) -> Reply:
        """Have the model summarise. The reply is empty if it refuses, as for too long a text."""
        model = self._scope.model
        window = self._calls.deps.model.context_window(model)
        old = history.shortened(old, self._limits.max_history_tokens)
        old = history.with_bounded_files(history.fitted(old, window // 2) if window else old)
        text = _joined(history.transcript(old), advice)
        request = ModelRequest(
            model,
            history.SUMMARY_PROMPT,
            [Message(role="user", text=text, files=tuple(history.files_in(old)))],
            max_output_tokens=self._limits.max_output_tokens,
            output_limit_is_default=self._limits.output_limit_is_default,
        )
        try:
            return await self._calls.call_model(request, self._hooks.may_retry, to_caller=False)
        except TurnFailedError as failure:
            cause = failure.__cause__
            if isinstance(cause, ModelError) and cause.answered and not cause.retryable:
                return Reply(message=Message(role="assistant"), stop="end_turn")
            raise

    def _count_tool_calls(self, wanted: int) -> None:
        self._tool_calls += wanted
        limit = self._limits.max_tool_calls
        if limit is not None and self._tool_calls > limit:
            message = f"The model asked for more than {limit} tool calls, which is the limit."
            raise TurnFailedError("error_max_tool_calls", message)

    async def _use_tool(self, position: str, call: ToolCall) -> Message:
        step = f"{self._step_prefix}{position}:tool"
        before = await self._hooks.fire(position, moments.BeforeTool(self._for_hooks(call)))
        if before.blocked:
            reason = before.text or "A hook refused this call."
            refusal = await self._tools.refuse(step, call, reason)
            return Message(role="tool", text=refusal.text, call_id=call.id, is_error=True)
        if before.arguments is not None:
            call = call.model_copy(update={"arguments": before.arguments, "masked": before.masked})
        result = await self._tools.call(step, call, asks=before.asks)
        if result.question:
            result = self._user_answer(step, call, result.text)
        after = await self._hooks.fire(position, moments.AfterTool(self._for_hooks(call), result))
        text = after.text if after.blocked else _joined(result.text, after.text)
        return Message(
            role="tool",
            text=_joined(text, before.note),
            call_id=call.id,
            is_error=result.is_error,
            files=() if after.blocked else result.files,
        )

    def _for_hooks(self, call: ToolCall) -> ToolCall:
        return self._agent.toolbox.without_aliases(self._tools.unmasked(call) or call)

    async def _run_subagent(self, scope: TurnScope, step: str, prompt: str) -> ToolResult:
        try:
            turn = Turn(scope, self._calls, HeldHistory(caller=self._held), step_prefix=f"{step}/")
            return ToolResult(text=await turn.run(prompt))
        except (TurnFailedError, TurnRejectedError) as failure:
            return ToolResult(text=f"The subagent failed. {failure}", is_error=True)

    def _user_answer(self, step: str, call: ToolCall, question: str) -> ToolResult:
        if not self._is_root:
            text = "A subagent cannot ask the user. Put the question in your answer."
            return ToolResult(text=text, is_error=True)
        record = self._calls.run.record
        asked = {event.id for event in record.all(QuestionAsked) if event.step == step}
        for message in record.all(MessageReceived):
            if message.answers in asked:
                return ToolResult(text=message.text, files=message.files)
        own, redact = self._for_hooks(call), self._calls.deps.execution.redact
        parts = redact.within(question_parts(own.name, own.parsed_arguments()))
        raise InputRequiredError(QuestionAsked(id=new_id(), step=step, text=question, **parts))

    def _add_user_message(self, text: str, files: tuple[FileReference, ...] = ()) -> None:
        if text or files:
            self._held.append(Message(role="user", text=text, files=files))


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _explain_stop(stop: str) -> str:
    if stop == "max_tokens":
        return "The model's response was cut off at the limit of output tokens. Raise that limit."
    return f"The model stopped without finishing, for the reason {stop[:100]!r}."
