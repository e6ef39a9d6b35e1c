"""From the start of the process until every new Agent has its status."""

import json
import sys
from functools import partial
from typing import NamedTuple

from benchmarks.support import bare_client, requests
from benchmarks.support.bare_client import Json, Request
from benchmarks.support.cluster import AGENTS, Cluster, cluster_with
from benchmarks.support.figures import Effort, Figure, median_of, ratio_of, require
from benchmarks.support.folders import small_folder
from benchmarks.support.processes import Process, running

LARGEST_RATIO = 1.4


class Start(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float
    cluster_cpu_seconds: float
    writes: int = 0


async def measure(effort: Effort) -> list[Figure]:
    count = effort.size(AGENTS)
    floor, operator = await effort.interleave(
        partial(by_bare_client, count), partial(by_operator, count)
    )
    _require_same_writes(operator, floor)
    ratio = ratio_of(operator, floor, "seconds")
    return [
        Figure(
            f"Start until each of {count:,} new Agents has its status",
            f"{median_of(operator, 'seconds'):.1f} s, {ratio:.2f} times the floor"
            f" ({median_of(floor, 'seconds'):.1f} s)",
            f"at most {LARGEST_RATIO} times",
            ratio <= LARGEST_RATIO,
        ),
        Figure(
            "CPU time of that start: the client, and the API server with etcd",
            f"operator {_cpu(operator)}; floor {_cpu(floor)}",
        ),
    ]


async def by_operator(count: int) -> Start:
    async with cluster_with(count) as cluster:
        writes, cpu = await cluster.writes(), cluster.cpu_seconds()
        with cluster.operator() as operator:
            start = await _until_done(cluster, operator.process, count, cpu)
            await operator.settled()
        return start._replace(writes=await cluster.writes() - writes)


async def by_bare_client(count: int) -> Start:
    async with cluster_with(count) as cluster:
        prepared = cluster.control_plane.directory / "requests.jsonl"
        sequences = [_writes_for(agent) for agent in await cluster.agents()]
        prepared.write_text("\n".join(map(json.dumps, sequences)))
        command = [sys.executable, "-m", bare_client.__name__, cluster.kubeconfig, prepared]
        cpu = cluster.cpu_seconds()
        with running(list(map(str, command))) as process:
            start = await _until_done(cluster, process, count, cpu)
        return start._replace(writes=sum(map(len, sequences)))


def _require_same_writes(operator: list[Start], floor: list[Start]) -> None:
    """The operator may repeat a write that lost a race, but the floor must not do more than it."""
    fewest = min(start.writes for start in operator)
    require(fewest >= floor[0].writes, f"the floor makes {floor[0].writes} writes, not {fewest}")


async def _until_done(cluster: Cluster, client: Process, count: int, cpu_before: float) -> Start:
    await cluster.statuses(count)
    start = Start(*client.timing(), client.peak_memory_mib(), cluster.cpu_seconds() - cpu_before)
    await cluster.require_deployments()
    return start


def _writes_for(agent: Json) -> list[Request]:
    name = agent["metadata"]["name"]
    plan = requests.plan_for(agent, requests.configmaps_for(name, small_folder(name)))
    return [*requests.applies(plan).values(), requests.status(agent, plan)]


def _cpu(starts: list[Start]) -> str:
    own, cluster = median_of(starts, "cpu_seconds"), median_of(starts, "cluster_cpu_seconds")
    return f"{own:.1f} and {cluster:.1f} s"
