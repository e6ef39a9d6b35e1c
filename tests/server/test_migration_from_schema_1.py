"""The migration keeps every task as it was, even if it is cut off or an old server still runs."""

import asyncio
import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import psycopg
import pytest

from agentfolder.server.codes import StartupError
from agentfolder.server.store import database, from_schema_1
from tests.support.server.agent_servers import (
    OTHER_TOKEN,
    AgentClient,
    answer_of,
    serve,
    state_of,
    status_of,
    until,
)
from tests.support.server.stored_runs import load_dump, sql

DUMP = Path(__file__).with_name("release_0_1_0_tasks.sql")


@pytest.fixture
async def settings(environment, database_url):
    await load_dump(database_url, DUMP)
    return environment(DATABASE_URL=database_url, RUN_RETENTION_DAYS=0)


@pytest.fixture
async def shared_url(postgresql):
    await load_dump(url := postgresql.new_database(), DUMP)
    return url


async def migrate(url):
    async with database.open_database(url, lock_seconds=0):
        pass


@pytest.mark.parametrize("batch", [{}, {"BATCH_ROWS": 2}, {"BATCH_BYTES": 1}], ids=str)
async def test_every_task_reads_as_before(settings, database_url, monkeypatch, batch):
    for name, size in batch.items():
        monkeypatch.setattr(from_schema_1, name, size)
    rows = await sql(database_url, "SELECT owner, state, updated_at, task FROM agentfolder_runs")
    async with serve(settings) as agent:
        callers = {"0": agent, "1": AgentClient(agent.url, OTHER_TOKEN)}
        for owner, state, updated_at, text in rows:
            # As in release 0.1.0, the columns rule over the task's own status.
            stored = json.loads(text)
            stored["status"] = stored.get("status", {}) | {"state": f"TASK_STATE_{state.upper()}"}
            stored["status"].pop("timestamp", None)
            task = await callers[owner].get(stored)
            assert {"artifacts": []} | task in await callers[owner].tasks(includeArtifacts=True)
            moment = datetime.fromisoformat(task["status"].pop("timestamp"))
            assert (task, round(1000 * moment.timestamp())) == (stored, updated_at)

        histories = [await each.send("/history", contextId="text") for each in callers.values()]
    assert list(map(answer_of, histories)) == ["Tea \0 🍵\n/history", "Mine\n/history"]
    states = {state for _, state, *_ in rows}
    assert states == {"completed", "failed", "rejected", "canceled", "input_required"}


async def test_a_run_that_waits_at_its_second_question_keeps_its_first_answer(settings):
    async with serve(settings) as agent:
        (task,) = await agent.tasks(contextId="questions")
        assert status_of(task) == "Two?"
        assert status_of(await agent.send("second", taskId=task["id"])) == "Three?"
        assert answer_of(await agent.send("third", taskId=task["id"])) == "first\nsecond\nthird"


async def test_a_waiting_run_keeps_its_screen_and_its_callers_catalog(settings):
    async with serve(settings) as agent:
        (waiting,) = await agent.tasks(contextId="screen", includeArtifacts=True)
        task = await agent.send("yes", taskId=waiting["id"])
    assert state_of(task) == "COMPLETED"
    assert [artifact["name"] for artifact in task["artifacts"]] == ["ui", "ui", "answer"]
    assert task["artifacts"][:1] == waiting["artifacts"]


async def test_a_migration_that_is_cut_off_changes_nothing(settings, database_url, monkeypatch):
    async def contents():
        tables = ("runs", "conversations", "steps", "schema")
        return [await sql(database_url, f"SELECT * FROM agentfolder_{name}") for name in tables]

    def convert_and_fail(*arguments):
        convert(*arguments)
        raise OSError("the disk is full")

    before, convert = await contents(), from_schema_1._convert_conversations
    with monkeypatch.context() as patch:
        patch.setattr(from_schema_1, "_convert_conversations", convert_and_fail)
        with pytest.raises(StartupError, match="the disk is full"):
            async with serve(settings):
                pass
    assert await contents() == before

    async with serve(settings) as agent:
        assert len(await agent.tasks()) == len(before[0]) - 1


async def test_sqlite_gives_back_the_space_of_the_migrations_log(environment, tmp_path):
    settings = environment(RUN_RETENTION_DAYS=0)
    await load_dump(settings["DATABASE_URL"], DUMP)
    messages = json.dumps([{"role": "user", "text": "a" * (1 << 20)}])
    await sql(
        settings["DATABASE_URL"], f"UPDATE agentfolder_conversations SET messages = '{messages}'"
    )
    async with serve(settings) as agent:
        await agent.send("Hello")
        assert (tmp_path / "runs.db-wal").stat().st_size <= 8 << 20


@pytest.mark.parametrize("tables", [("runs", "conversations"), ("conversations", "runs")], ids=str)
async def test_it_outlasts_a_deadlock_with_an_old_server(shared_url, tables):
    first, second = (f"UPDATE agentfolder_{table} SET updated_at = 1" for table in tables)
    async with await psycopg.AsyncConnection.connect(shared_url) as old_server:
        await old_server.execute(first)
        migration = asyncio.create_task(migrate(shared_url))
        await until(lambda: sql(shared_url, "SELECT 1 FROM pg_locks WHERE NOT granted"))
        with suppress(psycopg.errors.DeadlockDetected):
            await old_server.execute(second)
    await migration
    assert (2,) in await sql(shared_url, "SELECT version FROM agentfolder_schema")


@pytest.mark.parametrize(
    "statement",
    [
        pytest.param("SELECT messages FROM agentfolder_conversations", id="claim"),
        pytest.param("UPDATE agentfolder_runs SET task = task", id="finish"),
        pytest.param("DELETE FROM agentfolder_conversations WHERE updated_at < 1", id="expire"),
    ],
)
async def test_each_transaction_of_an_old_server_then_lacks_a_column(shared_url, statement):
    await sql(shared_url, statement)
    await migrate(shared_url)
    with pytest.raises(psycopg.errors.UndefinedColumn):
        await sql(shared_url, statement)
