"""The places of `maxConcurrentRollouts`: which Agents roll for each fleet-wide change."""

from collections.abc import Callable

from agentfolder.controller.kube.resources import Key
from agentfolder.controller.reconcile.limiter import Limiter, LimitReachedError


class RolloutPlaces:
    """A limiter for each change. Statuses name the places too, so a restart finds them again."""

    def __init__(self, count: int, enqueue: Callable[[Key], None]) -> None:
        self._count, self._enqueue = count, enqueue
        self._limiters: dict[str, Limiter] = {}

    def take(self, agent: Key, change: str) -> bool:
        """Whether there was a place. If not, the Agent gets a pass when its turn comes."""
        try:
            self._limiter(change).enter(agent)
        except LimitReachedError:
            return False
        return True

    def hold_only(self, agent: Key, change: str) -> None:
        """Record the place that the Agent's status names, and free any other. Empty is none."""
        for name, limiter in self._limiters.items():
            if name != change:
                limiter.leave(agent)
        if change:
            self._limiter(change).hold(agent)

    def forget(self, agent: Key) -> None:
        for limiter in self._limiters.values():
            limiter.forget(agent)

    def _limiter(self, change: str) -> Limiter:
        return self._limiters.setdefault(change, Limiter(self._count, self._enqueue))
