"""The slots that keep passes from doing too many costly things at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum

from agentfolder.controller.kube.resources import Key
from agentfolder.controller.reconcile.limiter import Limiter, LimitReachedError


class Slot(IntEnum):
    """What a slot is for. Each also stands for those before it.

    An Agent that gets its turn therefore never goes back to wait for an earlier slot, and Agents
    that need two cannot trade them for ever.
    """

    CHECK = 0
    """A check in a thread."""
    LARGE_FOLDER = 1
    LARGE_SOURCES = 2
    """Large Secrets and ConfigMaps, or a large spec."""
    COSTLY_FOLDER = 3


class PassSlots:
    """A limiter for each kind of slot. No slot is held beyond the end of a pass."""

    def __init__(self, enqueue: Callable[[Key], None]) -> None:
        self._limiters = {
            Slot.CHECK: Limiter(2, enqueue, spare=1),
            Slot.LARGE_FOLDER: Limiter(2, enqueue, spare=1),
            Slot.LARGE_SOURCES: Limiter(1, enqueue, spare=1),
            Slot.COSTLY_FOLDER: Limiter(1, enqueue),
        }
        self._inputs: dict[Key, object] = {}

    @contextmanager
    def during_pass(self, agent: Key) -> Iterator[None]:
        """A block after which the Agent holds no slot, and waits only if it ended for that."""
        is_deferred = False
        try:
            yield
        except LimitReachedError:
            is_deferred = True
            raise
        finally:
            for limiter in self._limiters.values():
                (limiter.leave if is_deferred else limiter.forget)(agent)
            if not is_deferred:
                self._inputs.pop(agent, None)

    def keep_waiting(self, agent: Key, inputs: object) -> None:
        """End the pass before it reads anything, if the Agent still waits with the same inputs."""
        is_same = self._inputs.get(agent) == inputs
        if is_same and self._is_waiting(agent) and not self.holds(agent, Slot.CHECK):
            raise LimitReachedError
        self._inputs[agent] = inputs

    def take(self, agent: Key, slot: Slot) -> None:
        """Raises `LimitReachedError` if the Agent has to wait."""
        if not self.holds(agent, slot):
            self._limiters[slot].enter(agent)

    def give_back(self, agent: Key, slot: Slot) -> None:
        self._limiters[slot].leave(agent)

    def holds(self, agent: Key, slot: Slot) -> bool:
        return any(each.holds(agent) for kind, each in self._limiters.items() if kind >= slot)

    def _is_waiting(self, agent: Key) -> bool:
        return any(each.is_waiting(agent) for each in self._limiters.values())
