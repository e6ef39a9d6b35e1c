"""What connects one Agent to other objects, and to other Agents."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

from agentfolder.controller.kinds import Key

Target = TypeVar("Target", bound=Hashable)


class Index(Generic[Target]):
    """Which Agents point at a target."""

    def __init__(self) -> None:
        self._targets: dict[Key, frozenset[Target]] = {}
        self._agents: defaultdict[Target, set[Key]] = defaultdict(set)

    def agents(self, target: Target) -> set[Key]:
        return self._agents.get(target, set())

    def point(self, agent: Key, targets: Iterable[Target]) -> frozenset[Target]:
        """Returns the targets that the Agent gained or lost."""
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
    """Notices Agents that keep their runs under one name in one database."""

    def __init__(self, wake: Callable[[Key], None]) -> None:
        self._wake = wake
        self._index: Index[bytes] = Index()
        self._unseen: set[Key] = set()
        self._unsure: set[Key] = set()

    def expect(self, agents: Iterable[Key]) -> None:
        """Until each of these has had a pass, nobody is known to be alone."""
        self._unseen = set(agents)

    def seen(self, agent: Key) -> None:
        self._unseen.discard(agent)
        while self._unsure and not self._unseen:
            self._wake(self._unsure.pop())

    def is_shared(self, agent: Key, store: str | None, *, was_shared: bool = False) -> bool:
        """Note where the Agent keeps its runs; None is a store of its own."""
        targets = [hashlib.sha256(store.encode()).digest()] if store else []
        for changed in self._index.point(agent, targets):
            if len(others := self._index.agents(changed) - {agent}) == 1:
                self._wake(*others)
        if targets and len(self._index.agents(targets[0])) > 1:
            return True
        if targets and was_shared and self._unseen:
            self._unsure.add(agent)
            return True
        return False
