"""Put an approval to the person by elicitation, and read what they chose.

Since protocol 2026-07-28 the request is a call's result, and the client repeats the call with the
response, so any replica can take it. Before, the response had to reach the process that asked.
"""

from mcp import types

from agentfolder.server.runs.events import ApprovalAnswered, ApprovalRequested
from agentfolder.server.runs.record import RunRecord

MAX_ROUNDS = 10
"""How many elicitations the SDKs' clients take in one call, before they fail it."""


def shows_forms(capabilities: types.ClientCapabilities | None) -> bool:
    """False in the older protocols, which send no capabilities with a call."""
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)


def approval_to_show(
    run: RunRecord, params: types.CallToolRequestParams
) -> ApprovalRequested | None:
    """The approval that waits, unless this call has shown it, or may have used up its rounds."""
    request = run.waits_for
    if not isinstance(request, ApprovalRequested) or request.id in (params.input_responses or {}):
        return None
    # Every tenth approval ends a call that has already elicited, so no round need be counted.
    ends_call = params.request_state and len(run.all(ApprovalRequested)) % MAX_ROUNDS == 1
    return None if ends_call else request


def approval_question(request: ApprovalRequested) -> str:
    return request.text.removesuffix(" Answer yes or no.")


def elicit(run: RunRecord, request: ApprovalRequested, agent: str) -> types.InputRequiredResult:
    """The state needs no signature: it only names a run, and the queue checks the caller."""
    form = types.ElicitRequestFormParams(
        message=f"{agent} needs your approval. {approval_question(request)}",
        requested_schema={"type": "object", "properties": {}},
    )
    return types.InputRequiredResult(
        input_requests={request.id: types.ElicitRequest(params=form)}, request_state=run.row.id
    )


def decision_in(run: RunRecord, responses: types.InputResponses) -> ApprovalAnswered | None:
    """What the person chose for one of the run's approvals. None if they dismissed the form."""
    for request in reversed(run.all(ApprovalRequested)):
        response = responses.get(request.id)
        if isinstance(response, types.ElicitResult) and response.action != "cancel":
            return ApprovalAnswered(id=request.id, approved=response.action == "accept")
    return None
