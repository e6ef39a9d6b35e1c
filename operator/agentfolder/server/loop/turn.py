"""One agent's turn: ask the model and run its tools, until it answers.

Whatever has an effect is a step of the run, named by its place in the turn. The rest is decided
from the steps' results alone, so that a replay reaches the same place.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from agentfolder.folder.definition import HookEvent
from agentfolder.server import history
from agentfolder.server.conversation import Message, Reply, ToolCall, ToolResult
from agentfolder.server.loop.agent import RunnableAgent
from agentfolder.server.loop.calls import Calls
from agentfolder.server.loop.endings import TurnFailedError, TurnRefusedError, UnansweredError
from agentfolder.server.loop.hooks import HookResult
from agentfolder.server.models import ModelError, ModelRequest
from agentfolder.server.tools import BLANK_MESSAGE, check_arguments

GOOD_STOPS = ("end_turn", "tool_use")
MOST_FOLLOW_UPS = 20


class Turn:
    def __init__(
        self,
        agent: RunnableAgent,
        calls: Calls,
        messages: Sequence[Message] = (),
        *,
        answers: Iterator[str] | None = None,
        place: str = "",
    ) -> None:
        """`answers` are the user's, in order. A subagent has no user, and a `place` of its own."""
        self.messages = list(messages)
        self._agent = agent
        self._limits = agent.definition.limits
        self._calls = calls
        self._answers = answers
        self._place = place
        self._system: str | None = None
        self._responses = 0
        self._tool_calls = 0

    async def take(self, prompt: str) -> str:
        if not self.messages:
            await self._spawn("start")
        verdict = await self._hook("start", HookEvent.PRE_TURN, prompt=prompt)
        if verdict.blocked:
            raise TurnRefusedError(verdict.text or "A hook refused the message.")
        self._tell(_joined(prompt, verdict.text))
        for _ in range(MOST_FOLLOW_UPS + 1):
            answer = await self._work()
            verdict = await self._hook(str(self._responses), HookEvent.POST_TURN)
            self._tell(verdict.text)
            if not (verdict.blocked and verdict.text):
                return answer
        message = f"The postTurn hook asked for more than {MOST_FOLLOW_UPS} further turns."
        raise TurnFailedError("error_max_turns", message)

    async def _work(self) -> str:
        most, rounds = self._limits.max_turns, 0
        while (reply := await self._respond()).tool_calls:
            rounds += 1
            is_last = most is not None and rounds >= most
            if is_last and self._limits.at_turn_limit == "fail":
                message = f"The model had not finished after {most} turns, which is the limit."
                raise TurnFailedError("error_max_turns", message)
            self._count_tool_calls(len(reply.tool_calls))
            for number, call in enumerate(reply.tool_calls, 1):
                text, is_error = await self._use_tool(f"{self._responses}.{number}", call)
                result = Message(role="tool", text=text, call_id=call.id, is_error=is_error)
                self.messages.append(result)
            if is_last:
                note = f"[Stopped after {most} rounds of tool calls, which is the limit.]"
                self.messages.append(Message(role="assistant", text=note))
                return _joined(reply.text, note)
        return reply.text

    async def _respond(self) -> Message:
        self._responses += 1
        if self._limits.long_history == "compact":
            await self._compact(str(self._responses))
        reply = await self._calls.run.step(
            f"{self._place}{self._responses}:model", Reply, self._ask_model
        )
        if reply.stop not in GOOD_STOPS:
            raise TurnFailedError(reply.stop, _explain(reply.stop))
        if not reply.message.text.strip() and not reply.message.tool_calls:
            return reply.message  # Providers refuse a history that holds an empty message.
        self.messages.append(reply.message)
        return reply.message

    async def _ask_model(self) -> Reply:
        if self._system is None:
            self._system = await self._agent.system_prompt(self._calls.services.execution)
        request = ModelRequest(
            self._agent.model,
            self._system,
            history.shortened(self.messages, self._limits.max_history_tokens),
            self._agent.tools(),
            self._limits.max_output_tokens,
            self._agent.generation,
            self._limits.output_limit_is_default,
        )
        return await self._calls.model(request, self._may_retry, aloud=self._answers is not None)

    async def _may_retry(self, problem: ModelError) -> bool:
        payload = {"model": self._agent.model, "error": str(problem), "error_type": problem.kind}
        session = self._calls.run.task.context_id
        verdict = await self._agent.hooks.fire(HookEvent.TURN_ERROR, session, **payload)
        return not verdict.all_succeeded

    async def _compact(self, at: str) -> None:
        most, split = self._limits.max_history_tokens, history.latest_round(self.messages)
        if split < 2 or not history.excess(self.messages, most):
            return
        before = await self._hook(at, HookEvent.PRE_COMPACT, trigger="auto")
        if before.blocked:
            return
        old, latest = self.messages[:split], self.messages[split:]
        summarise = partial(self._summarise, old, before.text)
        summary = await self._calls.run.step(f"{self._place}{at}:summary", Reply, summarise)
        if not summary.message.text.strip():
            return
        self.messages = []
        self._tell(f"A summary of the conversation so far:\n\n{summary.message.text}")
        self._tell(before.text)
        await self._spawn(at)
        self._tell((await self._hook(at, HookEvent.POST_COMPACT, trigger="auto")).text)
        self.messages += latest

    async def _summarise(self, old: Sequence[Message], advice: str) -> Reply:
        """The reply is empty if the model refuses, as one whose window is too small does."""
        model = self._agent.model
        window = self._calls.services.model.context_window(model)
        old = history.shortened(old, self._limits.max_history_tokens)
        text = _joined(
            history.transcript(history.fitted(old, window // 2) if window else old), advice
        )
        request = ModelRequest(
            model,
            history.SUMMARY_PROMPT,
            [Message(role="user", text=text)],
            max_output_tokens=self._limits.max_output_tokens,
            output_limit_is_default=self._limits.output_limit_is_default,
        )
        try:
            return await self._calls.model(request, self._may_retry, aloud=False)
        except TurnFailedError as failure:
            cause = failure.__cause__
            if isinstance(cause, ModelError) and cause.answered and not cause.retryable:
                return Reply(message=Message(role="assistant"), stop="end_turn")
            raise

    def _count_tool_calls(self, wanted: int) -> None:
        self._tool_calls += wanted
        most = self._limits.max_tool_calls
        if most is not None and self._tool_calls > most:
            message = f"The model asked for more than {most} tool calls, which is the limit."
            raise TurnFailedError("error_max_tool_calls", message)

    async def _use_tool(self, at: str, call: ToolCall) -> tuple[str, bool]:
        unmasked = self._calls.unmasked(call)
        own = self._agent.toolbox.without_aliases(unmasked or call)
        payload = {"tool": own.name, "args": own.arguments}
        verdict = await self._hook(at, HookEvent.PRE_TOOL, **payload)
        if verdict.blocked:
            return verdict.text or "A hook refused this call.", True
        name = f"{self._place}{at}:tool"
        # A model can invent any number of names, and each label is a time series.
        label = call.name if any(t.name == call.name for t in self._agent.tools()) else "unknown"
        work = partial(self._calls.tool, label, partial(self._call, name, unmasked))
        result = await self._calls.run.step(name, ToolResult, work)
        if result.question:
            result = self._answer(result.text)
        verdict = await self._hook(at, HookEvent.POST_TOOL, **payload, result=result.text)
        text = verdict.text if verdict.blocked else _joined(result.text, verdict.text)
        return text, result.is_error

    async def _call(self, step: str, call: ToolCall | None) -> ToolResult:
        if call is None:
            text = "Not run: the arguments held a secret, which was not stored. Call it again."
            return ToolResult(text=text, is_error=True)
        subagent = self._agent.subagents.get(call.name)
        if subagent is None:
            return await self._agent.toolbox.call(call, self._calls.context())
        arguments = check_arguments(subagent.as_tool(), call)
        if isinstance(arguments, ToolResult):
            return arguments
        if not arguments["message"].strip():
            return ToolResult(text=BLANK_MESSAGE, is_error=True)
        try:
            turn = Turn(subagent, self._calls, place=f"{step}/")
            return ToolResult(text=await turn.take(arguments["message"]))
        except (TurnFailedError, TurnRefusedError) as ending:
            return ToolResult(text=f"The subagent failed. {ending}", is_error=True)

    def _answer(self, question: str) -> ToolResult:
        if self._answers is None:
            text = "A subagent cannot ask the user. Put the question in your answer."
            return ToolResult(text=text, is_error=True)
        if (answer := next(self._answers, None)) is None:
            raise UnansweredError(question)
        return ToolResult(text=answer)

    async def _spawn(self, at: str) -> None:
        payload = {"agent": self._agent.definition.name, "model": self._agent.model}
        self._tell((await self._hook(at, HookEvent.AGENT_SPAWN, **payload)).text)

    async def _hook(self, at: str, event: HookEvent, /, **payload: str) -> HookResult:
        if not self._agent.definition.hooks.get(event):
            return HookResult()
        run = self._calls.run
        fire = partial(self._agent.hooks.fire, event, run.task.context_id, **payload)
        return await run.step(f"{self._place}{at}:{event}", HookResult, fire)

    def _tell(self, text: str) -> None:
        if text:
            self.messages.append(Message(role="user", text=text))


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _explain(stop: str) -> str:
    if stop == "max_tokens":
        return "The model's response was cut off at the limit of output tokens. Raise that limit."
    return f"The model stopped without finishing, for the reason {stop[:100]!r}."
