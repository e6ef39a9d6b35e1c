"""The operator's Prometheus metrics. No label holds a name, so their number stays small."""

import collections
from collections.abc import Iterable, Iterator

from prometheus_client import Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from agentfolder.controller.kinds import AGENT
from agentfolder.controller.kube.cache import Cache
from agentfolder.plan.reasons import Reason
from agentfolder.plan.status.conditions import ready_reason

PASSES = Counter("agentfolder_reconcile", "Reconcile passes.", ["result"])
PASS_SECONDS = Histogram("agentfolder_reconcile_duration_seconds", "How long a pass takes.")
QUEUE_DEPTH = Gauge("agentfolder_queue_depth", "Agents that wait for a pass.")
ACTIVE_WORKERS = Gauge("agentfolder_active_workers", "Passes that are under way.")
LEADER = Gauge("agentfolder_leader", "1 in the replica that reconciles.")
INVALID_PROFILES = Gauge(
    "agentfolder_invalid_profiles", "Profiles whose faults stall their Agents."
)

# rate() misses the first event of a series that starts at 1.
for _result in ("success", "conflict", "deferred", "error"):
    PASSES.labels(_result)


class StatusCollector(Collector):
    """Gauges of reasons and findings. Each scrape counts anew, so deleted Agents leave no trace."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def collect(self) -> Iterator[GaugeMetricFamily]:
        reasons = collections.Counter(dict.fromkeys(map(str, Reason), 0))
        codes: collections.Counter[tuple[str, str]] = collections.Counter()
        for status in self._cache.statuses(AGENT):
            reasons.update(filter(None, [ready_reason(status)]))
            codes.update((each["code"], each["severity"]) for each in status.get("findings", ()))
        yield _gauge(
            "agentfolder_agents",
            "Agents, by the reason of their Ready condition.",
            ["reason"],
            (((reason,), count) for reason, count in reasons.items()),
        )
        yield _gauge(
            "agentfolder_findings", "Findings in status.", ["code", "severity"], codes.items()
        )


def _gauge(
    name: str, meaning: str, labels: list[str], samples: Iterable[tuple[tuple[str, ...], int]]
) -> GaugeMetricFamily:
    family = GaugeMetricFamily(name, meaning, labels=labels)
    for values, count in samples:
        family.add_metric(values, count)
    return family
