"""`allowFrom`, `allowTo` and `expose` while the pods cannot be updated. Closing never waits."""

from collections.abc import Collection
from typing import NamedTuple

from agentfolder.api.agent import DefaultableSpec
from agentfolder.folder.findings import errors_in
from agentfolder.plan.checks.limits import has_usable_profile
from agentfolder.plan.objects.metadata import with_metadata
from agentfolder.plan.objects.network_policy import egress_policy, ingress_policy
from agentfolder.plan.objects.route import route
from agentfolder.plan.planning import Plan
from agentfolder.typedefs import Json

_ROUTES = frozenset({"Ingress", "HTTPRoute"})


class AccessChanges(NamedTuple):
    """The NetworkPolicy and route to apply, and the kinds of those to delete."""

    apply: list[Json]
    delete: set[str]


def access_changes(plan: Plan, existing: Collection[str]) -> AccessChanges:
    """Follow both fields. One that is itself in doubt may only close.

    `existing` has the kinds of the objects that bear the Agent's name.
    """
    workload, agent = plan.workload, plan.workload.agent
    peers = _spec_to_follow(plan, "allowFrom", agent.spec.allow_from).allow_from
    changes = _policy_changes(plan, "allowFrom", ingress_policy(agent.name, peers))

    exposed, is_sure = route(workload), _is_beyond_doubt(plan, "expose")
    if exposed and is_sure and "Service" in existing:
        changes.apply.append(with_metadata(agent, exposed))
        changes.delete.update(_ROUTES - {exposed["kind"]})
    elif not exposed and (is_sure or agent.own_spec.expose is None):
        changes.delete.update(_ROUTES)
    return changes


def egress_changes(plan: Plan) -> AccessChanges:
    """Follow `allowTo`."""
    agent = plan.workload.agent
    rules = _spec_to_follow(plan, "allowTo", agent.spec.allow_to).allow_to
    return _policy_changes(plan, "allowTo", egress_policy(agent.name, rules))


def _spec_to_follow(plan: Plan, field: str, asked: Collection[object] | None) -> DefaultableSpec:
    """Of a list that is in doubt, only an empty one or the profile's locked one counts.

    Not even a first policy is safe: policies add up, so it would open a namespace that denies all.
    """
    agent = plan.workload.agent
    if not asked or _is_beyond_doubt(plan, field):
        return agent.spec
    is_locked = has_usable_profile(agent) and agent.is_locked(field)
    return agent.profile.defaults if agent.profile and is_locked else DefaultableSpec()


def _policy_changes(plan: Plan, field: str, policy: Json | None) -> AccessChanges:
    if policy:
        return AccessChanges([with_metadata(plan.workload.agent, policy)], set())
    return AccessChanges([], {"NetworkPolicy"} if _is_beyond_doubt(plan, field) else set())


def _is_beyond_doubt(plan: Plan, field: str) -> bool:
    has_error = any(each.path.startswith(f"spec.{field}") for each in errors_in(plan.findings))
    return has_usable_profile(plan.workload.agent) and not has_error
