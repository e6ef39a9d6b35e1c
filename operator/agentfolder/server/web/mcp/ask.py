"""One call of the tool `ask`: find the conversation's run, send to it, and wait for the result."""

import logging
from contextlib import suppress
from typing import Any, NamedTuple

import anyio
from mcp import types
from mcp.server import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel, ValidationError
from starlette.requests import Request

from agentfolder.server.caller import Caller
from agentfolder.server.memory.request import request_memory
from agentfolder.server.runs.errors import CallerRefusedError, RunNotFoundError
from agentfolder.server.runs.events import (
    ApprovalAnswered,
    MessageReceived,
    QuestionAsked,
    new_id,
)
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.requests import IncomingMessage
from agentfolder.server.runs.rules import owns
from agentfolder.server.store import runs
from agentfolder.server.store.database import DatabaseError
from agentfolder.server.store.runs import RunFilter
from agentfolder.server.web.adapter import MAX_ID_LENGTH, ServedAgent
from agentfolder.server.web.mcp import elicitation
from agentfolder.server.web.mcp.messages import take_message
from agentfolder.server.web.mcp.progress import follow_with_progress
from agentfolder.server.web.mcp.results import AskResult, result_of

McpContext = ServerRequestContext[Any, Request]

SILENT_SECONDS = 50
"""How long a call waits that asked for no progress. Many clients give up after a minute."""
_BAD_ARGUMENTS = "ask takes only `message` and, optionally, `conversation`. Both are strings."
_NOT_SENT = "Your message was not sent, because the agent is not done with the previous one."
_UNKNOWN = (
    "You have no such conversation. Pass the id from an earlier result, or leave `conversation` "
    "out to start a new one."
)

log = logging.getLogger(__name__)


class AskArguments(BaseModel, extra="forbid"):
    """Models write null or nothing for an argument that they mean to leave empty."""

    message: str | None = None
    conversation: str | None = None


class Delivery(NamedTuple):
    """The run that a call is about, and what became of the message or decision that it brought."""

    run: RunRecord
    sent: bool = False
    refusal: str = ""
    notice: str = ""


class AskCall:
    """One call of `ask`. All that it knows of earlier calls comes from the task queue."""

    def __init__(self, agent: ServedAgent, context: McpContext) -> None:
        assert context.request is not None
        self._agent = agent
        self._queue = agent.queue
        self._context = context
        self._request = context.request
        self._caller: Caller = context.request.auth
        self._conversation = ""

    async def respond(
        self, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            # A transaction may commit though its caller has gone, so its run must be known.
            with anyio.CancelScope(shield=True):
                delivery = await self._deliver(params)
        except (CallerRefusedError, DatabaseError) as problem:
            return _refusal(problem).changed(conversation=self._conversation).as_tool_result()
        request_memory().release_body()
        run = delivery.run
        if run.row.state.is_active and not delivery.refusal:
            run = await self._wait(run, is_own_work=delivery.sent)
        elicits = self._can_elicit(run)
        result = result_of(run, self._agent, self._caller, elicits=elicits)
        if delivery.refusal:
            return result.changed(error=delivery.refusal).as_tool_result()
        if elicits and (request := elicitation.approval_to_show(run, params)):
            return elicitation.elicit(run, request, self._agent.definition.card.name)
        return result.changed(notice=delivery.notice).as_tool_result()

    async def _deliver(self, params: types.CallToolRequestParams) -> Delivery:
        large_text = take_message(self._request)
        if params.request_state or params.input_responses:
            # The client repeats the call's arguments, and their message was sent the first time.
            waiting = await self._own_run(params.request_state or "")
            return await self._decide(waiting, params.input_responses or {})
        try:
            arguments = AskArguments.model_validate(params.arguments or {})
        except ValidationError:
            raise CallerRefusedError(_BAD_ARGUMENTS) from None
        text = large_text or arguments.message or ""
        conversation = (arguments.conversation or "").strip()
        run = await self._latest_run(conversation) if conversation else None
        if not text.strip():
            if run is None:
                raise CallerRefusedError("The message is empty.")
            return Delivery(run)
        if run is None or run.row.state.is_finished:
            return await self._start(text, conversation)
        if isinstance(question := run.waits_for, QuestionAsked):
            return await self._answer_question(run, question, text)
        return Delivery(run, refusal=_NOT_SENT)

    async def _start(self, text: str, conversation: str) -> Delivery:
        meta = self._context.meta or {}
        traceparent = str(meta.get("traceparent") or self._request.headers.get("traceparent", ""))
        incoming = IncomingMessage(
            MessageReceived(id=new_id(), text=text),
            context_id=conversation,
            traceparent=traceparent if _is_id(traceparent) else "",
        )
        return Delivery(await self._queue.send(self._caller, incoming), sent=True)

    async def _answer_question(
        self, run: RunRecord, question: QuestionAsked, text: str
    ) -> Delivery:
        answer = MessageReceived(id=new_id(), text=text, answers=question.id)
        run, sent = await self._answer(run, answer, None)
        late = "Your message was not sent, because the question was answered elsewhere."
        return Delivery(run, sent, refusal="" if sent else late)

    async def _decide(self, run: RunRecord, responses: types.InputResponses) -> Delivery:
        if (decision := elicitation.decision_in(run, responses)) is None:
            return Delivery(run)
        message = MessageReceived(id=decision.id, text="yes" if decision.approved else "no")
        run, sent = await self._answer(run, message, decision)
        for earlier in run.all(ApprovalAnswered):
            if earlier.id == decision.id and earlier.approved != decision.approved:
                verb = "approved" if earlier.approved else "refused"
                notice = f"The user's choice came too late: {earlier.by} had {verb} the call."
                return Delivery(run, notice=notice)
        return Delivery(run, sent)

    async def _answer(
        self, run: RunRecord, message: MessageReceived, decision: ApprovalAnswered | None
    ) -> tuple[RunRecord, bool]:
        """The run afterwards, and whether it took the answer. Another may have come first."""
        incoming = IncomingMessage(message, run_id=run.row.id, decision=decision)
        try:
            run = await self._queue.send(self._caller, incoming)
        except CallerRefusedError as refusal:
            if refusal.cause:
                raise
            run = await self._own_run(run.row.id)
        return run, any(each.id == message.id for each in run.all(MessageReceived))

    async def _latest_run(self, conversation: str) -> RunRecord:
        if not _is_id(conversation):
            raise RunNotFoundError
        wanted = RunFilter(owner=self._caller.id, context_id=conversation)
        latest, _ = await self._queue.database.transact(
            runs.list_page, self._agent.definition.name, wanted, None, 1
        )
        return await self._own_run(latest[0].id if latest else "")

    async def _own_run(self, run_id: str) -> RunRecord:
        """The queue also shows the runs of others, to admins and approvers. This tool does not."""
        run = await self._queue.outline(self._caller, run_id) if _is_id(run_id) else None
        if run is None or not owns(self._caller, run.row):
            raise RunNotFoundError
        self._conversation = run.row.context_id
        return run

    async def _wait(self, run: RunRecord, *, is_own_work: bool) -> RunRecord:
        names = self._queue.rules.visibility(self._caller, run.row).steps != "none"
        seconds = None if "progress_token" in (self._context.meta or {}) else SILENT_SECONDS
        session = self._context.session
        try:
            return await follow_with_progress(
                self._queue, run, session, names=names, seconds=seconds
            )
        except anyio.get_cancelled_exc_class():
            with anyio.CancelScope(shield=True), suppress(CallerRefusedError, DatabaseError):
                if is_own_work and await self._client_cancelled():
                    await self._queue.cancel(self._caller, run.row.id)
            raise

    async def _client_cancelled(self) -> bool:
        """Closing the stream is how a client cancels since 2026-07-28. Before, it means nothing."""
        is_modern = self._context.protocol_version in MODERN_PROTOCOL_VERSIONS
        return is_modern and await self._request.is_disconnected()

    def _can_elicit(self, run: RunRecord) -> bool:
        shows_forms = elicitation.shows_forms(self._context.session.client_capabilities)
        return shows_forms and self._queue.rules.may_approve(self._caller, run.row)


def _is_id(text: str) -> bool:
    return 0 < len(text) <= MAX_ID_LENGTH and text.isprintable()


def _refusal(problem: CallerRefusedError | DatabaseError) -> AskResult:
    if isinstance(problem, DatabaseError):
        log.warning("database unavailable", extra={"error": problem})
        return AskResult(status="refused", error=problem.for_callers)
    error = _UNKNOWN if isinstance(problem, RunNotFoundError) else str(problem)
    return AskResult(status="refused", error=error, cause=problem.cause)
