"""Several servers on one PostgreSQL database."""

import asyncio
import signal

import pytest

from hack.scripted_model import Blocked, Hang, in_turn
from tests.support.server.agent_servers import (
    RpcError,
    ServerProcess,
    answer_of,
    instructions,
    serve,
    state_of,
    until,
)
from tests.support.server.stored_runs import sql

EVERY_SECOND = {
    "instructions.md": "You keep time.",
    "agent.acl": "",
    "schedules/tick.md": '---\ncron: "* * * * * *"\n---\nTick.',
}


@pytest.fixture
def url(postgresql):
    return postgresql.new_database()


async def test_killing_one_loses_no_run_and_doubles_no_tick(environment, url, model, tmp_path):
    async def ticks_reach(count):
        return len(await sql(url, "SELECT tick FROM agentfolder_ticks")) >= count

    held = Blocked("done")
    model.script = lambda request: "tock" if request.prompt == "Tick." else held
    settings = environment(EVERY_SECOND, DATABASE_URL=url, RUN_LEASE_SECS=2, WORKERS=8)
    with ServerProcess(settings, tmp_path) as doomed:
        first = await doomed.ready()
        tasks = [await first.start(f"job {number}") for number in range(4)]
        await until(lambda: sum(r.prompt.startswith("job") for r in model.requests) == 4)
        async with serve(settings) as survivor:
            seen = len(await sql(url, "SELECT tick FROM agentfolder_ticks"))
            await until(lambda: ticks_reach(seen + 2))
            doomed.kill()
            held.release()
            assert [answer_of(await survivor.settled(task)) for task in tasks] == ["done"] * 4
            await until(lambda: ticks_reach(seen + 4))

    started = await sql(
        url,
        "SELECT tick FROM agentfolder_runs LEFT JOIN agentfolder_ticks ON id = run_id "
        "WHERE context_id = 'schedule:tick'",
    )
    ticks = [tick for (tick,) in started]
    assert len(ticks) == len(set(ticks)) >= 2
    assert all(tick % 1000 == 0 for tick in ticks)


async def test_a_frozen_replica_cannot_write_once_it_thaws(environment, url, model, tmp_path):
    stale, fresh = Blocked("stale"), Blocked("fresh")
    model.script = in_turn(stale, fresh)
    settings = environment(DATABASE_URL=url, RUN_LEASE_SECS=1, WORKER_ID="same", WORKERS=1)
    with ServerProcess(settings, tmp_path) as frozen:
        task = await (await frozen.ready()).start("Hello")
        await until(stale.reached.is_set)
        frozen.process.send_signal(signal.SIGSTOP)
        stale.release()
        async with serve(settings | {"RUN_LEASE_SECS": "20"}) as agent:
            await until(fresh.reached.is_set)
            frozen.process.send_signal(signal.SIGCONT)
            await until(lambda: frozen.logged("run cancelled or taken over"))
            fresh.release()
            task = await agent.settled(task)

    assert [entry["parts"][0]["text"] for entry in task["history"]] == ["Hello", "fresh"]


async def test_a_slow_step_keeps_its_lease(environment, url, model):
    async def renewed_past(moment):
        return await sql(url, f"SELECT 1 FROM agentfolder_runs WHERE lease_until > {moment}")

    model.script = in_turn(slow := Blocked("done"))
    settings = environment(DATABASE_URL=url, RUN_LEASE_SECS=2)
    async with serve(settings) as one, serve(settings) as two:
        task = await one.start("Hello")
        await until(slow.reached.is_set)
        [(first_end,)] = await sql(url, "SELECT lease_until FROM agentfolder_runs")
        await until(lambda: renewed_past(first_end + 2500))
        slow.release()
        assert answer_of(await two.settled(task)) == "done"
    assert len(model.requests) == 1


async def test_a_control_plane_serves_what_a_worker_runs(environment, url, model):
    unused_by_front = dict.fromkeys(["MODEL", "MODEL_BASE_URL", "MODEL_API_KEY"])
    front = environment(DATABASE_URL=url, ROLE=" Control-Plane", WORKERS="bad", **unused_by_front)
    back = environment(
        DATABASE_URL=url,
        ROLE="worker",
        A2A_BEARER_TOKENS=None,
        PUBLIC_URL=None,
        WORKERS=1,
        RUN_LEASE_SECS=2,
    )
    model.script = in_turn(endless := Hang(), "Hello back")
    async with serve(front) as agent, serve(back) as worker:
        stuck = await agent.start("Hang on")
        await until(endless.reached.is_set)
        assert state_of(await agent.call("CancelTask", id=stuck["id"])) == "CANCELED"
        assert answer_of(await agent.send("Hello")) == "Hello back"

        assert (await worker.http.get("healthz")).text == "ok"
        assert (await worker.http.get(".well-known/agent-card.json")).status_code == 404
        assert (await worker.http.post("")).status_code == 404


async def test_agents_of_other_names_share_nothing(environment, url):
    async with serve(environment(DATABASE_URL=url)) as helper:
        task = await helper.send("Hello", contextId="same")
        renamed = environment({"instructions.md": instructions(name="other")}, DATABASE_URL=url)
        async with serve(renamed) as other:
            assert answer_of(await other.send("/history", contextId="same")) == "/history"
            with pytest.raises(RpcError, match="not found"):
                await other.get(task)


async def test_a_run_outlasts_a_restart_of_the_database(environment, url, model, postgresql):
    model.script = in_turn(held := Blocked("done"))
    async with serve(environment(DATABASE_URL=url)) as agent:
        sending = asyncio.create_task(agent.send("Hello"))
        await until(held.reached.is_set)
        await asyncio.to_thread(postgresql.stop)
        try:
            held.release()
            assert (await agent.http.get("readyz")).status_code == 503
            assert (await agent.http.get("healthz")).status_code == 200
            with pytest.raises(RpcError, match="database is unavailable"):
                await agent.send("Anyone?")
        finally:
            await asyncio.to_thread(postgresql.start)
        assert answer_of(await sending) == "done"
        assert (await agent.http.get("readyz")).status_code == 200
    assert len(model.requests) == 1
