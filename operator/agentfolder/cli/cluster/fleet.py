"""A summary of each Agent's status, and their order from worst to best."""

from collections.abc import Iterable
from enum import IntEnum, auto
from typing import NamedTuple

from agentfolder.cli.revisions.history import AgentHistory
from agentfolder.folder.findings import Finding, Severity
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.reasons import Reason
from agentfolder.plan.status.conditions import ready_condition
from agentfolder.plan.status.findings import summary
from agentfolder.typedefs import Json

NOT_OBSERVED = "NotObserved"
"""In place of a reason, while the status is not about the spec as it is now."""
NOT_OBSERVED_MESSAGE = (
    "the operator has not seen this version yet; "
    "if that lasts, check that it runs and watches this namespace"
)


class Health(IntEnum):
    """How an Agent is doing, worst first."""

    DOWN = auto()
    """It has an error, and no pod serves."""
    FAILING = auto()
    """It has an error, while earlier pods serve."""
    NOT_OBSERVED = auto()
    PROGRESSING = auto()
    NO_POD = auto()
    """It is ready, but its pods do not serve at this moment."""
    WARNED = auto()
    READY = auto()
    SUSPENDED = auto()


class AgentSummary(NamedTuple):
    """What a list shows of one Agent."""

    namespace: str
    name: str
    created: str
    health: Health
    reason: str
    message: str
    since: str | None
    """When it last became ready, or ceased to be."""
    is_stalled: bool
    revision: int | None
    next_revision: int | None
    pinned_revision: int | None
    replicas: int
    ready_replicas: int
    errors: int
    warnings: int
    finding: Finding | None

    @property
    def is_ready(self) -> bool:
        return self.health > Health.PROGRESSING


def summarize(agent: Json) -> AgentSummary:
    metadata, history = agent["metadata"], AgentHistory(agent)
    # The verdict on an earlier spec says nothing of this one. Its pods and revisions still hold.
    current = history.status if history.is_current else {}
    ready = ready_condition(current)
    return AgentSummary(
        namespace=metadata["namespace"],
        name=metadata["name"],
        created=metadata["creationTimestamp"],
        health=_health(current, wants_pods=agent["spec"].get("replicas") != 0),
        reason=ready.get("reason", NOT_OBSERVED),
        message=ready.get("message", NOT_OBSERVED_MESSAGE),
        since=ready.get("lastTransitionTime"),
        is_stalled=is_true(current, "Stalled"),
        revision=history.serving.revision if history.serving else None,
        next_revision=history.candidate.revision if history.candidate else None,
        pinned_revision=history.pin,
        replicas=history.status.get("replicas", 0),
        ready_replicas=history.status.get("readyReplicas", 0),
        errors=current.get("errors", 0),
        warnings=current.get("warnings", 0),
        finding=_first_finding(current),
    )


def worst_first(agents: Iterable[AgentSummary]) -> list[AgentSummary]:
    return sorted(agents, key=lambda a: (a.health, not a.is_stalled, a.namespace, a.name))


def is_true(status: Json, kind: str) -> bool:
    return any(c["type"] == kind and c["status"] == "True" for c in status.get("conditions", []))


def reported_findings(status: Json) -> list[Finding]:
    return [
        Finding(Severity(f["severity"]), f["code"], f["path"], f.get("line"), f["message"])
        for f in status.get("findings", [])
    ]


def _health(status: Json, *, wants_pods: bool) -> Health:
    reason, serves = ready_condition(status).get("reason"), is_true(status, "Available")
    if reason is None:
        return Health.NOT_OBSERVED
    if reason in (Reason.TESTING, Reason.ROLLING_OUT):
        return Health.PROGRESSING
    if not is_true(status, "Ready"):
        return Health.FAILING if serves else Health.DOWN
    if reason == Reason.SUSPENDED:
        return Health.SUSPENDED
    if wants_pods and not serves:
        return Health.NO_POD
    return Health.WARNED if status.get("findings") else Health.READY


def _first_finding(status: Json) -> Finding | None:
    """The error that gives the reason, else another, else a queued rollout, else any warning."""
    message = ready_condition(status).get("message")

    def rank(finding: Finding) -> tuple[bool, ...]:
        is_queued = finding.code == AgentCode.ROLLOUT_QUEUED
        return summary(finding) != message, finding.severity is not Severity.ERROR, not is_queued

    return min(reported_findings(status), key=rank, default=None)
