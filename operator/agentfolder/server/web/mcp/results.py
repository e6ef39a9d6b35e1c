"""The results of `ask`, written for the calling model."""

import shlex
from typing import Literal, Self

from mcp import types
from pydantic import BaseModel

from agentfolder.server.caller import Caller
from agentfolder.server.runs.events import ApprovalRequested, QuestionAsked
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.store.records import RunState
from agentfolder.server.web.adapter import ServedAgent
from agentfolder.server.web.mcp.elicitation import approval_question

_READ_AGAIN = "call ask with this conversation and an empty message. Do not repeat the request."


class AskResult(BaseModel, frozen=True):
    """What became of a call of ask. Fields without a value are left out."""

    status: Literal["completed", "question", "approval", "working", "failed", "refused"]
    error: str = ""
    cause: str = ""
    notice: str = ""
    answer: str = ""
    question: str = ""
    approval: str = ""
    next: str = ""
    conversation: str = ""
    run: str = ""

    def changed(self, **fields: str) -> Self:
        return self.model_copy(update=fields)

    def as_tool_result(self) -> types.CallToolResult:
        """Clients show their model the text or the structured content, so each says it all."""
        paragraphs = [
            f"{self.error} ({self.cause})" if self.cause not in self.error else self.error,
            self.notice,
            self.answer,
            self.question and f"The agent asks: {self.question}",
            self.approval and f"The agent waits for a person's approval. {self.approval}",
            self.next,
            self.conversation and f"conversation: {self.conversation}",
        ]
        return types.CallToolResult(
            content=[types.TextContent(text="\n\n".join(filter(None, paragraphs)))],
            structured_content=self.model_dump(exclude_defaults=True),
            is_error=bool(self.error),
        )


def result_of(run: RunRecord, agent: ServedAgent, caller: Caller, *, elicits: bool) -> AskResult:
    """The run as it stands."""
    match run.waits_for or run.end:
        case None:
            advice = f"The agent is still working. To wait for its answer, {_READ_AGAIN}"
            result = AskResult(status="working", next=advice)
        case QuestionAsked(text=question):
            advice = "To answer, call ask with this conversation and the answer as the message."
            result = AskResult(status="question", question=question, next=advice)
        case ApprovalRequested() as request:
            advice = _how_to_approve(run, agent, caller)
            advice += " While it waits, that call also shows the user a form." if elicits else ""
            result = AskResult(status="approval", approval=approval_question(request), next=advice)
        case end if end.state is RunState.COMPLETED:
            result = AskResult(status="completed", answer=end.answer or "")
        case end:
            error = end.message or f"The run ended as {end.state}."
            result = AskResult(status="failed", error=error, cause=end.error or end.state.value)
    return result.changed(conversation=run.row.context_id, run=run.row.id)


def _how_to_approve(run: RunRecord, agent: ServedAgent, caller: Caller) -> str:
    rules = agent.queue.rules
    approvers = f"{rules.approver_names} (tools.approvers)"
    who = "they" if rules.may_approve(caller, run.row) else approvers
    command = shlex.join(["agentfolder", "approve", agent.url, run.row.id, "--token", "TOKEN"])
    page = f"on the page {agent.url.rstrip('/')}/ui/ or " if agent.settings.ui else ""
    return (
        "No message can approve or refuse it, and you must not do so yourself. Tell the user that "
        f"{who} can answer {page}with `{command}`, adding `--refuse REASON` to refuse. "
        f"To get the outcome afterwards, {_READ_AGAIN}"
    )
