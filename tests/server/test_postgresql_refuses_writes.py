"""A PostgreSQL that is full or read-only: the server says so, and recovers by itself."""

import uuid

import pytest

from agentfolder.server.store.postgresql import connection
from tests.support.server.agent_servers import RpcError, answer_of, serve, until
from tests.support.server.stored_runs import sql

# What PostgreSQL answers when it cannot extend a table's file. Small rows still find a gap.
FULL = (
    """CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN RAISE disk_full; END $$""",
    """CREATE TRIGGER no_space BEFORE INSERT ON agentfolder_events
    FOR EACH ROW WHEN (length(NEW.body) > 10000) EXECUTE FUNCTION no_space()""",
)


async def comes_to(agent, status, text):
    async def has_come():
        response = await agent.http.get("readyz")
        return (response.status_code, response.text) == (status, text)

    await until(has_come)


async def test_a_full_disk(environment, postgresql, monkeypatch):
    monkeypatch.setattr(connection, "TRIAL_SECONDS", 0)
    url = postgresql.new_database()
    async with serve(environment(DATABASE_URL=url)) as agent:
        task = await agent.send("Hello")
        await sql(url, *FULL)
        for text in ("x" * 20_000, "Hello"):
            with pytest.raises(RpcError, match="database is full"):
                await agent.send(text)
            assert (await agent.http.get("readyz")).status_code == 507
        assert await agent.get(task) == task

        await sql(url, "DROP FUNCTION no_space CASCADE")
        await comes_to(agent, 200, "ok")
        assert answer_of(await agent.send("Hello"))
    assert await sql(url, "SELECT 1 FROM agentfolder_events WHERE run_id = ''") == []


async def test_read_only(environment, postgresql):
    role, admin = f"role_{uuid.uuid4().hex}", postgresql.url("postgres")
    await sql(admin, f"CREATE ROLE {role} LOGIN SUPERUSER PASSWORD '{role}'")
    url = f"postgresql://{role}:{role}@{postgresql.new_database().partition('@')[2]}"
    async with serve(environment(DATABASE_URL=url)) as agent:
        task = await agent.send("Hello")
        await sql(admin, f"ALTER ROLE {role} SET default_transaction_read_only = on")
        ending = f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '{role}'"
        await sql(admin, ending)
        await comes_to(agent, 503, "the database is read-only")
        with pytest.raises(RpcError, match="database is read-only"):
            await agent.send("Hello")
        assert await agent.get(task) == task

        # Open connections keep the setting.
        await sql(admin, f"ALTER ROLE {role} RESET default_transaction_read_only")
        await comes_to(agent, 200, "ok")
