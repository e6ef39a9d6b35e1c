"""The order in which waiting Agents get something that all namespaces share."""

from collections import Counter, OrderedDict
from collections.abc import Hashable, Iterable

from agentfolder.controller.kube.resources import Key

_Line = OrderedDict[Key, None]


class Turns:
    """Waiting Agents, in a round robin of namespaces and, within each, of the causes of waiting."""

    def __init__(self) -> None:
        self._namespaces: OrderedDict[str, OrderedDict[Hashable, _Line]] = OrderedDict()
        self._causes: dict[Key, Hashable] = {}

    def __len__(self) -> int:
        return len(self._causes)

    def __contains__(self, agent: Key) -> bool:
        return agent in self._causes

    def add(self, agent: Key, cause: Hashable = None) -> None:
        """Put an Agent last in its cause's line. One that waits moves only to a shorter line."""
        if agent in self:
            lines = self._namespaces[agent.namespace]
            if len(lines.get(cause, ())) + 1 >= len(lines[self._causes[agent]]):
                return
            self.discard(agent)
        self._causes[agent] = cause
        lines = self._namespaces.setdefault(agent.namespace, OrderedDict())
        lines.setdefault(cause, OrderedDict())[agent] = None

    def discard(self, agent: Key) -> None:
        if agent not in self:
            return
        lines, cause = self._namespaces[agent.namespace], self._causes.pop(agent)
        del lines[cause][agent]
        if not lines[cause]:
            del lines[cause]
        if not lines:
            del self._namespaces[agent.namespace]

    def first(self, served: Iterable[Key]) -> Key | None:
        """The Agent whose turn it is, from the namespace that has the fewest among `served`."""
        counts, chosen = Counter(agent.namespace for agent in served), None
        for namespace in self._namespaces:
            if chosen is None or counts[namespace] < counts[chosen]:
                chosen = namespace
            if not counts[namespace]:
                break
        if chosen is None:
            return None
        return next(iter(next(iter(self._namespaces[chosen].values()))))

    def take(self, agent: Key) -> None:
        """Remove an Agent that has got its turn, and send its namespace and cause to the back."""
        self._namespaces.move_to_end(agent.namespace)
        self._namespaces[agent.namespace].move_to_end(self._causes[agent])
        self.discard(agent)


def shares_namespace(agent: Key, others: Iterable[Key]) -> bool:
    return any(other.namespace == agent.namespace for other in others)
