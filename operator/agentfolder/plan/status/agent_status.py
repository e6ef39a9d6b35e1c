"""An Agent's whole status, computed anew on every pass."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentfolder.api.status import MAX_FINDINGS
from agentfolder.folder.findings import Finding, Severity, errors_in, in_order, warning
from agentfolder.plan.checks.folder import CheckedFolder
from agentfolder.plan.checks.requirements import first_run_warnings
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.names import annotation, labels_for, selector_of
from agentfolder.plan.planning import Plan
from agentfolder.plan.reasons import Problem, Reason, first_error
from agentfolder.plan.revisions import rollout
from agentfolder.plan.revisions.snapshot import DIGEST
from agentfolder.plan.status.conditions import ReasonAndMessage, conditions, ready_reason
from agentfolder.plan.status.diagnosis import diagnose, old_pods_serve
from agentfolder.plan.status.pending_changes import old_rules_warnings, old_tokens_warning
from agentfolder.plan.workload import Program, Store
from agentfolder.typedefs import Json

_MAX_TEXT = 1000


@dataclass(frozen=True)
class ObservedState:
    """What a pass saw in the cluster, from which the status is computed."""

    before: Json | None = None
    """The Deployment as the pass found it."""
    deployment: Json | None = None
    """And as the pass left it."""
    replica_sets: Sequence[Json] = ()
    pods: Sequence[Json] = ()
    last_good: Json | None = None
    """A ConfigMap of the last good snapshot."""
    refusal: Problem | None = None
    """Why not every object could be applied."""
    shares_runs: bool = False
    """Another Agent keeps its runs in the same database under the same name."""
    is_up_to_date: bool = False
    """The pass applied the Deployment, so it has the template that the spec asks for."""
    caller_warnings: Sequence[Finding] = ()
    """Those from the making of the callers file."""
    tokens: str = ""
    """The fingerprint of A2A_BEARER_TOKENS, as new pods would get them."""


def status_for(manifest: Json, plan: Plan, observed: ObservedState, now: str) -> Json:
    previous = manifest.get("status", {})
    record = _rollout_record(plan, observed, previous)
    counts = observed.deployment.get("status", {}) if observed.deployment else {}
    available = counts.get("availableReplicas", 0)

    found = [*plan.problems, *filter(None, [observed.refusal])]
    pod_problems = _pod_problems(plan, observed, is_serving="template" in record and available > 0)
    found += pod_problems
    ready = _readiness(plan, observed, first_error(found), "template" in record, previous)
    findings = [problem.finding for problem in found] + _warnings(plan, observed, previous)
    is_paused = observed.deployment and observed.deployment["spec"].get("paused")
    if available and (is_paused or not observed.is_up_to_date or first_error(pod_problems)):
        findings += _held_up_warnings(plan, observed, record)
    status = _conditions_and_findings(
        manifest, findings, ready, _folder_problem(plan.folder), available, now
    ) | {
        "folder": _folder_status(plan.folder),
        "servingDigest": annotation(observed.last_good, DIGEST),
        "rollout": record,
        "url": plan.workload.url,
        "replicas": counts.get("replicas", 0),
        "readyReplicas": counts.get("readyReplicas", 0),
        "selector": selector_of(labels_for(plan.workload.agent.name)),
    }
    return {key: value for key, value in status.items() if value not in ("", {}, [])}


def status_for_unreadable(manifest: Json, findings: Sequence[Finding], now: str) -> Json:
    """The status for a spec that this release cannot read, as when the CRD is newer."""
    previous: Json = manifest.get("status", {})
    ready = ReasonAndMessage(Reason.REQUIREMENTS_NOT_MET, _summary(findings[0]))
    unread = ReasonAndMessage(Reason.REQUIREMENTS_NOT_MET, "the spec cannot be read")
    available = previous.get("readyReplicas", 0)
    return previous | _conditions_and_findings(manifest, findings, ready, unread, available, now)


def _conditions_and_findings(
    manifest: Json,
    findings: Sequence[Finding],
    ready: ReasonAndMessage,
    folder: ReasonAndMessage | None,
    available: int,
    now: str,
) -> Json:
    ordered = in_order(findings)
    errors = len(errors_in(ordered))
    return {
        "observedGeneration": manifest["metadata"]["generation"],
        "conditions": conditions(manifest, ready, folder, available, now),
        "findings": [_finding_json(finding) for finding in ordered[:MAX_FINDINGS]],
        "errors": errors,
        "warnings": len(ordered) - errors,
    }


def _rollout_record(plan: Plan, observed: ObservedState, previous: Json) -> Json:
    """`status.rollout`. It has `template` from when the current one is first fully rolled out."""
    earlier = previous.get("rollout", {})
    snapshot = rollout.last_good_of(observed.before, previous)
    is_running = plan.snapshot is not None and plan.snapshot.id == snapshot
    report = plan.workload.report
    record = {"snapshot": snapshot, "name": report.name if report and is_running else ""}
    record["name"] = _truncated(record["name"]) or earlier.get("name", "")
    if current := observed.deployment:
        # A Deployment that was deleted took its finished rollout with it.
        finished = {earlier.get("template") if observed.before else None}
        if not old_pods_serve(current, observed.replica_sets, observed.pods):
            states = filter(None, (observed.before, current))
            finished |= {
                rollout.template_hash_of(each) for each in states if rollout.is_complete(each)
            }
        if rollout.template_hash_of(current) in finished:
            record["template"] = rollout.template_hash_of(current)
    is_rolled_out = "template" in record and observed.is_up_to_date
    # With no record, as after an upgrade, the pods are taken to have the tokens of today.
    first_seen = observed.tokens if observed.deployment else ""
    record["tokens"] = observed.tokens if is_rolled_out else earlier.get("tokens", first_seen)
    return {key: value for key, value in record.items() if value}


def _held_up_warnings(plan: Plan, observed: ObservedState, record: Json) -> list[Finding]:
    found = list(old_rules_warnings(plan.workload, observed.replica_sets))
    if observed.tokens and record.get("tokens", observed.tokens) != observed.tokens:
        found.append(old_tokens_warning(plan.workload))
    return found


def _pod_problems(plan: Plan, observed: ObservedState, *, is_serving: bool) -> list[Problem]:
    if observed.deployment is None or plan.workload.agent.spec.suspend:
        return []
    found = diagnose(
        observed.deployment,
        observed.replica_sets,
        observed.pods,
        builtin=plan.workload.program is Program.BUILTIN,
        has_callers=bool(plan.workload.agent.spec.a2a.callers),
    )
    if not is_serving:
        return found
    # The revision is rolled out and serves: trouble with one more replica does not undo that.
    return [
        Problem(reason, finding._replace(severity=Severity.WARNING)) for reason, finding in found
    ]


def _readiness(
    plan: Plan, observed: ObservedState, blocker: Problem | None, rolled_out: bool, previous: Json
) -> ReasonAndMessage:
    """The reason and the message of the Ready condition."""
    if blocker:
        return ReasonAndMessage(blocker.reason, _summary(blocker.finding))
    if plan.workload.agent.spec.suspend:
        return ReasonAndMessage(Reason.SUSPENDED, "suspended; set spec.suspend to false to run it")
    deployment = observed.deployment
    if deployment and rolled_out:
        # Back from suspension or a crash, wait for a pod. Mere scaling does not flip Ready.
        has_pods = deployment.get("status", {}).get("availableReplicas", 0) > 0
        if has_pods or not deployment["spec"]["replicas"] or ready_reason(previous) == Reason.READY:
            return ReasonAndMessage(Reason.READY, "the folder and the spec are rolled out")
    return ReasonAndMessage(
        Reason.ROLLING_OUT, "waiting for new pods to start and old ones to stop"
    )


def _folder_problem(folder: CheckedFolder) -> ReasonAndMessage | None:
    """Why the files are not known to be valid. None when they are."""
    if folder.report is None:
        return ReasonAndMessage(Reason.CONFIG_MAP_NOT_FOUND, _summary(folder.problems[0].finding))
    errors = errors_in(folder.report.findings)
    return ReasonAndMessage(Reason.FOLDER_INVALID, _summary(errors[0])) if errors else None


def _folder_status(folder: CheckedFolder) -> Json:
    if (report := folder.report) is None:
        return {}
    fields = {"format": str(report.format or ""), "name": report.name, "digest": report.digest}
    return {key: _truncated(value) for key, value in fields.items() if value}


def _warnings(plan: Plan, observed: ObservedState, previous: Json) -> list[Finding]:
    found = [*_rename_warnings(plan, previous), *observed.caller_warnings]
    if not rollout.last_good_of(observed.before, previous):
        found += first_run_warnings(plan.workload, plan.environment)
    if observed.shares_runs:
        message = (
            "another Agent has this folder's name and this database, so each takes the other's"
            " runs; rename one, or give it a database of its own"
        )
        found.append(warning(AgentCode.RUNS_SHARED, "spec.database", None, message))
    if observed.deployment and plan.snapshot is None:
        message = (
            "the running pods are left as they are, and follow only replicas, suspend and callers,"
            " until the errors are fixed"
        )
        found.append(warning(AgentCode.PODS_NOT_UPDATED, "spec", None, message))
    return found


def _rename_warnings(plan: Plan, previous: Json) -> list[Finding]:
    """Warn from a rename until the next edit, since the rollout in between may take seconds."""
    folder, earlier = _folder_status(plan.folder), previous.get("rollout", {}).get("name")
    keeps_runs = plan.workload.store is not Store.EMPTY_DIR
    if not ("name" in folder and keeps_runs) or plan.workload.program is Program.GIBSON:
        return []
    if earlier and earlier != folder["name"]:
        message = (
            f'the name changed from "{earlier}" to "{folder["name"]}", and runs are stored by'
            " name; change it back to reach the earlier ones"
        )
        return [warning(AgentCode.RUNS_STRANDED, "spec.folder", None, message)]
    if previous.get("folder") != folder:
        return []
    return [
        warning(each["code"], each["path"], None, each["message"])
        for each in previous.get("findings", ())
        if each["code"] == AgentCode.RUNS_STRANDED
    ]


def _summary(finding: Finding) -> str:
    return f"{_truncated(finding.place)}: {_truncated(finding.message)}"


def _finding_json(finding: Finding) -> Json:
    return {
        key: _truncated(value) if isinstance(value, str) else value
        for key, value in finding._asdict().items()
        if value is not None
    }


def _truncated(text: str) -> str:
    """Text short enough for 50 findings, and as the API server will give it back."""
    text = str(text).encode(errors="replace").decode()
    return text if len(text) <= _MAX_TEXT else f"{text[: _MAX_TEXT - 3]}..."
