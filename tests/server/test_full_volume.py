"""On a full volume a server says so, keeps what it has, starts again, and can make room."""

from contextlib import suppress
from pathlib import Path

import pytest

from agentfolder.server.codes import StartupError
from agentfolder.server.runs import run
from agentfolder.server.runs.events import Ended, Usage
from agentfolder.server.runs.timers import periodic
from agentfolder.server.store.database import execute, open_database
from agentfolder.server.store.records import DAY_MS, RunState, now_ms
from tests.support.server.agent_servers import RpcError, answer_of, serve, state_of, until
from tests.support.server.small_volumes import on_small_volume
from tests.support.server.stored_runs import load_dump, sql

KIB = 4096
LONG = "x" * 100_000


@pytest.fixture
def on_volume(environment, tmp_path):
    def start(scenario, **variables):
        path = tmp_path / "volume"
        places = {"DATABASE_URL": f"sqlite://{path}/runs.db", "AGENT_WORKSPACE": path / "work"}
        on_small_volume(scenario, path, KIB, environment(**places, **variables))

    return start


def completed(answer):
    return run.Outcome(Ended(state=RunState.COMPLETED, answer=answer))


async def answer_briefly(_):
    return completed("Done.")


async def readiness(agent):
    return (await agent.http.get("readyz")).status_code


async def is_ready(agent):
    return await readiness(agent) == 200


async def send_until_refused(agent):
    tasks = []
    with suppress(RpcError):
        while len(tasks) < 100:
            tasks.append(await agent.send(LONG))
    return tasks


def let_two_days_pass():
    periodic.now_ms = lambda: now_ms() + 2 * DAY_MS


async def filled_by_messages(volume, settings):
    async with serve(settings, executor=answer_briefly, values=ENDPOINTS) as agent:
        tasks = await send_until_refused(agent)
        assert len(tasks) * len(LONG) > KIB * 1024 / 2
        assert await readiness(agent) == 507
        for path, body in WAYS_IN.items():
            refusal = await agent.http.post(path, json=body, headers=ACCEPT)
            assert "database is full" in refusal.text, path
        assert answer_of(await agent.get(tasks[0])) == "Done."

        # Just enough room to have stayed ready is not enough to become so.
        volume.resize(KIB + 256)
        assert await readiness(agent) == 507
        volume.resize(KIB + 1024)
        assert await is_ready(agent)
        assert await send_until_refused(agent)

    volume.fill()
    async with serve(settings, executor=answer_briefly) as agent:
        assert await readiness(agent) == 507
        assert answer_of(await agent.get(tasks[0])) == "Done."
        metrics = await agent.http.get(f"{agent.metrics_url}metrics")
        assert "agentfolder_database_refuses_writes 1" in metrics.text

    volume.fill()
    let_two_days_pass()
    async with serve(settings | {"RUN_RETENTION_DAYS": "1"}, executor=answer_briefly) as agent:
        await until(lambda: is_ready(agent))
        assert answer_of(await agent.send("Hello")) == "Done."


ENDPOINTS = {"endpoints": {"openai": True, "mcp": True}}
ACCEPT = {"Accept": "application/json, text/event-stream"}
MESSAGE = {"message": {"messageId": "1", "role": "ROLE_USER", "parts": [{"text": "Hello"}]}}
ASK = {"name": "ask", "arguments": {"message": "Hello"}}
WAYS_IN = {
    "": {"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage", "params": MESSAGE},
    "mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": ASK},
    "v1/chat/completions": {"model": "helper", "messages": [{"role": "user", "content": "Hello"}]},
    "api/agents": {"agent": "helper", "prompt": "Hello"},
    "ui/api/messages": {"id": "1", "text": "Hello"},
}


def test_messages_fill_it_and_either_remedy_makes_room(on_volume):
    on_volume(filled_by_messages, METRICS_ADDR="127.0.0.1:0", AGENT_UI="true")


async def nine_tenths_full(volume, settings):
    volume.resize(16 * 1024)
    (volume.path / "filler").write_bytes(bytes((16 << 20) * 9 // 10))
    async with serve(settings, executor=answer_briefly) as agent:
        assert answer_of(await agent.send("Hello")) == "Done."


def test_a_small_volume_that_is_nine_tenths_full_takes_messages(on_volume):
    on_volume(nine_tenths_full)


async def filled_during_a_run(volume, settings):
    run.REFUSED_RETRY_SECONDS, executions = 0.02, []

    async def fill_and_answer(claimed):
        executions.append(claimed)
        volume.fill()
        return completed(LONG * 10)

    async def lease():
        [(until_ms,)] = await sql(settings["DATABASE_URL"], LEASE)
        return until_ms

    async with serve(settings, executor=fill_and_answer) as agent:
        task = await agent.start("Hello")
        await until(lambda: executions)
        first = await lease()

        async def has_outlasted_its_lease():
            return await lease() > first + 1200

        await until(has_outlasted_its_lease)
        assert (await readiness(agent), state_of(await agent.get(task))) == (507, "WORKING")
        (volume.path / "filler").unlink()
        assert answer_of(await agent.settled(task)) == LONG * 10
        assert (len(executions), await readiness(agent)) == (1, 200)


LEASE = "SELECT lease_until FROM agentfolder_runs"


def test_a_run_waits_for_room_and_is_not_repeated(on_volume):
    on_volume(filled_during_a_run, RUN_LEASE_SECS=1)


async def with_too_large_an_answer(volume, settings):
    run.REFUSED_RETRY_SECONDS = 0.02

    async def answer_at_length(claimed):
        claimed.add(Usage(tokens=7))
        return completed(LONG * 30)

    async with serve(settings, executor=answer_at_length) as agent:
        task = await agent.settled(await agent.start("Hello"))
        assert task["metadata"].items() >= {"error": "error_run_too_large", "tokens": 7}.items()
        assert await is_ready(agent)


def test_a_run_fails_if_its_result_does_not_fit_where_messages_do(on_volume):
    on_volume(with_too_large_an_answer)


def add_old_runs(connection, count):
    """Half of them have expired, and the two halves share every page."""
    execute(
        connection,
        """WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < :count)
        INSERT INTO agentfolder_runs
            (id, agent, owner, context_id, place, state, created_at, updated_at)
        SELECT hex(randomblob(16)), 'helper', '0', hex(randomblob(16)), 1, 'completed', 0,
            i % 2 * :now FROM n""",
        count=count,
        now=now_ms(),
    )


async def many_small_runs(volume, settings):
    async with open_database(volume.database, lock_seconds=0) as database:
        for _ in range(4):
            await database.transact(add_old_runs, 1000)
    volume.fill()
    async with open_database(volume.database, lock_seconds=0) as database:
        await periodic.expire_runs(database, "helper", days=1)
        count = "SELECT count(*) FROM agentfolder_runs"
        assert await database.transact(lambda link: execute(link, count).scalar()) == 2000


def test_retention_takes_batches_that_fit(on_volume):
    on_volume(many_small_runs)


async def without_a_reserve(volume, settings):
    async with serve(settings, executor=answer_briefly) as agent:
        task = await agent.send("Hello")
    volume.database.with_name("runs.db.reserve").unlink()
    volume.fill()
    async with serve(settings, executor=answer_briefly) as agent:
        assert (await readiness(agent), answer_of(await agent.get(task))) == (507, "Done.")
        volume.resize(2 * KIB)
        assert answer_of(await agent.send("Hello")) == "Done."


def test_it_starts_without_one_free_byte(on_volume):
    on_volume(without_a_reserve)


async def refuses_to_start(settings):
    with pytest.raises(StartupError) as failure:
        async with serve(settings, executor=answer_briefly):
            pass
    [finding] = failure.value.findings
    assert (failure.value.exit_code, finding.code) == (69, "DatabaseFull")


async def before_its_tables_exist(volume, settings):
    volume.fill()
    await refuses_to_start(settings)

    (volume.path / "filler").unlink()
    await load_dump(settings["DATABASE_URL"], Path(__file__).with_name("release_0_1_0_tasks.sql"))
    runs = "SELECT id FROM agentfolder_runs ORDER BY id"
    before = await sql(settings["DATABASE_URL"], runs)
    volume.fill()
    await refuses_to_start(settings)

    volume.resize(2 * KIB)
    async with serve(settings, executor=answer_briefly) as agent:
        assert (await readiness(agent), await sql(settings["DATABASE_URL"], runs)) == (200, before)


def test_a_first_start_or_a_migration_names_the_cause_and_loses_nothing(on_volume):
    on_volume(before_its_tables_exist, RUN_RETENTION_DAYS=0)
