"""The audit line and the metrics of a run that has ended."""

import logging

from agentfolder.server.runs.events import ApprovalAnswered, ApprovalRequested, ToolStarted
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.rules import BUDGET_CAUSES
from agentfolder.server.store.records import RunState
from agentfolder.server.telemetry import Telemetry, start_at_zero

MAX_LISTED = 200
# Any other reason is a provider's own word, and each label is a time series.
_OWN_REASONS = (
    *BUDGET_CAUSES,
    "error_command",
    "error_max_budget_usd",
    "error_max_tool_calls",
    "error_max_turns",
    "error_run_too_large",
    "failed",
    "max_tokens",
)

log = logging.getLogger(__name__)


class Audit:
    """Reports each run once, as it ends. It logs names and numbers, and none of a run's text."""

    def __init__(self, revision: str, telemetry: Telemetry) -> None:
        self._revision = revision
        self._telemetry = telemetry
        start_at_zero(telemetry.runs, (state.value for state in RunState if state.is_finished))
        start_at_zero(telemetry.failures, (*_OWN_REASONS, "other"))

    def report(self, run: RunRecord) -> None:
        row, usage = run.row, run.usage
        error = run.end.error if run.end else ""
        tools = {request.id: request.tool for request in run.all(ApprovalRequested)}
        approvals = [
            {"tool": tools[answer.id], "approved": answer.approved, "by": answer.by}
            for answer in run.all(ApprovalAnswered)
        ]
        fields = {
            "caller": row.caller,
            "task": row.id,
            "revision": self._revision,
            "tools": list(dict.fromkeys(step.tool for step in run.all(ToolStarted)))[:MAX_LISTED],
            "tokens": usage.tokens,
            "cost": usage.cost,
            "outcome": row.state.value,
        }
        optional = {"error": error, "approvals": approvals[:MAX_LISTED]}
        log.info("audit", extra=fields | {name: value for name, value in optional.items() if value})
        self._telemetry.runs.labels(row.state.value).inc()
        if row.state is not RunState.CANCELED:
            self._telemetry.run_seconds.observe((row.updated_at - row.created_at) / 1000)
        if error:
            reason = error if error in _OWN_REASONS else "other"
            self._telemetry.failures.labels(reason).inc()
