"""Find the run that replies to a chat: one that waits, that of an earlier try, or a new one."""

from contextlib import suppress
from typing import NamedTuple

from agentfolder.server.runs.errors import CallerRefusedError, RunNotFoundError
from agentfolder.server.runs.events import (
    ApprovalAnswered,
    ApprovalRequested,
    InputRequest,
    MessageReceived,
    QuestionAsked,
)
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.requests import IncomingMessage, decision_in_text
from agentfolder.server.runs.rules import owns
from agentfolder.server.web.openai.chat import Chat, short_digest
from agentfolder.server.web.openai.files import read_files
from agentfolder.server.web.openai.front_ends import typed_text
from agentfolder.server.web.openai.history import history_of
from agentfolder.server.web.openai.retries import RequestTries
from agentfolder.server.web.openai.waiting import reference_in

_UNSEEN = "The agent was not given your message."


class ReplySource(NamedTuple):
    """The part of a run that a reply shows."""

    run: RunRecord
    start: int = 0
    """The position of the first event to show."""
    notice: str = ""
    """Our own words, which come first."""


class ChatDispatcher:
    """Takes one request to the task queue, and raises what the queue does."""

    def __init__(self, chat: Chat, tries: RequestTries) -> None:
        self._chat, self._tries = chat, tries
        self._queue, self._caller = tries.queue, tries.caller

    async def dispatch(self) -> ReplySource:
        source = None
        match await self._shown_request():
            case run, ApprovalRequested() as request:
                source = await self._answer_approval(run, request)
            case run, QuestionAsked() as request:
                source = await self._answer_question(run, request)
        return source or ReplySource(await self._start())

    async def _start(self) -> RunRecord:
        if earlier := await self._tries.join_earlier():
            return await self._queue.outline(self._caller, earlier.id)
        chat, context = self._chat, self._tries.new_context()
        incoming = IncomingMessage(
            MessageReceived(id=context, text=chat.last.text, model_only=chat.model_only),
            context_id=context,
            files=read_files(chat.last),
            history=await history_of(self._queue.database, self._tries.owner, chat),
            traceparent=chat.traceparent,
        )
        return await self._queue.send(self._caller, incoming)

    async def _shown_request(self) -> tuple[RunRecord, InputRequest] | None:
        """The question or approval that the last message replies to, with its run."""
        messages = self._chat.messages
        said = next((each for each in reversed(messages) if each.role == "assistant"), None)
        if said is None or self._chat.model_only or not (reference := reference_in(said.text)):
            return None
        with suppress(RunNotFoundError):
            run = await self._queue.outline(self._caller, reference.run_id)
            request = reference.find_in(run) if owns(self._caller, run.row) else None
            # An answer that was refused may stand between the two.
            if request and (said is messages[-2] or run.waits_for == request):
                return run, request
        return None

    async def _answer_approval(
        self, run: RunRecord, request: ApprovalRequested
    ) -> ReplySource | None:
        """An approval is answered once. Any later reply to it gets the outcome."""
        word = typed_text(self._chat.last.text).strip().lower()
        message, position = _answer_to(request, word), run.events.index(request)
        decision = decision_in_text(word, request)
        unseen = "" if decision else f" {_UNSEEN}"
        if run.waits_for != request:
            await self._tries.join(run.row)
        elif decision and self._queue.rules.may_approve(self._caller, run.row):
            run = await self._send(IncomingMessage(message, run.row.id, decision=decision))
        else:
            return ReplySource(run, position, f"The call has not run, and still waits.{unseen}")
        for answer in run.all(ApprovalAnswered):
            if answer.id == request.id:
                verb = "approved" if answer.approved else "refused"
                notice = f"That call was already {verb}, by {answer.by}.{unseen}"
                return ReplySource(run, position + 1, "" if _has(run, message) else notice)
        return None

    async def _answer_question(self, run: RunRecord, request: QuestionAsked) -> ReplySource | None:
        """None if the question has had its answer, and this is no retry of that."""
        message = _answer_to(request, self._chat.last.text, self._tries.idempotency_key)
        if run.waits_for == request:
            files = read_files(self._chat.last)
            run = await self._send(IncomingMessage(message, run.row.id, files=files))
        elif not (_has(run, message) and await self._tries.join(run.row)):
            return None
        return ReplySource(run, run.events.index(request) + 1) if _has(run, message) else None

    async def _send(self, answer: IncomingMessage) -> RunRecord:
        try:
            return await self._queue.send(self._caller, answer)
        except CallerRefusedError:
            run = await self._queue.outline(self._caller, answer.run_id)
            if run.waits_for and run.waits_for.id == answer.message.answers:
                raise
            return run  # Another answer came first.


def _answer_to(request: InputRequest, text: str, key: str = "") -> MessageReceived:
    id = f"{request.id}:{short_digest(text + key)}"
    return MessageReceived(id=id, text=text, answers=request.id)


def _has(run: RunRecord, message: MessageReceived) -> bool:
    return any(each.id == message.id for each in run.all(MessageReceived))
