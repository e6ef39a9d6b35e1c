"""Many runs at once against a model that takes a second, beside a bare a2a-sdk server."""

import asyncio
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple
from uuid import uuid4

import aiohttp
import pytest

from benchmarks.support.figures import Effort, Figure, median_of, ratio_of, require
from benchmarks.support.processes import free_address, running
from benchmarks.support.servers import BARE, BUILT_IN, ready_server
from tests.support.cluster.control_plane import ROOT
from tests.support.server.agent_servers import TOKEN, answer_of, message
from tests.support.server.postgresql import started_postgresql
from tests.support.server.stored_runs import sql

RUNS = 200
MODEL_SECONDS = 1
WARM_UP_RUNS = 10
LEAST_RATIO = 1.4
# A run's row changes when it is claimed, when its step is stored and when it ends.
RUNS_WITH_A_STORED_STEP = "SELECT count(*) FROM agentfolder_runs WHERE revision >= 3"


class Burst(NamedTuple):
    added_seconds: float
    """The median run, less the model's time."""
    slowest_added_seconds: float
    runs_a_second: float
    cpu_seconds_a_run: float


async def measure(effort: Effort) -> list[Figure]:
    address = free_address()
    with running([sys.executable, f"{ROOT}/hack/scripted_model.py", "--listen", address]) as model:
        await model.answers(f"http://{address}/healthz")
        compare = partial(_compare, effort, f"http://{address}/v1")
        with TemporaryDirectory() as scratch:
            figures = await compare("SQLite", lambda: f"sqlite://{scratch}/{uuid4()}.db")
        try:
            with started_postgresql() as server:
                figures += await compare("PostgreSQL", server.new_database)
        except pytest.skip.Exception as missing:
            figures.append(Figure("Runs at once on PostgreSQL", f"not measured: {missing}"))
    return figures


async def _compare(
    effort: Effort, model_url: str, store: str, new_database: Callable[[], str]
) -> list[Figure]:
    count = effort.size(RUNS)

    async def burst(command: list[str]) -> Burst:
        variables = {"DATABASE_URL": new_database(), "WORKERS": str(count)}
        async with ready_server(command, model_url, **variables) as (server, url):
            await _run_all(url, WARM_UP_RUNS)
            before = server.timing()
            added = [seconds - MODEL_SECONDS for seconds in await _run_all(url, count)]
            seconds, cpu = (now - then for now, then in zip(server.timing(), before, strict=True))
            if command == BUILT_IN:
                [(stored,)] = await sql(variables["DATABASE_URL"], RUNS_WITH_A_STORED_STEP)
                require(stored == WARM_UP_RUNS + count, f"only {stored} runs stored their step")
        return Burst(median(added), max(added), count / seconds, cpu / count)

    floor, ours = await effort.interleave(partial(burst, BARE), partial(burst, BUILT_IN))
    ratio = ratio_of(ours, floor, "runs_a_second")
    return [
        Figure(f"{count} runs at once on {store}", _describe(ours), "all finish"),
        Figure(
            "The same on a bare a2a-sdk server",
            f"{_describe(floor)}. The built-in server has {ratio:.2f} times its rate",
            f"at least {LEAST_RATIO} times, with each step stored",
            ratio >= LEAST_RATIO,
        ),
    ]


async def _run_all(url: str, count: int) -> list[float]:
    headers = {"Authorization": f"Bearer {TOKEN}", "A2A-Version": "1.0"}
    async with aiohttp.ClientSession(
        headers=headers, connector=aiohttp.TCPConnector(limit=0)
    ) as http:
        return await asyncio.gather(*(_run(http, url, number) for number in range(count)))


async def _run(http: aiohttp.ClientSession, url: str, number: int) -> float:
    question = f"Question {number}."
    params = {"message": message(f"{question}\n/sleep {MODEL_SECONDS}")}
    request = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params}
    started = time.perf_counter()
    async with http.post(url, json=request) as response:
        reply = await response.json()
    seconds = time.perf_counter() - started
    require("result" in reply and question in answer_of(reply["result"]["task"]), str(reply))
    return seconds


def _describe(bursts: list[Burst]) -> str:
    added, slowest, rate, cpu = (median_of(bursts, field) for field in Burst._fields)
    return (
        f"all finish; {rate:.0f} a second; {1000 * added:.0f} ms added (slowest"
        f" {1000 * slowest:.0f}); {1000 * cpu:.1f} ms of CPU a run"
    )
