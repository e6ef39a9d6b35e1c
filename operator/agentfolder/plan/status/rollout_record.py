"""`status.rollout`: what the next pass needs to know of this one."""

from agentfolder.plan.callers import profile_callers
from agentfolder.plan.revisions import rollout
from agentfolder.plan.revisions.decision import Decision
from agentfolder.plan.status.diagnosis import old_pods_serve
from agentfolder.plan.status.findings import truncated
from agentfolder.plan.status.observed import ObservedState
from agentfolder.typedefs import Json


def rollout_record(decision: Decision, observed: ObservedState, previous: Json) -> Json:
    earlier, history = previous.get("rollout", {}), decision.history
    template = _finished_template(observed, earlier)
    # With no record, as after an upgrade, the pods are taken to have the tokens of today.
    tokens = earlier.get("tokens", observed.tokens if observed.deployment else "")
    record = {
        "revision": decision.wanted,
        "snapshot": history.last_good_snapshot,
        "name": _serving_name(decision) or earlier.get("name"),
        "template": template,
        "tokens": observed.tokens if template and observed.is_up_to_date else tokens,
        "retest": history.retest,
        "profileCallers": [it.as_json() for it in profile_callers(decision.plan.workload.agent)],
    }
    return {key: value for key, value in record.items() if value}


def _serving_name(decision: Decision) -> str:
    plan = decision.serve
    is_last_good = (
        plan and plan.snapshot and plan.snapshot.id == decision.history.last_good_snapshot
    )
    report = plan.workload.report if plan and is_last_good else None
    return truncated(report.name) if report else ""


def _finished_template(observed: ObservedState, earlier: Json) -> str:
    """The hash of the current pod template, from when it is first fully rolled out."""
    if (current := observed.deployment) is None:
        return ""
    # A Deployment that was deleted took its finished rollout with it.
    finished = {earlier.get("template") if observed.before else None}
    if not old_pods_serve(current, observed.replica_sets, observed.pods):
        states = filter(None, (observed.before, current))
        finished |= {rollout.template_hash_of(each) for each in states if rollout.is_complete(each)}
    template = rollout.template_hash_of(current)
    return template if template in finished else ""
