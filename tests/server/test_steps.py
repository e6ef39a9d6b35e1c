"""A run's tool calls: who sees how much of them, live and afterwards, and the audit line."""

import pytest

from agentfolder.folder.definition import HookEvent
from agentfolder.server.loop import tool_steps
from agentfolder.server.web.a2a import tasks
from hack.scripted_model import Call, Say, Status, in_turn
from tests.support.mcp.recording_server import note
from tests.support.server.agent_servers import (
    MODEL_KEY,
    TOKEN,
    AgentClient,
    ServerProcess,
    message,
    serve,
    state_of,
    until,
)
from tests.support.server.guarded_agents import ASK, decide, guarded_agent, steps_in, via_clerk

NAMES = {"id", "tool", "ok", "ms"}
FULL = {"a2a": {"steps": "full"}}


@pytest.mark.parametrize(
    ("steps", "ui", "keys"),
    [
        (None, 0, None),
        (None, 1, NAMES),
        ("none", 1, None),
        ("names", 0, NAMES),
        ("full", 0, NAMES | {"arguments", "result"}),
    ],
)
async def test_a_caller_sees_what_the_spec_says_and_an_admin_sees_all(
    environment, tmp_path, steps, ui, keys
):
    async with guarded_agent(
        environment, tmp_path, {"a2a": {"steps": steps}}, AGENT_UI=ui
    ) as agent:
        task = await agent.alice.send(note("a"))
        assert list(map(steps_in, await agent.alice.tasks())) == [steps_in(task)]
        (seen,) = await agent.root.tasks()

    assert [step.keys() for step in steps_in(task)] == ([keys] if keys else [])
    assert "caller" not in task["metadata"] and seen["metadata"]["caller"] == "alice"
    (step,) = steps_in(seen)
    assert step.pop("ms") >= 0
    details = {"arguments": {"text": "a"}, "result": "noted a"}
    assert step == {"id": "1.1", "tool": "ledger__note", "ok": True, **details}


async def test_a_folder_on_the_command_line_shows_them_in_full(environment, tmp_path):
    settings = environment()
    with ServerProcess(settings, tmp_path, settings["ADAM_AGENT_DIR"]) as server:
        (step,) = steps_in(await (await server.ready()).send("/call ui_catalog {}"))
    assert step["arguments"] == {} and "no screen" in step["result"]


async def test_steps_outlive_a_run_that_failed_or_was_cancelled(
    environment, tmp_path, model, database_url
):
    async with guarded_agent(environment, tmp_path, FULL, DATABASE_URL=database_url) as agent:
        cancelled = await agent.start(via_clerk(note("a"), note("slow b")))
        await until(lambda: len(agent.recorder.notes) == 2)
        await agent.call("CancelTask", id=cancelled["id"])
        model.script = in_turn(Call("invented", "{not json\0"), Status(400))
        failed = await agent.send("Go")
        cancelled = await agent.get(cancelled)

    assert [(step["id"], step["tool"], step["ok"]) for step in steps_in(cancelled)] == [
        ("1.1", "clerk", False),
        ("1.1/1.1", "ledger__note", True),
        ("1.1/2.1", "ledger__note", False),
    ]
    (step,) = steps_in(failed)
    assert (state_of(failed), step["ok"], step["arguments"]) == ("FAILED", False, "{not json\ufffd")


@pytest.mark.parametrize("stop", [None, "odd \ud83d"])
async def test_half_a_character_leaves_every_run_readable(environment, tmp_path, model, stop):
    call = Call("ledger__note", '{"\\ud83d": "\\ud83d"}')
    model.script = in_turn(Say("a \ud83d", [call]), Say("b \ud83d", stop=stop))
    async with guarded_agent(environment, tmp_path, FULL) as agent:
        events = [e async for e in agent.stream("SendStreamingMessage", message=message("Go"))]
        (task,) = await agent.root.tasks()
    assert state_of(events[-1]["statusUpdate"]) == ("FAILED" if stop else "COMPLETED")
    assert [entry["parts"][0]["text"] for entry in task["history"]] == ["Go", "a ?", "b ?"]
    assert steps_in(task)[0]["arguments"] == call.arguments


async def test_a_complaint_about_arguments_is_masked(environment, tmp_path, model):
    model.script = in_turn(Call("clerk", {"message": [MODEL_KEY]}), "Done.")
    async with guarded_agent(environment, tmp_path, FULL) as agent:
        (step,) = steps_in(await agent.send("Go"))
    assert "['[redacted]'] is not of type" in step["result"]


async def test_a_call_that_a_hook_blocks_is_a_step(environment):
    hooks = {HookEvent.PRE_TOOL: ("echo Not today. >&2; exit 2",)}
    async with serve(environment(AGENT_ALLOW_SHELL=1), values=FULL, hooks=hooks) as agent:
        (step,) = steps_in(await agent.send("/call ui_catalog {}"))
    assert (step["ok"], step["result"]) == (False, "Not today.")


async def test_steps_are_masked_and_bounded(environment, tmp_path, model, monkeypatch):
    monkeypatch.setattr(tool_steps, "DETAILED_STEPS", 3)
    monkeypatch.setattr(tasks, "MAX_LISTED_STEPS", 3)
    texts = ["first", MODEL_KEY, "x" * 1985 + MODEL_KEY + "x" * 9000, "late"]
    model.script = in_turn(Say(calls=[Call("ledger__note", {"text": t}) for t in texts]), "Done.")
    async with guarded_agent(environment, tmp_path, FULL) as agent:
        task = await agent.send("Go")

    masked, long, late = steps_in(task)
    assert (masked["arguments"], masked["result"]) == ({"text": "[redacted]"}, "noted [redacted]")
    for detail in (long["arguments"], long["result"]):
        assert len(detail) < 2050 and "[cut: " in detail and MODEL_KEY[:4] not in detail
    assert (late.keys(), task["metadata"]["stepsOmitted"]) == (NAMES, 1)


async def test_a_stream_shows_each_step_as_it_starts_and_ends(
    environment, tmp_path, model, postgresql
):
    model.script = in_turn(Say("Let me look.", [Call("ledger__note", {"text": "slow"})]), "Done.")
    url, values = postgresql.new_database(), {"a2a": {"steps": "names"}}
    async with (
        guarded_agent(environment, tmp_path, values, DATABASE_URL=url) as worker,
        serve(environment(DATABASE_URL=url, ROLE="control-plane"), values=values) as agent,
    ):
        updates = []
        async for event in agent.stream("SendStreamingMessage", message=message("Go")):
            updates += [event["statusUpdate"]] if "statusUpdate" in event else []
            if steps_in(event.get("statusUpdate", {})):
                worker.recorder.released.set()

    said = [update["status"]["message"] for update in updates if "message" in update["status"]]
    assert [entry["parts"] for entry in said] == [[{"text": "Let me look."}]]
    started, finished, last = filter(steps_in, updates)
    assert steps_in(started) == [{"id": "1.1", "tool": "ledger__note"}]
    assert steps_in(finished) == steps_in(last) and steps_in(last)[0]["ok"]
    assert (state_of(last), last["metadata"]["tokens"]) == ("COMPLETED", 30)


async def test_each_run_logs_one_audit_line_without_its_text(environment, tmp_path, caplog):
    caplog.set_level("INFO", "agentfolder")
    prices = {"MODEL_PRICE_INPUT": 1000, "MODEL_PRICE_OUTPUT": 2000}
    async with guarded_agent(environment, tmp_path, ASK, **prices) as agent:
        done = await decide(agent.root, await agent.alice.send(note("private")))
        waiting = await agent.bob.send(note("private"))
        await agent.root.call("CancelTask", id=waiting["id"])
        await AgentClient(agent.url, TOKEN).send("/status 400")

    lines = [record for record in caplog.records if record.message == "audit"]
    assert [(line.caller, line.outcome, line.tools, line.tokens) for line in lines] == [
        ("alice", "completed", ["ledger__note"], 30),
        ("bob", "canceled", [], 15),
        ("token#0", "failed", [], 0),
    ]
    (loaded,) = [record for record in caplog.records if record.message == "agent files"]
    first = lines[0]
    assert (first.task, first.revision, first.cost) == (done["id"], loaded.digest, 0.04)
    assert first.approvals == [{"tool": "ledger__note", "approved": True, "by": "root"}]
    assert "private" not in str([vars(line) for line in lines])
