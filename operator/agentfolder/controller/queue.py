"""The work queue, which decides which Agent gets a pass next."""

import asyncio
from collections.abc import Hashable

from agentfolder.controller.kube.resources import Key
from agentfolder.controller.turns import Turns, shares_namespace

# After so many urgent passes in a row, a routine one goes first.
_URGENT_IN_A_ROW = 9


class WorkQueue:
    """A queue that holds an Agent once and gives it to one worker at a time.

    Urgent Agents go first, and namespaces take turns. An eighth of the workers are spare: they
    serve only namespaces with no pass under way, so that slow passes in one cannot hold them all.
    """

    def __init__(self, workers: int) -> None:
        self._shared_workers = workers - (workers + 4) // 8  # None is spare among three or fewer.
        self._urgent, self._routine = Turns(), Turns()
        self._urgent_in_a_row = 0
        self._taken: dict[Key, Turns] = {}
        self._again: dict[Key, tuple[bool, Hashable]] = {}
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._changed = asyncio.Event()
        self._taking = asyncio.Lock()  # A change then wakes one idle worker, not all.

    def __len__(self) -> int:
        return len(self._urgent) + len(self._routine)

    def add(self, agent: Key, *, urgent: bool = True, cause: Hashable = None) -> None:
        """Ask for a pass. Within a namespace, the causes of urgent passes take turns."""
        if agent in self._taken:
            if urgent or agent not in self._again:
                self._again[agent] = urgent, cause
        elif urgent:
            self._routine.discard(agent)
            self._urgent.add(agent, cause)
        elif agent not in self._urgent:
            self._routine.add(agent)
        self._changed.set()

    async def take(self) -> Key:
        async with self._taking:
            while (agent := self._take_next()) is None:
                self._changed.clear()
                await self._changed.wait()
        if timer := self._timers.pop(agent, None):
            timer.cancel()
        return agent

    def done(self, agent: Key, *, again_after: float | None = None, urgent: bool = False) -> None:
        """Give an Agent back. It is queued again after `again_after` seconds, if not before."""
        del self._taken[agent]
        self._changed.set()
        if agent in self._again:
            urgent, cause = self._again.pop(agent)
            self.add(agent, urgent=urgent, cause=cause)
        elif again_after is not None:
            self._timers[agent] = asyncio.get_running_loop().call_later(
                again_after, lambda: self.add(agent, urgent=urgent)
            )

    def _take_next(self) -> Key | None:
        order = [self._urgent, self._routine]
        if self._urgent_in_a_row >= _URGENT_IN_A_ROW:
            order.reverse()
        for turns in order:
            if (agent := turns.first(self._taken)) and self._has_worker(agent, turns):
                overtakes = turns is self._urgent and len(self._routine) > 0
                self._urgent_in_a_row = self._urgent_in_a_row + 1 if overtakes else 0
                turns.take(agent)
                self._taken[agent] = turns
                return agent
        return None

    def _has_worker(self, agent: Key, turns: Turns) -> bool:
        if len(self._taken) < self._shared_workers:
            return True
        # Otherwise a resync of many namespaces would fill the spare workers.
        is_second_routine = turns is self._routine and turns in self._taken.values()
        return not (is_second_routine or shares_namespace(agent, self._taken))
