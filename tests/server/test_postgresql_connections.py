"""How a server shares PostgreSQL with others: few connections, and nothing left on them."""

import asyncio
import os
import signal
import uuid

import psycopg
import pytest

from agentfolder.server.store import database as databases
from agentfolder.server.store.database import DatabaseError, execute, open_database
from tests.support.server.agent_servers import answer_of, serve, until
from tests.support.server.postgresql import PASSWORD, started_pgbouncer
from tests.support.server.stored_runs import sql


def select(database, what):
    return database.transact(lambda link: execute(link, f"SELECT {what}").scalar_one())


async def five_connections(database):
    """The server's processes for them, if five transactions could run side by side."""
    slow = "pg_backend_pid() FROM pg_sleep(0.1)"
    processes = set(await asyncio.gather(*(select(database, slow) for _ in range(5))))
    return len(processes) == 5 and processes


async def burst(agent):
    tasks = await asyncio.gather(*(agent.send(f"Hello {number}") for number in range(30)))
    assert all(answer_of(task) for task in tasks)


async def test_a_burst_takes_five_connections_and_leaves_two(postgresql):
    name = uuid.uuid4().hex
    activity = f"SELECT wait_event_type FROM pg_stat_activity WHERE application_name = '{name}'"

    async def five_are_blocked():
        return await sql(url, activity) == [("Lock",)] * 5

    async def two_are_left():
        return len(await sql(url, activity)) == 2

    url = postgresql.new_database()
    async with open_database(f"{url}&application_name={name}", lock_seconds=0) as database:
        async with await psycopg.AsyncConnection.connect(url) as blocker:
            await blocker.execute("LOCK agentfolder_runs")
            blocked = "pg_backend_pid() FROM (SELECT count(*) FROM agentfolder_runs) AS runs"
            transactions = asyncio.gather(*(select(database, blocked) for _ in range(30)))
            await until(five_are_blocked)
        assert len(set(await transactions)) == 5
        await until(two_are_left)


async def test_a_full_server_refuses_no_message(postgresql, environment):
    role = postgresql.new_schema()
    await sql(
        postgresql.url("postgres"),
        f"CREATE ROLE {role} LOGIN CONNECTION LIMIT 1 PASSWORD '{PASSWORD}'",
        f"ALTER SCHEMA {role} OWNER TO {role}",
    )
    url = postgresql.url("postgres").replace("agent:", f"{role}:")
    async with serve(environment(DATABASE_URL=url)) as agent:
        await burst(agent)


async def test_callers_that_give_up_cost_no_connection(postgresql):
    async with open_database(postgresql.new_database(), lock_seconds=0) as database:
        for steps in range(30):
            callers = [asyncio.create_task(select(database, "1")) for _ in range(8)]
            for caller in callers:
                for _ in range(steps):
                    await asyncio.sleep(0)
                caller.cancel()
            await asyncio.wait(callers)
            assert all(caller.cancelled() or caller.result() == 1 for caller in callers)
        await until(lambda: five_connections(database))


async def test_connections_that_the_server_closed_are_replaced_unnoticed(postgresql):
    url = postgresql.new_database()
    async with open_database(url, lock_seconds=0) as database:
        processes = await until(lambda: five_connections(database))
        await sql(url, *(f"SELECT pg_terminate_backend({pid}, 10000)" for pid in processes))
        assert await select(database, "pg_backend_pid()") not in processes


async def test_a_silent_connection_is_given_up(postgresql, monkeypatch):
    monkeypatch.setattr(databases, "TIMEOUT_SECONDS", 3)
    async with open_database(postgresql.new_database(), lock_seconds=0) as database:
        process = await select(database, "pg_backend_pid()")
        os.kill(process, signal.SIGSTOP)
        try:
            with pytest.raises(DatabaseError, match="no answer within 3 seconds"):
                await database.ping()
            assert await select(database, "pg_backend_pid()") != process
        finally:
            os.kill(process, signal.SIGCONT)


async def test_replicas_share_a_pooler_in_transaction_mode(postgresql, environment):
    schema = postgresql.new_schema()
    with started_pgbouncer(postgresql, size=3) as pooler:
        settings = environment(DATABASE_URL=f"{pooler}?pgbouncer=true&search_path={schema}")
        async with serve(settings) as first, serve(settings) as second:
            await asyncio.gather(burst(first), burst(second))
        states = await sql(pooler, f"SELECT state FROM {schema}.agentfolder_runs")
    assert states == [("completed",)] * 60


async def test_a_poolers_other_clients_inherit_nothing(postgresql):
    limit = "current_setting('idle_in_transaction_session_timeout')"
    state = f"SELECT {limit}, current_schema(), (SELECT count(*) FROM pg_prepared_statements)"
    with started_pgbouncer(postgresql, size=1) as pooler:
        url = f"{pooler}?search_path={postgresql.new_schema()}"
        async with open_database(url, lock_seconds=0) as database:
            assert {await select(database, limit) for _ in range(10)} == {"10s"}
            assert await sql(pooler, state) == [("0", "public", 0)]
