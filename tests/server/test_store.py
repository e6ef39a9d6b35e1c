"""The schema and its versions, fencing, and retention."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from agentfolder.folder.definition import HookEvent
from agentfolder.server.codes import StartupError
from agentfolder.server.store import leases, runs
from agentfolder.server.store.database import open_database
from agentfolder.server.store.records import Owner, RunState
from agentfolder.server.store.schema import MIGRATIONS
from tests.support.server.agent_servers import answer_of, serve, until
from tests.support.server.stored_runs import load_dump, sql


def submit(connection, id):
    return runs.insert(connection, runs.NewRun(id, Owner("helper", "0"), "token#0", id), 1, 0)


async def load_version_1(url):
    await load_dump(url, Path(__file__).with_name("schema_1.sql"))


def opened(url):
    address = Path(url.removeprefix("sqlite://")) if url.startswith("sqlite") else url
    return open_database(address, lock_seconds=0)


async def test_the_runs_of_a_version_1_database_go_on(environment, database_url, model):
    await load_version_1(database_url)
    model.script = lambda request: " / ".join(turn.text for turn in request.messages if turn.text)
    settings = environment(DATABASE_URL=database_url, RUN_RETENTION_DAYS=0, AGENT_ALLOW_SHELL=1)
    async with serve(settings, hooks={HookEvent.PRE_TOOL: ("exit 2",)}) as agent:
        stored = {task["contextId"]: task for task in await agent.tasks(includeArtifacts=True)}
        assert answer_of(stored["finished"]) == "Hello back."
        continued = await agent.send("Again", contextId="finished")
        answered = await agent.send("red", taskId=stored["parked"]["id"])
        resumed = await agent.settled(stored["interrupted"])

    assert answer_of(continued) == "Hello / Hello back. / Again"
    assert answer_of(answered) == "Paint it / red"
    assert answer_of(resumed) == "Look / Looking. / There is no tool named 'look'."
    versions = await sql(database_url, "SELECT max(version) FROM agentfolder_schema")
    assert versions == [(len(MIGRATIONS),)]


async def test_a_newer_schema_is_refused(database_url):
    await load_version_1(database_url)
    await sql(database_url, f"INSERT INTO agentfolder_schema VALUES ({len(MIGRATIONS) + 1})")
    with pytest.raises(StartupError) as failure:
        async with opened(database_url):
            pass
    assert (failure.value.exit_code, failure.value.findings[0].code) == (78, "DatabaseTooNew")


async def test_replicas_that_start_together_migrate_once_and_share_no_run(postgresql):
    url = postgresql.new_database()
    async with AsyncExitStack() as stack:
        replicas = await asyncio.gather(*(stack.enter_async_context(opened(url)) for _ in range(4)))
        for number in range(20):
            await replicas[0].transact(submit, str(number))
        batches = await asyncio.gather(
            *(each.transact(leases.claim, "helper", "w", 8, 60_000) for each in replicas)
        )
    claimed = [claim.lease.id for batch in batches for claim in batch]
    assert len(claimed) == len(set(claimed)) == 20


async def test_only_the_latest_claim_may_write(database_url):
    async with opened(database_url) as database:
        row = await database.transact(submit, "run")
        (stale,) = await database.transact(leases.claim, "helper", "same", 1, -1000)
        await database.transact(leases.record_step, stale.lease, 0, "first", "{}")
        (fresh,) = await database.transact(leases.claim, "helper", "same", 1, 60_000)
        assert fresh.journal.steps == {"first": "{}"}

        with pytest.raises(leases.RunLeaseLostError):
            await database.transact(leases.record_step, stale.lease, 0, "second", "{}")
        with pytest.raises(leases.RunLeaseLostError):
            await database.transact(leases.record_outcome, stale.lease, 0, RunState.COMPLETED, "")
        await database.transact(leases.release, stale.lease)
        assert await database.transact(leases.claim, "helper", "other", 1, 60_000) == []

        await database.transact(runs.cancel, row, 0)
        with pytest.raises(leases.RunLeaseLostError):
            await database.transact(leases.record_outcome, fresh.lease, 0, RunState.COMPLETED, "")


async def test_old_finished_runs_expire_with_their_conversations(environment, database_url):
    async def only_the_rest_is_left():
        rows = [
            await sql(database_url, f"SELECT context_id FROM agentfolder_{table} ORDER BY 1")
            for table in ("runs", "conversations")
        ]
        return rows == [[("interrupted",), ("parked",)]] * 2

    await load_version_1(database_url)
    async with serve(environment(DATABASE_URL=database_url)) as agent:
        await until(only_the_rest_is_left)
        await agent.settled(*await agent.tasks(contextId="interrupted"))
    async with serve(environment(DATABASE_URL=database_url)) as agent:
        await agent.send("Hello")
        assert len(await agent.tasks()) == 3
