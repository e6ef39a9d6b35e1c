"""Where a guarded call stands: whether it must ask a person, may run or was refused."""

from typing import NamedTuple

from agentfolder.server.conversation import ToolCall
from agentfolder.server.runs.events import ApprovalAnswered, ApprovalRequested, ToolStarted
from agentfolder.server.runs.run import Run


class Approval(NamedTuple):
    """A request for approval, with a person's answer."""

    request: ApprovalRequested
    answer: ApprovalAnswered
    is_used: bool
    """Its call has started once. Another start needs another approval."""

    @property
    def call(self) -> ToolCall:
        """The call as it was shown."""
        request = self.request
        return ToolCall(
            id=request.id, name=request.tool, arguments=request.arguments, masked=request.masked
        )

    @property
    def refusal(self) -> str | None:
        """What the model is told if the answer was no."""
        if self.answer.approved:
            return None
        reason = f" Their reason: {self.answer.reason}" if self.answer.reason else ""
        if self.request.was_cut_off:
            return f"It was cut off, may have taken effect, and a person refused a repeat.{reason}"
        return f"Not run: a person refused this call.{reason}"


def latest_approval(run: Run, step: str) -> Approval | None:
    """The last answered request of a step."""
    requests = {event.id: event for event in run.all(ApprovalRequested) if event.step == step}
    for answer in reversed(run.all(ApprovalAnswered)):
        if answer.id in requests:
            is_used = any(start.approval == answer.id for start in run.all(ToolStarted))
            return Approval(requests[answer.id], answer, is_used)
    return None
