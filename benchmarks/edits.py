"""From one ConfigMap edit until the Deployment changes: when idle, and with a full queue."""

import time
from statistics import median
from typing import NamedTuple

from benchmarks.support.cluster import (
    AGENTS,
    NAMESPACE,
    Cluster,
    Operator,
    agent_name,
    cluster_with,
)
from benchmarks.support.editing import time_edit
from benchmarks.support.figures import Effort, Figure, median_of, ratio_of

EDITS = 20
UNWATCHED = "unwatched"
# An edit that waited its turn would take about as long as the rest of the queue.
LARGEST_SHARE = 0.25


class Latency(NamedTuple):
    seconds: float


class Overtaking(NamedTuple):
    seconds: float
    queue_seconds: float
    """From the edit until the queue was empty."""

    @property
    def share(self) -> float:
        return self.seconds / self.queue_seconds


async def measure(effort: Effort) -> list[Figure]:
    count = effort.size(AGENTS)
    names = [agent_name(number) for number in range(min(EDITS, count))]
    async with cluster_with(count) as cluster:
        with cluster.operator() as operator:
            await cluster.statuses(max(1, count // 10))
            in_backlog = await _overtake(cluster, operator, agent_name(0), count)
            await cluster.require_deployments()
            floor, idle = await _when_idle(effort, cluster, operator, names)

        async def during_resync() -> Overtaking:
            with cluster.operator() as operator:
                await operator.working()
                return await _overtake(cluster, operator, agent_name(count - 1), count)

        (in_resync,) = await effort.interleave(during_resync)

    ratio = ratio_of(idle, floor, "seconds")
    return [
        Figure(
            f"One edit until the Deployment changes, among {count:,} Agents",
            f"{1000 * median_of(idle, 'seconds'):.0f} ms, {ratio:.2f} times the floor"
            f" ({1000 * median_of(floor, 'seconds'):.0f} ms)",
            "at most 3 times",
            ratio <= 3,
        ),
        _figure("An edit of a finished Agent, during the first start", [in_backlog]),
        _figure("An edit of the last Agent in the queue, during a restart's resync", in_resync),
    ]


async def _when_idle(
    effort: Effort, cluster: Cluster, operator: Operator, names: list[str]
) -> list[list[Latency]]:
    await cluster.add_agents(len(names), UNWATCHED)
    for name in names:  # The floor's Deployments must exist too.
        await time_edit(cluster.admin, UNWATCHED, name, bare=True)

    async def bare() -> Latency:
        times = [await time_edit(cluster.admin, UNWATCHED, name, bare=True) for name in names]
        return Latency(median(times))

    async def by_operator() -> Latency:
        times = []
        for name in names:
            times.append(await time_edit(cluster.admin, NAMESPACE, name))
            await operator.settled()
        return Latency(median(times))

    return await effort.interleave(bare, by_operator)


async def _overtake(cluster: Cluster, operator: Operator, name: str, count: int) -> Overtaking:
    started = time.perf_counter()
    seconds = await time_edit(cluster.admin, NAMESPACE, name)
    await cluster.statuses(count)
    await operator.settled(passes=count)
    return Overtaking(seconds, time.perf_counter() - started)


def _figure(name: str, samples: list[Overtaking]) -> Figure:
    return Figure(
        name,
        f"{1000 * median_of(samples, 'seconds'):.0f} ms, while the queue took"
        f" {median_of(samples, 'queue_seconds'):.1f} s",
        "does not wait for the queue",
        median_of(samples, "share") <= LARGEST_SHARE,
    )
