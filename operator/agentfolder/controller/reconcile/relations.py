"""Reverse indexes: which Agents refer to an object, and which share a run store."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

from agentfolder.controller.kube.resources import Key

Target = TypeVar("Target", bound=Hashable)


class Index(Generic[Target]):
    """A map from each target to the Agents that refer to it."""

    def __init__(self) -> None:
        self._targets: dict[Key, frozenset[Target]] = {}
        self._agents: defaultdict[Target, set[Key]] = defaultdict(set)

    def agents(self, target: Target) -> set[Key]:
        return self._agents.get(target, set())

    def point(self, agent: Key, targets: Iterable[Target]) -> frozenset[Target]:
        """Replace the Agent's targets. Returns those that it gained or lost."""
        before, after = self._targets.pop(agent, frozenset()), frozenset(targets)
        if after:
            self._targets[agent] = after
        for target in after - before:
            self._agents[target].add(agent)
        for target in before - after:
            self._agents[target].remove(agent)
            if not self._agents[target]:
                del self._agents[target]
        return before ^ after


class RunStores:
    """An index of where Agents keep their runs, to find two with one name in one database."""

    def __init__(self, enqueue: Callable[[Key], None]) -> None:
        self._enqueue = enqueue
        self._index: Index[bytes] = Index()
        self._unseen: set[Key] = set()
        self._unsure: set[Key] = set()

    def expect(self, agents: Iterable[Key]) -> None:
        """Name the Agents that exist. Until each has had a pass, no warning is taken back."""
        self._unseen = set(agents)

    def seen(self, agent: Key) -> None:
        self._unseen.discard(agent)
        while self._unsure and not self._unseen:
            self._enqueue(self._unsure.pop())

    def forget(self, agent: Key) -> None:
        self.is_shared(agent, None)

    def is_shared(self, agent: Key, store: bytes | None, *, was_shared: bool = False) -> bool:
        """Record the Agent's store, and say whether another uses it. None is a private store."""
        targets = [store] if store else []
        for changed in self._index.point(agent, targets):
            if len(others := self._index.agents(changed) - {agent}) == 1:
                self._enqueue(*others)
        if targets and len(self._index.agents(targets[0])) > 1:
            return True
        if targets and was_shared and self._unseen:
            self._unsure.add(agent)
            return True
        return False
