"""What callers ask of runs, each as one transaction: send a message, read, list and cancel."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection

from agentfolder.folder.definition import NOTHING
from agentfolder.server.attachments import AttachedFile, AttachedMessage
from agentfolder.server.caller import Caller
from agentfolder.server.conversation import FileContent, Message, as_stored
from agentfolder.server.memory.weights import SMALL_BYTES, weight_of
from agentfolder.server.runs.errors import (
    AttachmentRefusedError,
    CallerRefusedError,
    MessageTooLargeError,
    OverLimitError,
    RunEndedError,
    RunNotFoundError,
    WrongConversationError,
)
from agentfolder.server.runs.events import (
    ApprovalAnswered,
    ApprovalRequested,
    Ended,
    InputRequest,
    MessageReceived,
    RunEvent,
    ToolFinished,
    ToolStarted,
    new_id,
)
from agentfolder.server.runs.reader import EventSelection, RunReader
from agentfolder.server.runs.record import RunRecord, write_events
from agentfolder.server.runs.rules import CallerRules, check_budget, owns
from agentfolder.server.store import conversations, files, runs
from agentfolder.server.store.conversations import ConversationChange
from agentfolder.server.store.records import Owner, RunRow, RunState
from agentfolder.server.store.runs import NewRun, PageCursor, RunFilter

MESSAGES_IN_A_RUN = 8
"""A run's messages may together weigh this many of the largest. Its worker holds them all."""
_DECISIONS = {"yes": True, "no": False}


class IncomingMessage(NamedTuple):
    """A caller's message, as an adapter read it."""

    message: MessageReceived
    run_id: str = ""
    """The run that it answers. Empty starts a run."""
    context_id: str = ""
    decision: ApprovalAnswered | None = None
    """The answer to an approval, if the message holds one as data."""
    history: Sequence[Message | AttachedMessage] = ()
    """What starts a new conversation, for callers that keep it themselves.

    A user message with files is an AttachedMessage. A note takes the place of refused ones.
    """
    traceparent: str = ""
    files: Sequence[AttachedFile] = ()
    """The task queue checks them, and lists them in `message.files`."""

    @property
    def digest(self) -> str:
        """The same when the message is sent again. Some clients give every message one id.

        So an adapter must make the same text of the same message, in any process.
        """
        fields = [self.message.id, self.message.text, self.run_id, self.context_id]
        for file in self.files:
            fields += [file.name, hashlib.sha256(file.data).hexdigest()]
        return hashlib.sha256(json.dumps(fields).encode()).hexdigest()[:32]


class CheckedMessage(NamedTuple):
    """A caller's message as it is stored: its secrets are masked and its files checked."""

    incoming: IncomingMessage
    history: Sequence[Message] = ()
    contents: Mapping[str, FileContent] = NOTHING
    """Of its own files and those of its history, by id."""


class ListedRuns(NamedTuple):
    """One page of a list."""

    runs: list[RunRecord]
    has_more: bool
    total: int
    """Of all pages."""


class RunRequests(NamedTuple):
    """The transactions of one caller of one agent. They raise CallerRefusedError."""

    agent: str
    rules: CallerRules
    caller: Caller
    max_text_bytes: int = 1 << 20

    def send(self, reader: RunReader, checked: CheckedMessage) -> RunRecord:
        """Start a run, or answer one. A message that came before only gives its run's outline."""
        connection, incoming = reader.connection, checked.incoming
        run_id = incoming.run_id or new_id()
        sender = Owner(self.agent, self.caller.id)
        if earlier := runs.earlier_receipt(connection, sender, incoming.digest, run_id):
            return self.outline(reader, earlier)
        if incoming.run_id:
            return self._answer(reader, incoming, checked.contents).outline()
        context = incoming.context_id or new_id()
        run = NewRun(run_id, sender, self.caller.name, context, traceparent=incoming.traceparent)
        record = start_run(connection, run, self._admit(connection, sender), incoming.message)
        history = ConversationChange(0, dict(enumerate(map(as_stored, checked.history))))
        conversations.write(connection, sender, context, history)
        files.write(connection, record.row, checked.contents)
        return record.outline()

    def file(self, reader: RunReader, run_id: str, file_id: str) -> AttachedFile:
        run = self.outline(reader, run_id)
        named = {file.id: file for message in run.all(MessageReceived) for file in message.files}
        may_see = file_id in named and self.rules.visibility(self.caller, run.row).content
        reader.require(named[file_id].size if may_see else 0)
        if not (may_see and (found := files.read(reader.connection, run.row.owner, [file_id]))):
            raise RunNotFoundError("There is no such file.")
        return AttachedFile(named[file_id].name, named[file_id].media_type, found[file_id].data)

    def get(self, reader: RunReader, run_id: str, selection: EventSelection) -> RunRecord:
        row = self._find(reader.connection, run_id)
        return self._if_visible(reader.record(row, self._visible_part(selection, row)))

    def outline(self, reader: RunReader, run_id: str, *, lock: bool = False) -> RunRecord:
        return self._if_visible(reader.outline(self._find(reader.connection, run_id, lock=lock)))

    def list_page(
        self,
        reader: RunReader,
        wanted: RunFilter,
        after: PageCursor | None,
        size: int,
        selection: EventSelection,
    ) -> ListedRuns:
        """The latest runs that the caller may see. Large ones make a shorter page."""
        if not self.caller.admin:
            is_approver = self.rules.is_approver(self.caller)
            wanted = wanted._replace(owner=self.caller.id, or_approvals=is_approver)
        rows, total = runs.list_page(reader.connection, self.agent, wanted, after, size + 1)
        page = reader.page(rows[:size], partial(self._visible_part, selection))
        return ListedRuns(page, len(page) < len(rows), total)

    def cancel(self, reader: RunReader, run_id: str) -> RunRecord:
        run = self.outline(reader, run_id, lock=True)
        if not (owns(self.caller, run.row) or self.caller.admin):
            raise CallerRefusedError("Only its own caller or an admin may cancel a task.")
        if run.row.state.is_finished:
            raise RunEndedError(f"The task is already {run.row.state}.")
        return cancel_run(reader.connection, run, Ended(state=RunState.CANCELED))

    def _find(self, connection: Connection, run_id: str, *, lock: bool = False) -> RunRow:
        row = runs.find(connection, self.agent, run_id, lock=lock)
        if row is None or not (owns(self.caller, row) or self.rules.is_approver(self.caller)):
            raise RunNotFoundError
        return row

    def _if_visible(self, run: RunRecord) -> RunRecord:
        if not (self.rules.visibility(self.caller, run.row).content or run.all(ApprovalRequested)):
            raise RunNotFoundError
        return run

    def _visible_part(self, selection: EventSelection, row: RunRow) -> EventSelection:
        visible = self.rules.visibility(self.caller, row)
        if not visible.content:
            return EventSelection(history=0, artifacts=False)
        if visible.steps == "none":
            return selection._replace(without=[*selection.without, ToolStarted, ToolFinished])
        return selection

    def _admit(self, connection: Connection, owner: Owner) -> int:
        """The place in the queue for more of the owner's work, if its limits allow any."""
        check_budget(connection, self.rules.budget, owner)
        place, limit = runs.queue_place(connection, owner), self.rules.max_queued_runs
        if place.ahead >= limit:
            message = f"The caller has {limit:,} runs queued, which is MAX_QUEUED_RUNS. Try later."
            raise OverLimitError(message, "MAX_QUEUED_RUNS")
        return place.order

    def _answer(
        self, reader: RunReader, incoming: IncomingMessage, contents: Mapping[str, FileContent]
    ) -> RunRecord:
        connection, run = reader.connection, self.outline(reader, incoming.run_id, lock=True)
        if incoming.context_id not in ("", run.row.context_id):
            raise WrongConversationError(
                "The task belongs to another context. Leave contextId out."
            )
        if (request := run.waits_for) is None:
            advice = "To go on with the conversation, send its contextId without a taskId."
            for earlier in run.all(ApprovalAnswered):
                if incoming.decision and incoming.decision.id == earlier.id:
                    advice = f"That call was already answered, by {earlier.by}."
            raise CallerRefusedError(
                f"The task is {run.row.state} and waits for no answer. {advice}"
            )
        if not (answer := self._answer_events(run, request, incoming)):
            return run
        self._check_room(reader, run.row, incoming.message)
        order = self._admit(connection, run.row.owner)
        row = runs.requeue(connection, run.row, order, len(run.events) + len(answer))
        write_events(connection, row, answer)
        files.write(connection, row, contents)
        return RunRecord(row, (*run.events, *answer))

    def _check_room(self, reader: RunReader, row: RunRow, answer: MessageReceived) -> None:
        """A small answer always has room, so that no run is left without a way to go on."""
        weight, limit = (
            weight_of(as_stored(answer).encode()),
            MESSAGES_IN_A_RUN * self.max_text_bytes,
        )
        if weight > SMALL_BYTES and weight + reader.weight_of_messages(row) > limit:
            cause = "A2A_MAX_REQUEST_BYTES"
            raise MessageTooLargeError(
                f"The task's messages would have over {limit:,} bytes together, which is "
                f"{MESSAGES_IN_A_RUN} times {cause}. Send a shorter answer, or attach a file.",
                cause,
            )

    def _answer_events(
        self, run: RunRecord, request: InputRequest, incoming: IncomingMessage
    ) -> list[RunEvent]:
        """The events that answer the request. Empty if the message is no answer to it."""
        if incoming.message.answers not in ("", request.id):
            return []  # A `yes` to an earlier question must not approve what waits now.
        message = incoming.message.model_copy(update={"answers": request.id})
        if not isinstance(request, ApprovalRequested):
            if incoming.decision:
                return []
            if not owns(self.caller, run.row):
                raise CallerRefusedError("Only its own caller may answer a task's question.")
            return [message]
        if not self.rules.may_approve(self.caller, run.row):
            cause, names = "tools.approvers", self.rules.approver_names
            raise CallerRefusedError(f"Only {names} may answer this ({cause}).", cause)
        if message.files:
            raise AttachmentRefusedError(
                "The task waits for an approval, whose answer carries no files. Answer it first."
            )
        decision = incoming.decision or decision_in_text(message.text, request)
        if decision is None or decision.id != request.id:
            return []
        return [message, decision.model_copy(update={"by": self.caller.name})]


def start_run(
    connection: Connection, run: NewRun, order: int, prompt: MessageReceived
) -> RunRecord:
    row = runs.insert(connection, run, order, event_count=1)
    write_events(connection, row, [prompt])
    return RunRecord(row, (prompt,))


def cancel_run(connection: Connection, run: RunRecord, end: Ended) -> RunRecord:
    """Cancel a run that is locked and has not ended."""
    row = runs.cancel(connection, run.row, len(run.events) + 1)
    write_events(connection, row, [end])
    return RunRecord(row, (*run.events, end))


def decision_in_text(text: str, request: ApprovalRequested) -> ApprovalAnswered | None:
    """The decision of a plain yes or no. Any other text holds none."""
    approved = _DECISIONS.get(text.strip().lower())
    return None if approved is None else ApprovalAnswered(id=request.id, approved=approved)
