"""What the server writes for a turn of a long conversation, and holds for runs of large results."""

import asyncio
import json
import random
import string
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

import pytest

from benchmarks.support.figures import Effort, Figure, median_of, require
from benchmarks.support.processes import PATIENCE_SECONDS, Process
from benchmarks.support.servers import BUILT_IN, ready_server
from hack.scripted_model import Answer, Call, Raw, Request, Say, Script, ScriptedModel
from tests.support.server.agent_servers import AgentClient, answer_of, instructions, write_folder
from tests.support.server.postgresql import started_postgresql
from tests.support.server.stored_runs import sql

EARLY_TURN, LATE_TURN = 50, 250
SAMPLED_TURNS = 9
MAX_GROWTH = 1.5
TURN_TOKENS = 1500
RUNS, RESULTS, RESULTS_A_RESPONSE, RESULT_BYTES = 4, 200, 10, 250_000
POD_LIMIT_MIB = 512
NO_LIMIT = 0


class Writes(NamedTuple):
    early_bytes: float
    late_bytes: float
    growth: float


async def measure(effort: Effort) -> list[Figure]:
    figures = await _write_figures(effort, "SQLite", dict)
    try:
        with started_postgresql() as server:
            figures += await _write_figures(
                effort, "PostgreSQL", lambda: {"DATABASE_URL": server.new_database()}
            )
    except pytest.skip.Exception as missing:
        figures.append(Figure("Bytes written on PostgreSQL", f"not measured: {missing}"))
    return [*figures, await _memory_figure(effort)]


async def _write_figures(
    effort: Effort, store: str, new_database: Callable[[], dict[str, str]]
) -> list[Figure]:
    early, late = effort.size(EARLY_TURN), effort.size(LATE_TURN)

    async def converse(history_tokens: int) -> Writes:
        written = await _bytes_of_each_turn(late, history_tokens, new_database())
        # A median, since a checkpoint falls on some turn or other.
        first, last = (median(written[:turn][-SAMPLED_TURNS:]) for turn in (early, late))
        return Writes(first, last, last / first)

    limits = (NO_LIMIT, 2 * early * TURN_TOKENS)[: effort.size(2)]
    samples = await effort.interleave(*(partial(converse, limit) for limit in limits))
    names = (
        f"Bytes written to {store} for turn {late} of a conversation with reasoning",
        "The same, when its oldest messages are being dropped",
    )
    figures = []
    for name, writes in zip(names, samples, strict=False):
        first, last, growth = (median_of(writes, field) for field in Writes._fields)
        measured = f"{last / 1000:.0f} KB, {growth:.2f} times turn {early} ({first / 1000:.0f} KB)"
        figures.append(Figure(name, measured, f"at most {MAX_GROWTH} times", growth <= MAX_GROWTH))
    return figures


async def _bytes_of_each_turn(
    turns: int, history_tokens: int, database: dict[str, str]
) -> list[int]:
    async with _agent(_reasoning, _noise(2000), history_tokens, database) as (server, agent):

        async def written() -> int:
            if not database:
                return server.written_bytes()
            position = "SELECT pg_current_wal_insert_lsn() - '0/0'"
            return int((await sql(database["DATABASE_URL"], position))[0][0])

        totals = [await written()]
        for turn in range(turns):
            answer = answer_of(await agent.send(f"Question {turn}.", contextId="long"))
            require(f"Question {turn}." in answer, answer)
            totals.append(await written())
    return [after - before for before, after in pairwise(totals)]


def _reasoning(request: Request) -> Answer:
    """Reasons, reads the page, reasons again and answers."""
    function = {"name": "read_skill_file", "arguments": '{"skill": "doc", "path": "page.md"}'}
    call = {"tool_calls": [{"id": _noise(12), "type": "function", "function": function}]}
    said = {"content": f"{request.prompt} {_noise(200)}"} if request.results else call
    message = {"role": "assistant", "reasoning_content": _noise(2000), **said}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return Raw(json.dumps({"choices": [choice]}).encode())


def _noise(characters: int) -> str:
    """Text that PostgreSQL cannot compress away."""
    return "".join(random.choices(string.ascii_letters, k=characters))


async def _memory_figure(effort: Effort) -> Figure:
    responses = effort.size(RESULTS // RESULTS_A_RESPONSE)
    default, unlimited = map(
        median,
        await effort.interleave(*(partial(_peak, responses, limit) for limit in (None, NO_LIMIT))),
    )
    return Figure(
        f"Peak memory with {RUNS} runs of {responses * RESULTS_A_RESPONSE} tool results"
        f" of {RESULT_BYTES // 1000} KB",
        f"{default:.0f} MiB, and {unlimited:.0f} without a limit on the history or a known window",
        f"under the pod's limit of {POD_LIMIT_MIB} MiB",
        max(default, unlimited) < POD_LIMIT_MIB,
    )


async def _peak(responses: int, history_tokens: int | None) -> float:
    given: Counter[str] = Counter()

    def script(request: Request) -> Answer:
        given[request.prompt] += 1
        if given[request.prompt] > responses:
            return request.results[-1][:1]
        arguments = {"skill": "doc", "path": "page.md"}
        return Say(calls=[Call("read_skill_file", arguments) for _ in range(RESULTS_A_RESPONSE)])

    # One emoji makes Python hold each character of a text in four bytes.
    page = "🚀" + _noise(RESULT_BYTES)
    async with _agent(script, page, history_tokens, {}) as (server, agent):
        tasks = await asyncio.gather(*(agent.send(f"Run {number}.") for number in range(RUNS)))
        require(all(answer_of(task) == "🚀" for task in tasks), "a page was not read")
        return server.peak_memory_mib()


@asynccontextmanager
async def _agent(
    script: Script, page: str, history_tokens: int | None, variables: dict[str, str]
) -> AsyncIterator[tuple[Process, AgentClient]]:
    """A server whose skill `doc` has the page. It logs nothing, so it writes only its database."""
    limits = "" if history_tokens is None else f"limits: {{max_history_tokens: {history_tokens}}}"
    files = {
        "instructions.md": instructions(limits),
        "skills/doc/SKILL.md": "---\nname: doc\ndescription: Docs.\n---\nRead page.md.\n",
        "skills/doc/page.md": page,
    }

    def forgetful(request: Request) -> Answer:
        model.requests.clear()
        return script(request)

    with tempfile.TemporaryDirectory() as scratch, ScriptedModel(forgetful) as model:
        folder = str(write_folder(Path(scratch), files))
        settings = variables | {"ADAM_AGENT_DIR": folder, "RUST_LOG": "error"}
        async with ready_server(BUILT_IN, model.url, **settings) as (server, url):
            agent = AgentClient(url)
            agent.http.timeout = PATIENCE_SECONDS
            yield server, agent
