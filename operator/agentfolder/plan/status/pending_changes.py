"""Warnings about changes of access that old pods do not follow, while a rollout is held up."""

from collections.abc import Iterable, Iterator

from agentfolder.folder.findings import Finding, warning
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.server_values import server_values, values_in
from agentfolder.plan.workload import Program, Workload
from agentfolder.typedefs import Json

_SECTIONS = {"a2a": "spec.a2a.steps", "tools": "spec.tools", "budget": "spec.budget"}


def old_tokens_warning(workload: Workload) -> Finding:
    message = (
        "A2A_BEARER_TOKENS has changed, but the rollout is held up, so pods that started before"
        " that still accept the old tokens; fix the errors, or set spec.suspend"
    )
    if workload.program is Program.BUILTIN:
        message += ". Named callers (spec.a2a.callers) are revoked without a rollout"
    path = "spec.a2a.tokensSecretRef" if workload.agent.spec.a2a.tokens_secret_ref else "spec.a2a"
    return warning(AgentCode.OLD_TOKENS_ACCEPTED, path, None, message)


def old_rules_warnings(workload: Workload, replica_sets: Iterable[Json]) -> Iterator[Finding]:
    wanted = server_values(workload)
    serving = [
        values_in(each["spec"]["template"])
        for each in replica_sets
        if each.get("status", {}).get("readyReplicas")
    ]
    # Which entries of mcp.servers reach a pod depends on its folder.
    knows_servers = workload.report is not None and workload.report.valid
    for section, path in (
        _SECTIONS | ({"mcp": "spec.mcp.servers"} if knows_servers else {})
    ).items():
        if any(values.get(section) != wanted.get(section) for values in serving):
            message = (
                "it has changed, but the rollout is held up, so the pods that serve still follow"
                " what it was; fix the errors, or set spec.suspend"
            )
            yield warning(AgentCode.CHANGE_NOT_IN_EFFECT, path, None, message)
