"""A run, with its subagents, has limits on its steps, on what it stores and on what it holds."""

import asyncio

import pytest

from agentfolder.server.runs import run, workers
from agentfolder.server.store import leases, runs
from agentfolder.server.store.database import open_database
from agentfolder.server.store.records import Owner
from hack.scripted_model import Call, Say, in_turn
from tests.support.server.agent_servers import answer_of, instructions, serve, status_of

PAGE = "word " * 1000
FOLDER = {
    "instructions.md": instructions(),
    "skills/doc/SKILL.md": f"---\nname: doc\ndescription: Docs.\n---\n{PAGE}",
    "subagents/aide.md": instructions(name="aide", body="You are the aide."),
}
READ = Call("load_skill", {"name": "doc"})
ASK = Call("ask_user", {"question": "Sure?"})


async def test_the_steps_of_subagents_count_and_end_the_whole_run(environment, model, monkeypatch):
    monkeypatch.setattr(run, "MAX_STEPS", 6)
    delegate = Call("aide", {"message": "Go"})
    model.script = lambda request: Call("other") if "the aide" in request.system else delegate
    async with serve(environment(FOLDER)) as agent:
        task = await agent.send("Go")
    assert task["metadata"]["error"] == "error_run_too_large"
    assert "limit of 6 calls of models, tools and hooks" in status_of(task)
    assert len(model.requests) == 4


@pytest.mark.parametrize(
    ("limit", "response", "cause"),
    [
        ("MAX_STORED_BYTES", READ, "of stored results"),
        ("MAX_SHOWN_CHARACTERS", Say(PAGE, [Call("ui_catalog")]), "characters of text"),
    ],
)
async def test_sizes_add_up_across_a_wait(environment, model, monkeypatch, limit, response, cause):
    monkeypatch.setattr(run, limit, 3 * len(PAGE))
    model.script = in_turn(response, response, ASK, response)
    async with serve(environment(FOLDER)) as agent:
        task = await agent.send("yes", taskId=(await agent.send("Go"))["id"])
    assert cause in status_of(task)
    assert len(model.requests) == 4


async def test_a_replay_reads_long_results_one_at_a_time(
    environment, model, database_url, monkeypatch
):
    claimed, claim = [], leases.claim

    def recording_claim(*arguments):
        claimed.extend(found := claim(*arguments))
        return found

    monkeypatch.setattr(leases, "claim", recording_claim)
    model.script = in_turn(READ, READ, ASK, "Done.")
    async with serve(environment(FOLDER, DATABASE_URL=database_url)) as agent:
        task = await agent.send("yes", taskId=(await agent.send("Go"))["id"])

    assert answer_of(task) == "Done."
    assert [result.strip() for result in model.requests[-1].results] == [PAGE.strip()] * 2 + ["yes"]
    assert len(str(claimed[-1].journal)) < len(PAGE)


async def test_a_step_of_a_run_that_was_cancelled_meanwhile_is_not_done_again(tmp_path):
    async with open_database(tmp_path / "runs.db", lock_seconds=0) as database:
        new = runs.NewRun("run", Owner("helper", "0"), "token#0", "c")
        row = await database.transact(runs.insert, new, 1, 0)
        [claim] = await database.transact(leases.claim, "helper", "worker", 1, 60_000)
        await database.transact(leases.record_step, claim.lease, 0, "step", PAGE)
        await database.transact(runs.cancel, row, 0)
        with pytest.raises(leases.RunLeaseLostError):
            await database.transact(leases.read_step, claim.lease, "step")


async def test_runs_that_wait_keep_their_workers_once_they_hold_too_much():
    slots, half = workers._WorkerSlots(1, lambda: None), workers.MAX_RELEASED_CHARACTERS // 2
    await slots.take()
    async with slots.released(half):
        assert slots.free == 1
        await slots.take()
        async with slots.released(half):
            assert slots.free == 0
        async with slots.released(0):
            assert slots.free == 1
        slots.give_back(asyncio.current_task())
    async with slots.released(half):
        assert slots.free == 1
