"""The events of Deployments, ReplicaSets and pods, most of which need no pass of their own."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from agentfolder.controller import kinds
from agentfolder.controller.kube.cache import Cache, Change
from agentfolder.controller.kube.resources import Key, of_kind
from agentfolder.plan.names import COMPONENT_LABEL, READY_MARKER, annotation, short_hash
from agentfolder.plan.revisions import rollout
from agentfolder.plan.status.diagnosis import REVISION, diagnose, old_pods_serve
from agentfolder.typedefs import Json

WORKLOAD_KINDS = (kinds.DEPLOYMENT, kinds.REPLICA_SET, kinds.POD)
# A pod that becomes ready changes its ReplicaSet and its Deployment within this long.
_BURST_SECONDS = 0.025
_LONGEST_WAIT_SECONDS = 10


class RolloutProgress:
    """Asks for a pass at once when a rollout reaches a milestone, and for other events later.

    Every change is followed by a pass, so a milestone that is left out here costs only time.
    """

    def __init__(
        self, cache: Cache, *, now: Callable[[Key], None], later: Callable[[Key], None]
    ) -> None:
        self._cache, self._now, self._later = cache, now, later
        self._seen: dict[Key, str] = {}
        self._in_pass: set[Key] = set()
        self._comparisons: dict[Key, asyncio.TimerHandle] = {}
        self._deadlines: dict[Key, asyncio.TimerHandle] = {}

    def on_change(self, change: Change) -> None:
        # A pass reads only trimmed objects, but it also compares the Deployment's version.
        if not change.is_same_when_trimmed or change.key.kind is kinds.DEPLOYMENT:
            for agent in change.owners:
                self._on_event(agent)

    def _on_event(self, agent: Key) -> None:
        if agent not in self._deadlines:
            loop = asyncio.get_running_loop()
            self._deadlines[agent] = loop.call_later(_LONGEST_WAIT_SECONDS, self._expire, agent)
        if agent not in self._comparisons:
            self._compare_soon(agent)

    @contextmanager
    def during_pass(self, agent: Key) -> Iterator[None]:
        """A pass deals with all events before it. Those during it are judged when it has ended."""
        for timers in (self._comparisons, self._deadlines):
            if timer := timers.pop(agent, None):
                timer.cancel()
        self._seen.pop(agent, None)
        self._in_pass.add(agent)
        try:
            yield
        finally:
            self._in_pass.remove(agent)

    def record(self, agent: Key, live: Mapping[Key, Json]) -> None:
        """Note the objects that a pass has acted on. Without a Deployment, no event will wait."""
        if milestones := _milestones(agent, live):
            self._seen[agent] = milestones

    def _compare_soon(self, agent: Key) -> None:
        loop = asyncio.get_running_loop()
        self._comparisons[agent] = loop.call_later(_BURST_SECONDS, self._compare, agent)

    def _compare(self, agent: Key) -> None:
        del self._comparisons[agent]
        if agent in self._in_pass:
            self._compare_soon(agent)
            return
        seen = self._seen.get(agent)
        if not seen or seen != _milestones(agent, self._cache.owned_by(agent)):
            self._seen.pop(agent, None)  # Further events then need no comparison.
            self._now(agent)

    def _expire(self, agent: Key) -> None:
        del self._deadlines[agent]
        self._later(agent)


def _milestones(agent: Key, live: Mapping[Key, Json]) -> str:
    """A hash of what must not wait: drift, the end of a rollout, failures and tests' results."""
    if (deployment := live.get(agent._replace(kind=kinds.DEPLOYMENT))) is None:
        return ""
    replica_sets, pods = of_kind(live, kinds.REPLICA_SET), of_kind(live, kinds.POD)
    markers = [
        (marker, bool(each["status"].get("readyReplicas")))
        for each in replica_sets
        if (marker := annotation(each["spec"]["template"], READY_MARKER))
    ]
    problems = diagnose(deployment, replica_sets, pods, builtin=True, has_callers=True)
    return short_hash(
        [
            _edited_metadata(deployment),
            deployment["spec"],
            bool(deployment["status"].get("availableReplicas")),
            rollout.is_complete(deployment) and [old_pods_serve(deployment, replica_sets, pods)],
            sorted(set(map(repr, problems))),
            markers,
            [pod for pod in pods if pod["metadata"]["labels"].get(COMPONENT_LABEL) == "test"],
        ]
    )


def _edited_metadata(deployment: Json) -> object:
    """What shows an edit of the Deployment, and nothing that its controller writes."""
    metadata = deployment["metadata"]
    annotations = {k: v for k, v in metadata["annotations"].items() if k != REVISION}
    fields = ("uid", "generation", "deletionTimestamp", "managedFields")
    return annotations, [metadata.get(field) for field in fields]
