"""The objects that an Agent is to have, each after those that it relies on."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from agentfolder.plan.objects.claim import claim
from agentfolder.plan.objects.deployment import deployment
from agentfolder.plan.objects.disruption_budget import disruption_budget
from agentfolder.plan.objects.metadata import with_metadata
from agentfolder.plan.objects.network_policy import egress_policy, network_policy
from agentfolder.plan.objects.pod import pod_template
from agentfolder.plan.objects.route import route
from agentfolder.plan.objects.secret import secret
from agentfolder.plan.objects.service import service
from agentfolder.plan.planning import Plan
from agentfolder.plan.revisions.backup import next_backup
from agentfolder.plan.revisions.decision import Decision
from agentfolder.plan.revisions.ready_markers import ReadyMarkers
from agentfolder.plan.revisions.recovery import deployment_record
from agentfolder.typedefs import Json


class SecretState(NamedTuple):
    """What the operator's Secret holds."""

    generated: Mapping[str, bytes]
    """Its data; none for a preview."""
    markers: ReadyMarkers = ReadyMarkers()
    backup: str = ""


def render(plan: Plan, generated: Mapping[str, bytes]) -> list[Json]:
    """The objects of an Agent that has no history and waits for no test."""
    decision = Decision(plan, serve=plan if plan.snapshot else None)
    return render_decision(decision, SecretState(generated))


def render_decision(decision: Decision, state: SecretState) -> list[Json]:
    plan, history = decision.serve, decision.history
    template = _template(plan, state) if plan else None
    backup = next_backup(history, state.backup, decision.chosen or history.deployed)
    workload = decision.pod_plan.workload
    bodies: list[Json | None] = []
    if plan or _needs_secret(decision, state, backup):
        markers = state.markers.to_store(template)
        bodies.append(secret(workload.secret_name, state.generated, markers, backup))
    if plan or decision.gate.new_job:  # Before any pod. Otherwise `allowTo` may be in doubt.
        bodies.append(egress_policy(workload.agent.name, workload.agent.spec.allow_to))
    if plan and template:
        bodies += _serving_objects(plan, template, decision)
    # Last, so that a quota which refuses them holds up nothing that serves.
    bodies += [*_unserved_snapshot(decision), *job_and_policy(decision)]
    return [with_metadata(workload.agent, body) for body in bodies if body]


def _needs_secret(decision: Decision, state: SecretState, backup: str) -> bool:
    """Whether it is applied without a Deployment to go with it.

    Pods that are left as they are can still finish their rollout, and so need a new marker.
    """
    has_news = backup != state.backup or not state.markers.ready <= state.markers.stored
    return has_news or bool(decision.wanted) or decision.plan.awaits_token


def _template(plan: Plan, state: SecretState) -> Json:
    assert plan.snapshot, "only a plan without errors is served"
    fingerprint = plan.environment.fingerprint(state.generated)
    return pod_template(plan.workload, plan.snapshot, plan.environment, fingerprint)


def _serving_objects(plan: Plan, template: Json, decision: Decision) -> list[Json | None]:
    workload, record = plan.workload, deployment_record(decision.history, decision.chosen)
    return [
        *(plan.snapshot.configmaps if plan.snapshot else ()),
        claim(workload),
        network_policy(workload),
        service(workload),
        None if decision.is_queued else deployment(workload, template, record),
        disruption_budget(workload),
        route(workload),
    ]


def _unserved_snapshot(decision: Decision) -> tuple[Json, ...]:
    wanted, served = decision.plan.snapshot, decision.serve and decision.serve.snapshot
    return wanted.configmaps if wanted and not (served and served.id == wanted.id) else ()


def job_and_policy(decision: Decision) -> list[Json | None]:
    """The Job to start, if there is one, after the NetworkPolicy of all test pods."""
    workload = replace(decision.plan.workload, is_test=True)
    return [network_policy(workload) if decision.jobs else None, decision.gate.new_job]
