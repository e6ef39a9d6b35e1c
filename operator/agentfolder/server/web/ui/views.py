"""Show a run as the page draws it: a list of entries, of which the caller sees what it may.

A view holds no null, which a stream uses for "unchanged".
"""

import asyncio
import json
import time
from collections.abc import Iterator, Sequence
from typing import Any

from agentfolder.server.caller import Caller
from agentfolder.server.runs.events import (
    ApprovalAnswered,
    ApprovalRequested,
    MessageReceived,
    QuestionAsked,
    TextWritten,
    ToolStarted,
)
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.rules import CallerRules, owns
from agentfolder.server.runs.steps import exact_arguments, steps_of
from agentfolder.server.web.ui.markdown import Node, render_markdown
from agentfolder.typedefs import Json

MAX_RENDERING_SECONDS = 3
"""Of the processor, for all texts of one reply. Any further ones are shown as they were written."""


class RunViewer:
    """Makes one caller's views of runs. It renders each stored text once."""

    def __init__(self, rules: CallerRules, caller: Caller) -> None:
        self._rules = rules
        self._caller = caller
        self._rendered: dict[str, list[Node]] = {}
        self._deadline = 0.0

    async def view(self, run: RunRecord, writing: str = "") -> Json:
        """`writing` is the text that the model has not finished."""
        return (await asyncio.to_thread(self._views, [run], writing))[0]

    async def views(self, runs: Sequence[RunRecord]) -> list[Json]:
        return await asyncio.to_thread(self._views, runs, "")

    def _views(self, runs: Sequence[RunRecord], writing: str) -> list[Json]:
        self._deadline = time.thread_time() + MAX_RENDERING_SECONDS
        return [self._view(run, writing) for run in runs]

    def _view(self, run: RunRecord, writing: str) -> Json:
        row, visible = run.row, self._rules.visibility(self._caller, run.row)
        entries = []
        if visible.content:
            entries = [*self._entries(run), *self._unstored_text(run, writing)]
        elif isinstance(run.waits_for, ApprovalRequested):
            entries = [self._approval(run, run.waits_for)]
        return {
            "id": row.id,
            "revision": row.revision,
            "startedAt": row.created_at,
            "state": row.state,
            "isOwn": owns(self._caller, row),
            "caller": row.caller if visible.caller else "",
            "entries": entries,
            "answer": (run.end.answer or "") if run.end and visible.content else "",
            "failure": run.end.message if run.end and visible.content else "",
        }

    def _entries(self, run: RunRecord) -> Iterator[Json]:
        detail = self._rules.visibility(self._caller, run.row).steps
        steps = {step["id"]: step for step in steps_of(run, detail)}
        approvals = {request.id for request in run.all(ApprovalRequested)}
        questions = {question.step for question in run.all(QuestionAsked)}
        for event in run.events:
            match event:
                case MessageReceived() if event.answers not in approvals:
                    yield _message(event)
                case TextWritten():
                    yield {"kind": "text", "blocks": self._markdown(event.text)}
                case ToolStarted() if event.id in steps and event.step not in questions:
                    yield _step(steps[event.id])
                case QuestionAsked():
                    yield self._question(run, event)
                case ApprovalRequested():
                    yield self._approval(run, event)

    def _unstored_text(self, run: RunRecord, writing: str) -> Iterator[Json]:
        """What is being written, or what the answer adds to the last text, such as a note."""
        stored = ["", *(event.text.strip() for event in run.all(TextWritten))]
        if run.end and run.end.answer:
            text = run.end.answer.strip().removeprefix(stored[-1])
        else:  # A stream that starts during a tool call is given the stored text once more.
            text = "" if writing.strip() in stored else writing
        if text.strip():
            yield {"kind": "text", "blocks": self._render(text)}

    def _question(self, run: RunRecord, asked: QuestionAsked) -> Json:
        return {
            "kind": "question",
            "id": asked.id,
            "blocks": self._markdown(asked.preamble if asked.choices else asked.text),
            "choices": list(asked.choices),
            "isOpen": run.waits_for is asked and owns(self._caller, run.row),
        }

    def _approval(self, run: RunRecord, request: ApprovalRequested) -> Json:
        entry: Json = {
            "kind": "approval",
            "id": request.id,
            "tool": request.tool,
            "arguments": _lines(exact_arguments(request.arguments)),
            "notice": request.notice,
            "isOpen": run.waits_for is request,
            "mayAnswer": self._rules.may_approve(self._caller, run.row),
            "approvers": self._rules.approver_names,
        }
        is_detailed = self._rules.visibility(self._caller, run.row).steps == "full"
        for answer in run.all(ApprovalAnswered):
            if answer.id == request.id:
                by = answer.by if is_detailed else ""
                entry["answer"] = {"approved": answer.approved, "reason": answer.reason, "by": by}
        return entry

    def _markdown(self, text: str) -> list[Node]:
        if text not in self._rendered:
            self._rendered[text] = self._render(text)
        return self._rendered[text]

    def _render(self, text: str) -> list[Node]:
        return render_markdown(text, self._deadline - time.thread_time())


def _message(message: MessageReceived) -> Json:
    files = [file.model_dump() for file in message.files]
    return {"kind": "message", "id": message.id, "text": message.text, "files": files}


def _step(step: Json) -> Json:
    arguments = {"arguments": _lines(step["arguments"])} if "arguments" in step else {}
    return {"kind": "step", **step, **arguments}


def _lines(arguments: Any) -> list[str]:
    """Arguments as lines, so that the page can tell their layout from a break within a value."""
    if isinstance(arguments, str):
        return [arguments]
    return json.dumps(arguments, indent=2, ensure_ascii=False).split("\n")
