"""The status of an Agent whose profile is invalid, and the replicas that it may have meanwhile."""

from agentfolder.folder.findings import Finding, error, in_order, warning
from agentfolder.plan.agent import Agent
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.reasons import Reason
from agentfolder.plan.status.agent_status import conditions_and_findings
from agentfolder.plan.status.conditions import ReasonAndMessage, ready_reason
from agentfolder.plan.status.findings import summary
from agentfolder.plan.status.observed import ObservedState
from agentfolder.typedefs import Json

_NOT_CHECKED = ReasonAndMessage(
    Reason.PROFILE_VIOLATION, "the files are not checked while the profile is invalid"
)


def replica_limit(status: Json, deployment: Json) -> int:
    """The replicas from before the profile became invalid. Its limits may allow no more."""
    return int(status.get("rollout", {}).get("replicaLimit", deployment["spec"]["replicas"]))


def status_for_invalid_profile(
    manifest: Json, agent: Agent, observed: ObservedState, now: str
) -> Json:
    """The earlier status, history included, with new conditions, findings and counts."""
    previous, deployment = manifest.get("status", {}), observed.deployment
    errors = in_order(_fault_finding(agent, fault) for fault in agent.profile_faults)
    findings = [*errors, *observed.caller_warnings]
    if observed.refusal:
        findings.append(observed.refusal.finding)
    if deployment:
        findings.append(_pods_warning(replica_limit(previous, deployment)))
    counts = deployment.get("status", {}) if deployment else {}
    ready = ReasonAndMessage(Reason.PROFILE_VIOLATION, summary(errors[0]), is_stalled=True)
    available = counts.get("availableReplicas", 0)
    return {
        **previous,
        **conditions_and_findings(manifest, findings, ready, _NOT_CHECKED, available, now),
        "rollout": _rollout_record(previous, deployment),
        "replicas": counts.get("replicas", 0),
        "readyReplicas": counts.get("readyReplicas", 0),
    }


def _fault_finding(agent: Agent, fault: str) -> Finding:
    message = (
        f'profile "{agent.own_spec.profile}" is invalid, and whoever runs the operator must correct'
        f" it: {fault}"
    )
    return error(AgentCode.PROFILE_INVALID, "spec.profile", None, message)


def _pods_warning(limit: int) -> Finding:
    message = (
        "the pods, their NetworkPolicies and their route are left as they are until the profile is"
        f" corrected; they follow only suspend, replicas up to {limit}, and the revocation of"
        " callers"
    )
    return warning(AgentCode.PODS_NOT_UPDATED, "spec", None, message)


def _rollout_record(previous: Json, deployment: Json | None) -> Json:
    record: Json = dict(previous.get("rollout", {}))
    if deployment:
        record["replicaLimit"] = replica_limit(previous, deployment)
    if ready_reason(previous) == Reason.READY:
        # So that a corrected profile, too, reaches only a few Agents at a time.
        record["fleet"] = record.get("fleet", {}) | {"waiting": True}
    return record
