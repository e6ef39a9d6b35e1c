"""A restart, and then a quiet spell, with every Agent up to date."""

import asyncio
from typing import NamedTuple

from benchmarks.support.cluster import AGENTS, cluster_with
from benchmarks.support.figures import Effort, Figure, median_of

IDLE_SECONDS = 30


class Spell(NamedTuple):
    seconds: float
    cpu_seconds: float
    writes: int


async def measure(effort: Effort) -> list[Figure]:
    count, idle_seconds = effort.size(AGENTS), effort.size(IDLE_SECONDS)
    async with cluster_with(count) as cluster:
        with cluster.operator() as operator:
            await cluster.statuses(count)
            await operator.settled()
        await cluster.require_deployments()

        async def restart() -> Spell:
            before = await cluster.writes()
            with cluster.operator() as operator:
                await operator.settled(passes=count)
                timing = operator.process.timing()
            return Spell(*timing, await cluster.writes() - before)

        (restarts,) = await effort.interleave(restart)
        with cluster.operator() as operator:
            await operator.settled(passes=count)
            before, cpu = await cluster.writes(), operator.process.timing().cpu_seconds
            await asyncio.sleep(idle_seconds)
            cpu = operator.process.timing().cpu_seconds - cpu
            idle_writes = await cluster.writes() - before

    most = max(each.writes for each in restarts)
    return [
        Figure(f"Writes on a restart with {count:,} Agents", str(most), "0", most == 0),
        Figure(
            "That restart, until every Agent is checked again",
            f"{median_of(restarts, 'seconds'):.1f} s,"
            f" {median_of(restarts, 'cpu_seconds'):.1f} s of CPU",
        ),
        Figure(
            f"Writes in {idle_seconds} idle seconds, the Lease aside",
            f"{idle_writes}, with {cpu:.2f} s of CPU",
            "0",
            idle_writes == 0,
        ),
    ]
