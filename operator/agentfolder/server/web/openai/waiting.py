"""A question or an approval as the assistant's text, with a reference that leads back to it.

The reference is visible text, which is all that every client sends back.
"""

import re
from typing import NamedTuple

from agentfolder.server.caller import Caller
from agentfolder.server.runs.events import ApprovalRequested, InputRequest
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.rules import CallerRules

_REQUEST_DIGITS = 8
_REFERENCE = re.compile(r"\(?run\s+([0-9a-f-]{36}),\s+request\s+([0-9a-f]{8})\)?")


class RequestReference(NamedTuple):
    run_id: str
    request: str
    """The start of the request's id."""

    def find_in(self, run: RunRecord) -> InputRequest | None:
        requests = (event for event in run.events if isinstance(event, InputRequest))
        return next((each for each in requests if each.id.startswith(self.request)), None)


def reference_in(text: str) -> RequestReference | None:
    """The last one, since the model's own words come before ours."""
    found = _REFERENCE.findall(text)
    return RequestReference(*found[-1]) if found else None


def without_references(text: str) -> str:
    """The text for the model. If it knew a reference, it could put it under other words."""
    return _REFERENCE.sub("", text).strip()


def request_text(run: RunRecord, request: InputRequest, rules: CallerRules, caller: Caller) -> str:
    text = request.text
    if isinstance(request, ApprovalRequested):
        may_approve = rules.may_approve(caller, run.row)
        advice = "Answer yes or no." if may_approve else _who_approves(rules)
        text = f"{_call_text(request)}\n\n{advice}"
    return f"{text}\n\n(run {run.row.id}, request {request.id[:_REQUEST_DIGITS]})"


def _call_text(request: ApprovalRequested) -> str:
    """The arguments are one line of a code block, so that Markdown hides none of them."""
    question = f"{request.notice} May the agent call `{request.tool}` with these arguments?"
    return f"{question.lstrip()}\n\n```json\n{request.shown_arguments}\n```"


def _who_approves(rules: CallerRules) -> str:
    return (
        f"Only {rules.approver_names} may answer this (tools.approvers). "
        "Once they have, send any message here to get the outcome."
    )
