"""A killed server's runs go on from their last finished step."""

import asyncio
import json
import signal
from collections import Counter

import pytest

from agentfolder.server.boot import lifecycle
from hack.scripted_model import Blocked, follow_directives, in_turn
from tests.support.mcp.recording_server import note, recording_server
from tests.support.server.agent_servers import (
    ServerProcess,
    answer_of,
    instructions,
    message,
    serve,
    state_of,
    status_of,
    until,
)
from tests.support.server.stored_runs import sql


def team(recorder):
    return {
        "instructions.md": instructions(),
        "mcp.json": recorder.mcp_json,
        "subagents/clerk/instructions.md": instructions("tools: ['*']", name="clerk"),
        "subagents/clerk/mcp.json": recorder.mcp_json,
    }


def delegate(*lines):
    return f"/call clerk {json.dumps({'message': chr(10).join(lines)})}"


async def test_a_kill_at_any_step_repeats_only_that_step(
    environment, database_url, model, tmp_path
):
    def script(request):
        answer = follow_directives(request)
        if request.prompt.endswith("think") and request.results and not killed:
            thinking.append(Blocked())
            return thinking[-1]
        return answer

    model.script, thinking, killed = script, [], False
    prompts = {
        "model": f"{note('a')}\nthink",
        "tool": f"{note('b')}\n{note('slow c')}",
        "subagent's model": f"{note('d')}\n{delegate(note('e'), 'think')}",
        "subagent's tool": delegate(note("f"), note("slow g")),
        "question": f'{note("h")}\n/call ask_user {{"question": "Sure?"}}',
    }
    async with recording_server() as recorder:
        settings = environment(
            team(recorder), DATABASE_URL=database_url, WORKERS=5, RUN_LEASE_SECS=3
        )
        with ServerProcess(settings, tmp_path) as server:
            agent = await server.ready()
            tasks = {step: await agent.start(prompt) for step, prompt in prompts.items()}
            assert status_of(await agent.settled(tasks["question"])) == "Sure?"
            await until(lambda: len(thinking) == 2 and {"slow c", "slow g"} <= set(recorder.notes))
        killed = True
        recorder.released.set()

        async with serve(settings) as agent:
            await agent.send("yes", taskId=tasks["question"]["id"])
            answers = {step: answer_of(await agent.settled(task)) for step, task in tasks.items()}

    assert answers == {
        "model": "noted a",
        "tool": "noted b\nnoted slow c",
        "subagent's model": "noted d\nnoted e",
        "subagent's tool": "noted f\nnoted slow g",
        "question": "noted h\nyes",
    }
    assert Counter(recorder.notes) == dict.fromkeys("abdefh", 1) | {"slow c": 2, "slow g": 2}
    asked = Counter((request.prompt, len(request.results)) for request in model.requests)
    repeated = {step: count for step, count in asked.items() if count > 1}
    assert repeated == {(prompts["model"], 1): 2, (f"{note('e')}\nthink", 1): 2}
    assert await sql(database_url, "SELECT * FROM agentfolder_journal") == []


async def test_sigterm_finishes_the_step_and_leaves_the_rest(environment, model, tmp_path):
    async with recording_server() as recorder:
        settings = environment(team(recorder))
        with ServerProcess(settings, tmp_path) as server:
            agent = await server.ready()
            task = await agent.start(f"{note('slow a')}\n{note('b')}")
            await until(lambda: recorder.notes)
            server.process.send_signal(signal.SIGTERM)
            await until(lambda: server.logged("draining"))
            recorder.released.set()
            assert await server.exit_code() == 0
        assert (recorder.notes, len(model.requests), server.stderr) == (["slow a"], 1, "")

        async with serve(settings) as agent:
            assert answer_of(await agent.settled(task)) == "noted slow a\nnoted b"
    assert recorder.notes == ["slow a", "b"]


async def test_callers_that_outwait_the_grace_period_learn_where_their_task_stands(
    environment, model, monkeypatch
):
    async def streaming(agent):
        return [e async for e in agent.stream("SendStreamingMessage", message=message("two"))]

    async def callers(agent):
        plain = agent.http.post("api/agents", json={"agent": "helper", "prompt": "three"})
        try:
            return await asyncio.gather(agent.send("one"), streaming(agent), plain)
        finally:
            slow.release()

    monkeypatch.setattr(lifecycle, "GRACE_SECONDS", 0.1)
    model.script = in_turn(slow := Blocked("At last."))
    async with serve(environment()) as agent:
        waiting = asyncio.create_task(callers(agent))
        await until(lambda: len(model.requests) == 3)
    task, events, plain = await waiting

    assert state_of(task) == state_of(events[-1]["statusUpdate"]) == "WORKING"
    assert plain.text == 'data: {"error":"unavailable","agent":"helper"}\n\n'
    async with serve(environment()) as agent:
        assert answer_of(await agent.settled(task)) == "At last."
    assert len(model.requests) == 3


async def test_a_run_that_waits_for_input_survives_an_edit_of_the_folder(environment, model):
    async with serve(environment()) as agent:
        task = await agent.send('/call ask_user {"question": "Sure?"}')

    edited = {"instructions.md": instructions("tools: []", "You are new.")}
    async with serve(environment(edited)) as agent:
        assert answer_of(await agent.send("yes", taskId=task["id"])) == "yes"
    assert [request.system for request in model.requests] == ["You are a helper.", "You are new."]


@pytest.mark.parametrize(("attempts", "state"), [(4, "COMPLETED"), (5, "FAILED")])
async def test_a_run_that_keeps_killing_its_worker_is_given_up(environment, attempts, state):
    settings = environment()
    async with serve(settings) as agent:
        task = await agent.send("Hello")
    crashed = f"UPDATE agentfolder_runs SET state = 'working', attempts = {attempts}"
    await sql(settings["DATABASE_URL"], crashed)

    async with serve(settings) as agent:
        assert state_of(await agent.settled(task)) == state
