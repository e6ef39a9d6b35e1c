"""`allowFrom`, `allowTo` and `expose` while the pods cannot be updated. Closing never waits."""

from collections.abc import Collection
from typing import NamedTuple

from agentfolder.folder.findings import errors_in
from agentfolder.plan.checks.limits import has_usable_profile
from agentfolder.plan.objects.metadata import with_metadata
from agentfolder.plan.objects.network_policy import egress_policy, network_policy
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
    workload, changes = plan.workload, AccessChanges([], set())
    policy, is_sure = network_policy(workload), _is_beyond_doubt(plan, "spec.allowFrom")
    if policy and (is_sure or "NetworkPolicy" not in existing or not policy["spec"]["ingress"]):
        changes.apply.append(with_metadata(workload.agent, policy))
    elif is_sure:
        changes.delete.add("NetworkPolicy")

    exposed, is_sure = route(workload), _is_beyond_doubt(plan, "spec.expose")
    if exposed and is_sure and "Service" in existing:
        changes.apply.append(with_metadata(workload.agent, exposed))
        changes.delete.update(_ROUTES - {exposed["kind"]})
    elif not exposed and (is_sure or workload.agent.own_spec.expose is None):
        changes.delete.update(_ROUTES)
    return changes


def egress_changes(plan: Plan) -> AccessChanges:
    """Follow `allowTo`. If it is in doubt, only an empty list or the profile's locked rules count.

    Not even a first policy is safe: policies add up, so it would open a namespace that denies all.
    """
    agent, is_sure = plan.workload.agent, _is_beyond_doubt(plan, "spec.allowTo")
    rules = agent.spec.allow_to
    if rules and not is_sure:
        is_locked = has_usable_profile(agent) and agent.is_locked("allowTo")
        rules = agent.profile.defaults.allow_to if agent.profile and is_locked else None
    if policy := egress_policy(agent.name, rules):
        return AccessChanges([with_metadata(agent, policy)], set())
    return AccessChanges([], {"NetworkPolicy"} if is_sure else set())


def _is_beyond_doubt(plan: Plan, field: str) -> bool:
    has_error = any(each.path.startswith(field) for each in errors_in(plan.findings))
    return has_usable_profile(plan.workload.agent) and not has_error
