"""One run's calls to the model: measured, redacted and held to the budget."""

import logging
from collections.abc import Collection
from functools import cache, partial
from typing import NamedTuple

from opentelemetry.trace import StatusCode

from agentfolder.server import history
from agentfolder.server.conversation import ProviderData, Reply, TokenUsage, ToolCall, encodable
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.loop.errors import TurnFailedError
from agentfolder.server.loop.settings import LoopLimits, ModelSettings
from agentfolder.server.memory.malloc import return_large_blocks
from agentfolder.server.models import ModelClient, ModelError, ModelRequest
from agentfolder.server.models.client import OnFailure
from agentfolder.server.models.price_tables import listed_cost
from agentfolder.server.redaction import Redactor
from agentfolder.server.runs.errors import OverLimitError
from agentfolder.server.runs.events import Chunk, TextWritten, Usage, new_id
from agentfolder.server.runs.run import Run
from agentfolder.server.telemetry import Telemetry, start_at_zero

log = logging.getLogger(__name__)


class LoopDependencies(NamedTuple):
    """The clients and settings that all runs of a process share."""

    model: ModelClient
    execution: ExecutionEnvironment
    telemetry: Telemetry
    models: ModelSettings
    limits: LoopLimits


class RedactingStream:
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
            self._run.stream(Chunk(encodable(text), self._first))
            self._first = False


class ModelCalls:
    """Makes a run's model calls, and records their usage, metrics and spans."""

    def __init__(self, run: Run, deps: LoopDependencies) -> None:
        self.run = run
        self.deps = deps
        self._redact = deps.execution.redact

    async def check_budgets(self) -> None:
        """Fail the turn if the run has spent its own budget, or today's is spent.

        Call it only before new work: a final answer may overshoot, and a replay is free.
        """
        budget = self.deps.limits.budget
        if budget is not None and self.run.cost >= budget:
            message = f"The run reached its budget of ${budget:g} (AGENT_MAX_BUDGET_USD)."
            raise TurnFailedError("error_max_budget_usd", message)
        try:
            await self.run.check_budget(self.deps.limits.daily_budget)
        except OverLimitError as limit:
            raise TurnFailedError(limit.cause, str(limit)) from None

    async def call_model(
        self,
        request: ModelRequest,
        may_retry: OnFailure,
        *,
        to_caller: bool,
    ) -> Reply:
        """Call the model. With `to_caller`, its text is streamed and becomes an event."""
        await self.check_budgets()
        request = await self._with_files(request)
        telemetry, stream = self.deps.telemetry, RedactingStream(self.run, self._redact)
        record_usage = partial(self._record_usage, request.model)
        with telemetry.span("chat", request.model) as span, telemetry.model_seconds.time():
            try:
                on_text = stream.write if to_caller else None
                reply = await self.deps.model.complete(request, on_text, may_retry, record_usage)
            except ModelError as problem:
                span.set_status(StatusCode.ERROR, problem.kind)
                telemetry.model_calls.labels(request.model, "error").inc()
                if problem.denied:
                    telemetry.last_model_call.labels(request.model, "refused").set_to_current_time()
                raise TurnFailedError("failed", str(problem)) from problem
            span.set_attribute("gen_ai.usage.input_tokens", reply.usage.input)
            span.set_attribute("gen_ai.usage.output_tokens", reply.usage.output)
        stream.finish()
        record_usage(reply)
        reply = self._redacted(reply, {tool.name for tool in request.tools})
        if to_caller and reply.message.text.strip():
            text, before_tools = reply.message.text, bool(reply.message.tool_calls)
            self.run.add(TextWritten(id=new_id(), text=text, before_tools=before_tools))
        return reply

    async def _with_files(self, request: ModelRequest) -> ModelRequest:
        """The request with the content of its files, which is in memory only during the call."""
        messages = history.with_bounded_files(request.messages)
        if not (ids := {file.id for file in history.files_in(messages)}):
            return request._replace(messages=messages)
        return_large_blocks()
        files = await self.run.read_files(ids)
        messages = [
            history.without_files(message, "has expired", lambda file: file.id not in files)
            for message in messages
        ]
        return request._replace(messages=messages, files=files)

    def _record_usage(self, model: str, reply: Reply) -> None:
        telemetry, cost = self.deps.telemetry, self._cost(model, reply)
        telemetry.model_calls.labels(model, "success").inc()
        telemetry.last_model_call.labels(model, "success").set_to_current_time()
        telemetry.cost.labels(model).inc(cost)
        for kind, count in reply.usage.model_dump().items():
            telemetry.tokens.labels(model, kind).inc(count)
        if not reply.usage.total and self.deps.limits.daily_budget.as_json():
            _warn_once_of_missing_usage(model)
        self.run.add(Usage(tokens=reply.usage.total, output_tokens=reply.usage.output, cost=cost))

    def _cost(self, model: str, reply: Reply) -> float:
        if prices := self.deps.models.prices:
            return prices.of(reply.usage)
        url = self.deps.model.endpoint.url
        return listed_cost((model, reply.model), url, reply.usage) or 0

    def _redacted(self, reply: Reply, tool_names: set[str]) -> Reply:
        """The reply as it may be stored: all is redacted but the names of our own tools."""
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
        text = encodable(redact(message.text))
        changes = {"text": text, "tool_calls": calls, "provider_data": data}
        message = message.model_copy(update=changes)
        return Reply(message=message, stop=encodable(redact(reply.stop)), usage=reply.usage)


def start_model_metrics(telemetry: Telemetry, models: Collection[str]) -> None:
    start_at_zero(telemetry.model_calls, models, ("success", "error"))
    start_at_zero(telemetry.tokens, models, TokenUsage.model_fields)
    start_at_zero(telemetry.cost, models)


@cache
def _warn_once_of_missing_usage(model: str) -> None:
    log.warning("the model reports no usage, so budget does not count it", extra={"model": model})


def _redacted_data(data: ProviderData, redact: Redactor) -> ProviderData:
    parts = tuple(
        part.model_copy(
            update={name: redact.within(value) for name, value in part if name != "kind"}
        )
        for part in data.parts
    )
    return data.model_copy(update={"parts": parts, "details": redact.within(data.details)})
