"""The operator's peak memory, alone and among ConfigMaps and Secrets that no Agent uses."""

from functools import partial
from typing import NamedTuple

from benchmarks.support import requests
from benchmarks.support.cluster import AGENTS, NAMESPACE, cluster_with
from benchmarks.support.figures import Effort, Figure, median_of, ratio_of
from tests.support.inputs import manifests

CONFIG_MAPS, CONFIG_MAP_BYTES = 5000, 20_000
SECRETS, SECRET_BYTES = 2000, 50_000
LIMIT_MIB = 115


class Peak(NamedTuple):
    first_start: float
    restart: float

    @property
    def mib(self) -> float:
        return max(self)


async def measure(effort: Effort) -> list[Figure]:
    count, configmaps, secrets = map(effort.size, (AGENTS, CONFIG_MAPS, SECRETS))
    # Memory hardly follows the machine's load, so one round does.
    alone, crowded = await effort._replace(rounds=1).interleave(
        partial(_peak, count, 0, 0), partial(_peak, count, configmaps, secrets)
    )
    without, among = median_of(alone, "mib"), median_of(crowded, "mib")
    ratio = ratio_of(crowded, alone, "mib")
    return [
        Figure(
            f"Peak memory with {count:,} Agents",
            f"{without:.0f} MiB",
            f"at most {LIMIT_MIB} MiB",
            without <= LIMIT_MIB,
        ),
        Figure(
            f"The same, with {configmaps:,} unrelated 20 KB ConfigMaps"
            f" and {secrets:,} unrelated 50 KB Secrets",
            f"{among:.0f} MiB, {ratio - 1:+.1%}",
            f"at most {LIMIT_MIB} MiB, and within 10%",
            among <= LIMIT_MIB and ratio <= 1.1,
        ),
    ]


async def _peak(count: int, configmaps: int, secrets: int) -> Peak:
    text, value = "x" * CONFIG_MAP_BYTES, "x" * SECRET_BYTES
    unrelated = [
        *(manifests.configmap(f"other-{number}", {"text": text}) for number in range(configmaps)),
        *(manifests.secret(f"other-{number}", value=value) for number in range(secrets)),
    ]
    peaks = []
    async with cluster_with(count) as cluster:
        await cluster.admin.send_all([requests.create(NAMESPACE, body)] for body in unrelated)
        for _ in Peak._fields:
            with cluster.operator() as operator:
                await cluster.statuses(count)
                await operator.settled(passes=count)
                peaks.append(operator.process.peak_memory_mib())
        await cluster.require_deployments()
    return Peak(*peaks)
