"""Passes and writes while Agents roll out, with real controllers and a stand-in for the kubelet.

A status write is needed if it changes more than the counts of pods, and so is one pass for it.
Every other pass or status write counts as needless, as does every write that is refused.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Iterable
from functools import partial
from typing import NamedTuple

from agentfolder.controller.kinds import AGENT
from agentfolder.plan.reasons import Reason
from agentfolder.plan.status.conditions import ready_reason
from benchmarks.support import requests
from benchmarks.support.bare_client import Json
from benchmarks.support.cluster import NAMESPACE, Operator, agent_name, cluster_with
from benchmarks.support.figures import Effort, Figure, median_of
from benchmarks.support.folders import small_folder
from benchmarks.support.processes import PATIENCE_SECONDS
from tests.support.cluster.fake_kubelet import Kubelet
from tests.support.cluster.history import Event, History
from tests.support.cluster.live_cluster import controllers
from tests.support.cluster.namespace import Namespace

AGENTS = 200
# Longer than the operator puts a pass off, so that the last of them is counted.
QUIET_SECONDS = 12
_POD_COUNTS = ("replicas", "readyReplicas")


class Work(NamedTuple):
    """What the operator has done since it started."""

    passes: float
    cpu_seconds: float
    writes: Counter[str]
    """By resource, with those that were refused."""
    refused: float
    needed_statuses: int


class Rollout(NamedTuple):
    """The counts are for each Agent."""

    seconds: float
    cpu_seconds: float
    peak_mib: float
    passes: float
    needless_passes: float
    needless_writes: float
    writes: dict[str, float]


async def measure(effort: Effort) -> list[Figure]:
    count = effort.size(AGENTS)
    (rounds,) = await effort.interleave(partial(_roll_out, count, QUIET_SECONDS * effort.scale))
    first, edit = ([each[phase] for each in rounds] for phase in range(2))
    return [
        *_figures(f"The first rollout of {count} Agents, with pods", first),
        *_figures("An edit of all their folders", edit),
    ]


async def _roll_out(count: int, quiet_seconds: float) -> tuple[Rollout, Rollout]:
    names = [agent_name(number) for number in range(count)]
    async with cluster_with(0) as cluster:
        plane, send = cluster.control_plane, cluster.admin.send_all
        namespace = Namespace(plane, NAMESPACE)
        with (
            controllers(plane),
            History(namespace, plane.directory / "history.jsonl") as history,
            Kubelet(namespace, history),
            cluster.operator() as operator,
        ):
            await operator.settled()
            measured = partial(_measured, operator, history, count, quiet_seconds)
            creates = (requests.create_agent(NAMESPACE, name, small_folder(name)) for name in names)
            first = await measured(1, send(creates))
            edited = (requests.configmaps_for(name, small_folder(name, 1)) for name in names)
            edit = await measured(2, send([requests.edit(NAMESPACE, it)] for (it,) in edited))
    return first, edit


async def _measured(
    operator: Operator,
    history: History,
    count: int,
    quiet_seconds: float,
    revision: int,
    change: Awaitable[None],
) -> Rollout:
    before, started = await _work_of(operator, history), time.perf_counter()
    await change
    await _until_ready(operator, history, count, revision)
    seconds = time.perf_counter() - started
    await asyncio.sleep(quiet_seconds)
    await operator.settled()
    after = await _work_of(operator, history)

    passes, writes = after.passes - before.passes, after.writes - before.writes
    needed = after.needed_statuses - before.needed_statuses
    return Rollout(
        seconds,
        after.cpu_seconds - before.cpu_seconds,
        operator.process.peak_memory_mib(),
        passes / count,
        (passes - needed) / count,
        (writes[AGENT.plural] - needed + after.refused - before.refused) / count,
        {resource: number / count for resource, number in sorted(writes.items())},
    )


async def _until_ready(operator: Operator, history: History, count: int, revision: int) -> None:
    def is_ready(status: Json) -> bool:
        return ready_reason(status) == Reason.READY and status["rollout"]["revision"] == revision

    async with asyncio.timeout(PATIENCE_SECONDS):
        while sum(is_ready(each["status"]) for each in history.current("Agent").values()) < count:
            operator.process.require_running()
            await asyncio.sleep(0.1)


async def _work_of(operator: Operator, history: History) -> Work:
    passes, refused, writes = 0.0, 0.0, Counter[str]()
    for name, labels, value, *_ in await operator.metrics():
        if name == "agentfolder_reconcile_total":
            passes += value
        elif name == "agentfolder_api_requests_total" and _is_write(labels):
            writes[labels["resource"]] += int(value)
            # A refused status is among the statuses that were not needed.
            if labels["resource"] != AGENT.plural and not labels["code"].startswith("2"):
                refused += value
    cpu = operator.process.timing().cpu_seconds
    return Work(passes, cpu, writes, refused, _needed_statuses(history.events()))


def _is_write(labels: dict[str, str]) -> bool:
    return labels["method"] != "GET" and labels["resource"] != "leases"


def _needed_statuses(events: Iterable[Event]) -> int:
    last: dict[str, Json] = {}
    needed = 0
    for event in events:
        if event.kind == AGENT.name:
            status = {k: v for k, v in event.body["status"].items() if k not in _POD_COUNTS}
            needed += last.get(event.name, status) != status
            last[event.name] = status
    return needed


def _figures(name: str, rollouts: list[Rollout]) -> list[Figure]:
    seconds, cpu, peak, passes, needless_passes, needless_writes = (
        median_of(rollouts, field) for field in Rollout._fields[:-1]
    )
    writes = sorted((each.writes for each in rollouts), key=lambda it: sum(it.values()))
    typical = writes[len(writes) // 2]
    by_resource = ", ".join(f"{number:.1f} {resource}" for resource, number in typical.items())
    return [
        Figure(
            f"{name}, until all are Ready",
            f"{seconds:.1f} s; the operator takes {cpu:.1f} s of CPU and {peak:.0f} MiB",
        ),
        Figure(
            "Its passes for each Agent", f"{passes:.1f}, of which {needless_passes:.1f} needless"
        ),
        Figure(
            "Its writes for each Agent",
            f"{sum(typical.values()):.1f}, of which {needless_writes:.1f} needless: {by_resource}",
        ),
    ]
