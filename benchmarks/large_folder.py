"""Other Agents and the Lease, while the operator works on a folder of the largest size."""

import asyncio
import time
import uuid
from functools import partial
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from agentfolder.controller.kinds import AGENT
from agentfolder.controller.kube.lease import LEASE
from agentfolder.folder.limits import MAX_FOLDER_BYTES
from agentfolder.plan.reasons import Reason
from agentfolder.plan.status.conditions import ready_reason
from benchmarks.support import requests
from benchmarks.support.bare_client import AT_ONCE, BareClient, Json
from benchmarks.support.cluster import NAMESPACE, Cluster, Operator, agent_name, cluster_with
from benchmarks.support.editing import time_edit
from benchmarks.support.figures import Effort, Figure, WorkNotDoneError, median_of, require
from benchmarks.support.folders import large_folder
from tests.support.cluster.control_plane import OPERATOR_NAMESPACE

NEIGHBOURS = 20
BUSY_SECONDS = 8
CHART_LIMIT_MIB = 512
# The operator renews every 2 s, and stops writing after 10 s without a renewal.
LONGEST_GAP_SECONDS = 4


class Spell(NamedTuple):
    usual_edit: float
    median_edit: float
    slowest_edit: float
    large_agent: float
    longest_gap: float


async def measure(effort: Effort) -> list[Figure]:
    size, seconds = effort.size(MAX_FOLDER_BYTES), effort.scale * BUSY_SECONDS
    neighbours, crowd = effort.size(NEIGHBOURS), effort.size(AT_ONCE)
    async with cluster_with(neighbours) as cluster:
        configmaps = requests.configmaps_for("large", large_folder(size))
        await cluster.admin.send_all([requests.create(NAMESPACE, each)] for each in configmaps)
        with cluster.operator() as operator:
            await operator.settled(passes=neighbours)
            spell = partial(_spell, cluster, operator, configmaps, neighbours, seconds)
            (spells,) = await effort.interleave(spell)
            peak = operator.process.peak_memory_mib()
            await asyncio.gather(
                *(_time_new_agent(cluster.admin, configmaps) for _ in range(crowd))
            )
            crowded_peak = operator.process.peak_memory_mib()

    usual, typical, slowest, large, _ = (median_of(spells, field) for field in Spell._fields)
    gap = max(spell.longest_gap for spell in spells)
    return [
        Figure(
            f"A new {size / 2**20:.0f} MiB Agent until it has its status",
            f"{large:.1f} s, with a peak of {peak:.0f} MiB",
        ),
        Figure(
            "Edits of other Agents meanwhile",
            f"median {1000 * typical:.0f} ms, slowest {1000 * slowest:.0f} ms"
            f" ({1000 * usual:.0f} ms without it)",
            "do not wait for it",
            slowest <= large / 2,
        ),
        Figure(
            "Longest gap between Lease renewals meanwhile",
            f"{gap:.1f} s (they are 2 s apart)",
            "none is missed",
            gap < LONGEST_GAP_SECONDS,
        ),
        Figure(
            f"Peak memory with {crowd} such Agents at once",
            f"{crowded_peak:.0f} MiB",
            f"under the chart's limit of {CHART_LIMIT_MIB} MiB",
            crowded_peak < CHART_LIMIT_MIB,
        ),
    ]


async def _spell(
    cluster: Cluster, operator: Operator, configmaps: list[Json], neighbours: int, seconds: float
) -> Spell:
    admin, names = cluster.admin, [agent_name(number) for number in range(neighbours)]
    usual = [await time_edit(admin, NAMESPACE, name) for name in names]
    renewals: list[float] = []
    edits: list[float] = []
    async with asyncio.TaskGroup() as group:
        noting = group.create_task(_note_renewals(admin, renewals))
        large = group.create_task(_keep_busy(admin, configmaps, seconds))
        while not large.done():
            edits.append(await time_edit(admin, NAMESPACE, names[len(edits) % neighbours]))
        noting.cancel()
    gaps = [later - earlier for earlier, later in pairwise([*renewals, time.perf_counter()])]
    await operator.settled()
    return Spell(median(usual), median(edits), max(edits), large.result(), max(gaps))


async def _keep_busy(admin: BareClient, configmaps: list[Json], seconds: float) -> float:
    """One new Agent after another, for several renewals. Returns the median time of one."""
    times: list[float] = []
    while sum(times) < seconds:
        times.append(await _time_new_agent(admin, configmaps))
    return median(times)


async def _time_new_agent(admin: BareClient, configmaps: list[Json]) -> float:
    name = f"large-{uuid.uuid4().hex}"
    async with admin.watch(AGENT.path(NAMESPACE), fieldSelector=f"metadata.name={name}") as states:
        started = time.perf_counter()
        await admin.send(requests.create(NAMESPACE, requests.agent_with(name, configmaps)))
        async for agent in states:
            if reason := ready_reason(agent["status"]):
                require(reason == Reason.ROLLING_OUT, f"a bad status: {agent['status']}")
                return time.perf_counter() - started
    raise WorkNotDoneError("the large Agent never got a status")


async def _note_renewals(admin: BareClient, times: list[float]) -> None:
    async with admin.watch(LEASE.path(OPERATOR_NAMESPACE)) as leases:
        async for _ in leases:
            times.append(time.perf_counter())
