"""A limit on how many Agents do something at once, such as reading a large folder."""

from collections.abc import Callable

from agentfolder.controller.kube.resources import Key
from agentfolder.controller.turns import Turns, shares_namespace


class LimitReachedError(Exception):
    """No slot is free. The pass ends, and its Agent is queued again when its turn comes."""


class Limiter:
    """A semaphore that raises instead of blocking, so that waiting holds no worker.

    Namespaces take turns. `spare` further slots serve only namespaces that hold none.
    """

    def __init__(self, slots: int, enqueue: Callable[[Key], None], *, spare: int = 0) -> None:
        self._slots, self._spare, self._enqueue = slots, spare, enqueue
        self._holders: set[Key] = set()
        self._waiting = Turns()

    def holds(self, agent: Key) -> bool:
        return agent in self._holders

    def is_waiting(self, agent: Key) -> bool:
        return agent in self._waiting

    def enter(self, agent: Key) -> None:
        if not (self.holds(agent) or self._has_slot(agent)):
            self._waiting.add(agent)
            raise LimitReachedError
        self.hold(agent)

    def hold(self, agent: Key) -> None:
        """Give the Agent a slot, even beyond the limit."""
        self._waiting.discard(agent)
        self._holders.add(agent)

    def leave(self, agent: Key) -> None:
        """Free the Agent's slot, if it has one. An Agent that was queued holds one, used or not."""
        self._holders.discard(agent)
        while (first := self._waiting.first(self._holders)) and self._has_slot(first):
            self._waiting.take(first)
            self._holders.add(first)
            self._enqueue(first)

    def forget(self, agent: Key) -> None:
        self._waiting.discard(agent)
        self.leave(agent)

    def _has_slot(self, agent: Key) -> bool:
        spare = 0 if shares_namespace(agent, self._holders) else self._spare
        return len(self._holders) < self._slots + spare
