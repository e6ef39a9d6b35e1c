"""A fresh control plane that holds new Agents, and the operator on it."""

import asyncio
import re
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import aiohttp
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from agentfolder.controller.kinds import AGENT, BY_NAME, DEPLOYMENT, EVENT
from agentfolder.plan.reasons import Reason
from agentfolder.plan.status.conditions import ready_reason
from benchmarks.support import requests
from benchmarks.support.bare_client import BareClient, Json, Request, connect
from benchmarks.support.figures import require
from benchmarks.support.folders import small_folder
from benchmarks.support.processes import (
    AGENTFOLDER,
    PATIENCE_SECONDS,
    Process,
    cpu_seconds,
    free_address,
    running,
)
from tests.support.cluster.control_plane import OPERATOR_NAMESPACE, ControlPlane

AGENTS = 1000
NAMESPACE = "agents"
_READS = ("GET", "LIST", "WATCH")
_WRITTEN = {kind.plural for kind in (*BY_NAME.values(), EVENT)}


class Operator:
    def __init__(self, process: Process, address: str) -> None:
        self.process, self._url = process, f"http://{address}"

    async def working(self) -> None:
        """It has finished its first pass."""
        await self._until(lambda passes, _: passes > 0)

    async def settled(self, passes: int = 0) -> None:
        """It has no work left, after at least this many passes."""
        await self._until(lambda done, left: done >= passes and not left)

    async def metrics(self) -> list[Sample]:
        async with aiohttp.ClientSession() as http, http.get(f"{self._url}/metrics") as response:
            families = text_string_to_metric_families(await response.text())
        return [sample for family in families for sample in family.samples]

    async def _until(self, holds: Callable[[float, float], bool]) -> None:
        """Of the passes done and those left. It asks seldom, as a scrape decodes every status."""
        await self.process.answers(f"{self._url}/readyz")
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                sums: defaultdict[str, float] = defaultdict(float)
                for sample in await self.metrics():
                    sums[sample.name] += sample.value
                left = sums["agentfolder_queue_depth"] + sums["agentfolder_active_workers"]
                if holds(sums["agentfolder_reconcile_total"], left):
                    return
                await asyncio.sleep(0.2)


class Cluster:
    def __init__(self, control_plane: ControlPlane, admin: BareClient, kubeconfig: Path) -> None:
        self.control_plane, self.admin = control_plane, admin
        self.kubeconfig = kubeconfig
        """With the operator's service account and the chart's roles."""

    async def add_agents(self, count: int, namespace: str = NAMESPACE) -> None:
        self.control_plane.create_namespace(namespace)
        await self.admin.send_all(
            requests.create_agent(namespace, name, small_folder(name))
            for name in map(agent_name, range(count))
        )

    async def agents(self, namespace: str = NAMESPACE) -> list[Json]:
        return list((await self.admin.get(AGENT.path(namespace)))["items"])

    @contextmanager
    def operator(self) -> Iterator[Operator]:
        address = free_address()
        flags = [f"--namespace={NAMESPACE}", f"--listen={address}", "--leader-elect"]
        command = [AGENTFOLDER, "operator", *flags, f"--own-namespace={OPERATOR_NAMESPACE}"]
        with running(command, {"KUBECONFIG": str(self.kubeconfig)}) as process:
            yield Operator(process, address)
            process.require_running()

    async def statuses(self, count: int) -> None:
        """Wait until this many Agents have a status, which must say that all went well."""
        path = AGENT.path(NAMESPACE)
        done: set[str] = set()
        async with self.admin.watch(path) as changes:
            async for agent in changes:
                if reason := ready_reason(agent["status"]):
                    require(reason == Reason.ROLLING_OUT, f"a bad status: {agent['status']}")
                    done.add(agent["metadata"]["name"])
                if len(done) == count:
                    break
        require(len(done) == count, f"only {len(done)} of {count} Agents have a status")

    async def require_deployments(self) -> None:
        deployments = (await self.admin.get(DEPLOYMENT.path(NAMESPACE)))["items"]
        owners = {each["metadata"]["ownerReferences"][0]["uid"] for each in deployments}
        agents = {each["metadata"]["uid"] for each in await self.agents()}
        require(owners == agents, f"{len(agents - owners)} Agents have no Deployment")

    async def writes(self) -> int:
        """The API server's own count, with refused ones and without the Lease's."""
        metrics = (await self.admin.send(Request("GET", "/metrics"))).decode()
        lines = "\n".join(re.findall(r"^apiserver_request_total\{.*", metrics, re.MULTILINE))
        return sum(
            int(sample.value)
            for family in text_string_to_metric_families(lines)
            for sample in family.samples
            if sample.labels["verb"] not in _READS and sample.labels["resource"] in _WRITTEN
        )

    def cpu_seconds(self) -> float:
        """Of the API server and etcd."""
        files = self.control_plane.directory.glob("*.pid")
        return sum(cpu_seconds(int(file.read_text())) for file in files)


def agent_name(number: int) -> str:
    return f"agent-{number:05}"


@contextmanager
def new_control_plane() -> Iterator[tuple[ControlPlane, Path]]:
    """With the chart installed, and the operator's kubeconfig."""
    with tempfile.TemporaryDirectory() as scratch, ControlPlane(scratch) as plane:
        token = plane.install_chart()
        yield plane, plane.write_kubeconfig(plane.directory / "operator.json", token)


@asynccontextmanager
async def cluster_with(agents: int) -> AsyncIterator[Cluster]:
    with new_control_plane() as (plane, ours):
        admins = plane.write_kubeconfig(plane.directory / "admin.json", plane.token)
        async with connect(admins) as admin:
            cluster = Cluster(plane, admin, ours)
            await cluster.add_agents(agents)
            yield cluster
