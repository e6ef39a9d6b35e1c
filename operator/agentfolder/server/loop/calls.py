"""One run's calls to the model and to tools: measured, redacted and held to the budget."""

from collections.abc import Awaitable, Callable
from functools import partial

from a2a.types import Role
from google.protobuf.json_format import MessageToDict
from opentelemetry.trace import StatusCode

from agentfolder.server.a2a_messages import agent_message, ui_artifact
from agentfolder.server.conversation import ProviderData, Reply, ToolCall, ToolResult
from agentfolder.server.loop.agent import Services
from agentfolder.server.loop.endings import TurnFailedError
from agentfolder.server.models import ModelError, ModelRequest
from agentfolder.server.models.price_tables import listed_cost
from agentfolder.server.redaction import Redactor
from agentfolder.server.runs.feed import Chunk
from agentfolder.server.runs.run import Run
from agentfolder.server.runs.usage import RunUsage
from agentfolder.server.tools import CallContext
from agentfolder.typedefs import Json


class Draft:
    """Streams one response, holding back what may be the start of a secret."""

    def __init__(self, run: Run, redact: Redactor) -> None:
        self._run = run
        self._redact = redact
        self._held = ""
        self._first = True

    def write(self, text: str) -> None:
        ready, self._held = self._redact.split(self._held + text)
        self._send(ready)

    def finish(self) -> None:
        self._send(self._redact(self._held))

    def _send(self, text: str) -> None:
        if text:
            self._run.stream(Chunk(text, self._first))
            self._first = False


class Calls:
    def __init__(self, run: Run, services: Services) -> None:
        self.run = run
        self.services = services
        self._redact = services.execution.redact
        self._tally = RunUsage.of(run.task)

    def context(self) -> CallContext:
        metadata: Json = {}
        for message in self.run.task.history:
            if message.role == Role.ROLE_USER:
                metadata |= MessageToDict(message.metadata)
        return CallContext(metadata)

    def check_budget(self) -> None:
        """Only before new work: a final answer may overshoot, and a replay spends nothing."""
        budget = self.services.budget
        if budget is not None and self._tally.cost >= budget:
            message = f"The run reached its budget of ${budget:g} (AGENT_MAX_BUDGET_USD)."
            raise TurnFailedError("error_max_budget_usd", message)

    async def model(
        self,
        request: ModelRequest,
        may_retry: Callable[[ModelError], Awaitable[bool]],
        *,
        aloud: bool,
    ) -> Reply:
        """What is said `aloud` streams to the caller and joins the task's history."""
        self.check_budget()
        telemetry, draft = self.services.telemetry, Draft(self.run, self._redact)
        count = partial(self._count, request.model)
        with telemetry.span("chat", request.model) as span, telemetry.model_seconds.time():
            try:
                on_text = draft.write if aloud else None
                reply = await self.services.model.complete(request, on_text, may_retry, count)
            except ModelError as problem:
                span.set_status(StatusCode.ERROR, problem.kind)
                telemetry.model_calls.labels(request.model, "error").inc()
                raise TurnFailedError("failed", str(problem)) from problem
            span.set_attribute("gen_ai.usage.input_tokens", reply.usage.input)
            span.set_attribute("gen_ai.usage.output_tokens", reply.usage.output)
        draft.finish()
        count(reply)
        reply = self._redacted(reply, {tool.name for tool in request.tools})
        if aloud and reply.message.text.strip():
            self.run.task.history.append(agent_message(self.run.task, reply.message.text))
        return reply

    def unmasked(self, call: ToolCall) -> ToolCall | None:
        """A stored call as the model wrote it. None if it held a secret, and secrets changed."""
        arguments = self._redact.restore(call.arguments, call.masked)
        return (
            None if arguments is None else ToolCall(id=call.id, name=call.name, arguments=arguments)
        )

    async def tool(self, label: str, call: Callable[[], Awaitable[ToolResult]]) -> ToolResult:
        self.check_budget()
        telemetry = self.services.telemetry
        with telemetry.span("execute_tool", label) as span, telemetry.tool_seconds.time():
            result = self._shown(await call())
            if result.is_error:
                span.set_status(StatusCode.ERROR)
        telemetry.tool_calls.labels(label, "error" if result.is_error else "success").inc()
        self._tally.files_read += result.files_read
        self._tally.write_to(self.run.task)
        return result

    def _shown(self, result: ToolResult) -> ToolResult:
        if result.ui is None:
            return result
        if (artifact := ui_artifact(result.ui)) is None:
            text = "Nothing was shown: the data is nested too deeply, or a number is too large."
            return ToolResult(text=text, is_error=True)
        self.run.task.artifacts.append(artifact)
        return result

    def _count(self, model: str, reply: Reply) -> None:
        self.services.telemetry.model_calls.labels(model, "success").inc()
        for kind, count in reply.usage.model_dump().items():
            self.services.telemetry.tokens.labels(model, kind).inc(count)
            self._tally.tokens += count
        self._tally.cost += self._cost(model, reply)
        self._tally.write_to(self.run.task)

    def _cost(self, model: str, reply: Reply) -> float:
        if prices := self.services.prices:
            return prices.of(reply.usage)
        url = self.services.model.endpoint.url
        return listed_cost((model, reply.model), url, reply.usage) or 0

    def _redacted(self, reply: Reply, tool_names: set[str]) -> Reply:
        """All that the model wrote is stored, so all but our own tools' names is redacted."""
        redact, message = self._redact, reply.message
        calls = tuple(
            ToolCall(
                id=redact(call.id),
                name=call.name if call.name in tool_names else redact(call.name),
                arguments=redact(call.arguments),
                masked=redact.references(call.arguments),
            )
            for call in message.tool_calls
        )
        data = message.provider_data and _redacted_data(message.provider_data, redact)
        changes = {"text": redact(message.text), "tool_calls": calls, "provider_data": data}
        message = message.model_copy(update=changes)
        return Reply(message=message, stop=redact(reply.stop), usage=reply.usage)


def _redacted_data(data: ProviderData, redact: Redactor) -> ProviderData:
    parts = tuple(
        part.model_copy(
            update={name: redact.within(value) for name, value in part if name != "kind"}
        )
        for part in data.parts
    )
    return data.model_copy(update={"parts": parts, "details": redact.within(data.details)})
