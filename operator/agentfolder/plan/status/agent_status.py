"""An Agent's whole status, computed anew on every pass."""

from collections.abc import Sequence
from datetime import datetime

from agentfolder.api.status import MAX_FINDINGS
from agentfolder.folder.findings import Finding, count_of, errors_in, in_order, warning
from agentfolder.plan.checks.folder import CheckedFolder
from agentfolder.plan.checks.limits import has_foreign_profile
from agentfolder.plan.checks.requirements import first_run_warnings
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.names import labels_for, selector_of
from agentfolder.plan.planning import Plan
from agentfolder.plan.reasons import (
    READY_REASONS,
    Problem,
    Reason,
    as_warnings,
    by_precedence,
    first_error,
)
from agentfolder.plan.revisions.decision import Decision
from agentfolder.plan.revisions.history import History
from agentfolder.plan.status.conditions import ReasonAndMessage, conditions, ready_reason
from agentfolder.plan.status.diagnosis import diagnose
from agentfolder.plan.status.findings import finding_json, summary, truncated
from agentfolder.plan.status.observed import ObservedState
from agentfolder.plan.status.pending_changes import old_rules_warnings, old_tokens_warning
from agentfolder.plan.status.rollout_record import rollout_record
from agentfolder.plan.status.unready import failed_start_problems, unready_server
from agentfolder.plan.workload import Program, Store
from agentfolder.typedefs import Json

# Beside those that stall, the reasons for which a rollout counts as failed.
_FAILURES = (Reason.CRASH_LOOP, Reason.IMAGE_PULL_FAILED)


def status_for(manifest: Json, decision: Decision, observed: ObservedState, now: str) -> Json:
    plan, previous = decision.plan, manifest.get("status", {})
    record = rollout_record(decision, observed, previous)
    counts = observed.deployment.get("status", {}) if observed.deployment else {}
    available = counts.get("availableReplicas", 0)

    pod_problems = _pod_problems(
        decision, observed, now, is_serving="template" in record and available > 0
    )
    found = [*plan.problems, *filter(None, [observed.refusal]), *decision.gate.problems]
    # The revision under test may be the fix for these pods, so they must not fail a deploy.
    found += as_warnings(pod_problems) if decision.gate.is_waiting else pod_problems
    ready = _readiness(decision, observed, first_error(found), "template" in record, previous)
    findings = [problem.finding for problem in found] + _warnings(decision, observed, previous)
    is_paused = observed.deployment and observed.deployment["spec"].get("paused")
    if available and (is_paused or not observed.is_up_to_date or first_error(pod_problems)):
        findings += _held_up_warnings(decision.pod_plan, observed, record)
    record["fleet"] = dict(observed.fleet)
    if ready.reason in READY_REASONS:
        record["fleet"].pop("place", None)
    serving = decision.history.serving
    is_foreign = has_foreign_profile(plan.workload.agent)
    status = conditions_and_findings(
        manifest, findings, ready, _folder_problem(plan.folder), available, now
    ) | {
        "folder": _folder_status(plan.folder),
        "servingDigest": serving.digest if serving else "",
        "history": _history(decision, observed, first_error(pod_problems), now).as_json(),
        "rollout": record,
        "url": previous.get("url", "") if is_foreign else plan.workload.url,
        "replicas": counts.get("replicas", 0),
        "readyReplicas": counts.get("readyReplicas", 0),
        "selector": selector_of(labels_for(plan.workload.agent.name)),
    }
    return {key: value for key, value in status.items() if value not in ("", {}, [])}


def status_for_unreadable(manifest: Json, findings: Sequence[Finding], now: str) -> Json:
    """The status for a spec that this release cannot read, as when the CRD is newer."""
    previous: Json = manifest.get("status", {})
    ready = ReasonAndMessage(Reason.REQUIREMENTS_NOT_MET, summary(findings[0]), is_stalled=True)
    unread = ReasonAndMessage(Reason.REQUIREMENTS_NOT_MET, "the spec cannot be read")
    available = previous.get("readyReplicas", 0)
    return previous | conditions_and_findings(manifest, findings, ready, unread, available, now)


def conditions_and_findings(
    manifest: Json,
    findings: Sequence[Finding],
    ready: ReasonAndMessage,
    folder: ReasonAndMessage | None,
    available: int,
    now: str,
) -> Json:
    ordered = in_order(findings)
    errors = count_of(errors_in(ordered))
    return {
        "observedGeneration": manifest["metadata"]["generation"],
        "conditions": conditions(manifest, ready, folder, available, now),
        "findings": [finding_json(finding) for finding in ordered[:MAX_FINDINGS]],
        "errors": errors,
        "warnings": count_of(ordered) - errors,
    }


def _history(
    decision: Decision, observed: ObservedState, pod_error: Problem | None, now: str
) -> History:
    if not (pod_error and (pod_error.is_stalled or pod_error.reason in _FAILURES)):
        return decision.history
    deployed = decision.chosen if observed.is_up_to_date else decision.history.deployed
    return decision.history.with_failed_rollout(deployed, now)


def _held_up_warnings(plan: Plan, observed: ObservedState, record: Json) -> list[Finding]:
    found = list(old_rules_warnings(plan.workload, observed.replica_sets))
    if observed.tokens and record.get("tokens", observed.tokens) != observed.tokens:
        found.append(old_tokens_warning(plan.workload))
    return found


def _pod_problems(
    decision: Decision, observed: ObservedState, now: str, *, is_serving: bool
) -> list[Problem]:
    plan = decision.pod_plan
    if observed.deployment is None or plan.workload.agent.spec.suspend:
        return []
    found = diagnose(
        observed.deployment,
        observed.replica_sets,
        observed.pods,
        builtin=plan.workload.program is Program.BUILTIN,
        has_callers=bool(plan.workload.agent.spec.a2a.callers),
    )
    found += failed_start_problems(plan.workload, found)
    if server := unready_server(plan.workload, observed):
        found += server.problems(observed.probe_events, datetime.fromisoformat(now))
    found = by_precedence(found)
    # The revision is rolled out and serves: trouble with one more replica does not undo that.
    return as_warnings(found) if is_serving else found


def _readiness(
    decision: Decision,
    observed: ObservedState,
    blocker: Problem | None,
    rolled_out: bool,
    previous: Json,
) -> ReasonAndMessage:
    """The reason and the message of the Ready condition."""
    if blocker:
        return ReasonAndMessage(blocker.reason, summary(blocker.finding), blocker.is_stalled)
    spec = decision.plan.workload.agent.spec
    if spec.suspend:
        return ReasonAndMessage(Reason.SUSPENDED, "suspended; set spec.suspend to false to run it")
    if decision.gate.is_waiting:
        return ReasonAndMessage(
            Reason.TESTING, f"waiting for the tests of revision {decision.wanted}"
        )
    deployment = observed.deployment
    if deployment and rolled_out:
        # Back from suspension or a crash, wait for a pod. Mere scaling does not flip Ready.
        has_pods = deployment.get("status", {}).get("availableReplicas", 0) > 0
        if has_pods or not deployment["spec"]["replicas"] or ready_reason(previous) == Reason.READY:
            what = f"the pinned revision {spec.pin_revision}" if spec.pin_revision else "the folder"
            return ReasonAndMessage(Reason.READY, f"{what} and the spec are rolled out")
    return ReasonAndMessage(
        Reason.ROLLING_OUT, "waiting for new pods to start and old ones to stop"
    )


def _folder_problem(folder: CheckedFolder) -> ReasonAndMessage | None:
    """Why the files are not known to be valid. None when they are."""
    if folder.report is None:
        return ReasonAndMessage(Reason.CONFIG_MAP_NOT_FOUND, summary(folder.problems[0].finding))
    errors = errors_in(folder.report.findings)
    return ReasonAndMessage(Reason.FOLDER_INVALID, summary(errors[0])) if errors else None


def _folder_status(folder: CheckedFolder) -> Json:
    if (report := folder.report) is None:
        return {}
    fields = {"format": str(report.format or ""), "name": report.name, "digest": report.digest}
    return {key: truncated(value) for key, value in fields.items() if value}


def _warnings(decision: Decision, observed: ObservedState, previous: Json) -> list[Finding]:
    plan = decision.plan
    found = [*_rename_warnings(plan, previous), *observed.caller_warnings, *decision.warnings]
    if decision.history.serving is None:
        found += first_run_warnings(plan.workload, plan.environment)
    if observed.shares_runs:
        message = (
            "another Agent has this folder's name and this database, so each takes the other's"
            " runs; rename one, or give it a database of its own"
        )
        found.append(warning(AgentCode.RUNS_SHARED, "spec.database", None, message))
    return found


def _rename_warnings(plan: Plan, previous: Json) -> list[Finding]:
    """Warn from a rename until the next edit, since the rollout in between may take seconds."""
    folder, earlier = _folder_status(plan.folder), previous.get("rollout", {}).get("name")
    keeps_runs = plan.workload.store is not Store.EMPTY_DIR
    is_in_effect = "name" in folder and not plan.workload.agent.spec.pin_revision
    if not (is_in_effect and keeps_runs) or plan.workload.program is Program.GIBSON:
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
