"""The conversations and unfinished runs that release 0.1.0 stored go on.

The database holds two agents, each named for the API that it spoke. Every response of their models
has a label, from which its reasoning, signatures and call ids are made.
"""

import json
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from tests.support.mcp.recording_server import recording_server
from tests.support.server.agent_servers import answer_of, instructions, serve, state_of
from tests.support.server.stored_runs import load_dump, sql

DUMP = Path(__file__).with_name("release_0_1_0.sql")
CUT_OFF = ("cut-off", "cut-off-in-subagent")
RUN_AGAIN = ["slow label", "slow stamp"]
FINISHED = [
    "user: Note tea and café",
    "assistant: Noting both.",
    "call_tea_1: ledger__note {'text': 'tea'}",
    "call_tea_2: ledger__note {'text': 'café'}",
    "call_tea_1 gave: noted tea",
    "call_tea_2 gave: noted café",
    "assistant: Both are noted.",
    "user: Look it up",
    "call_look_1: look {}",
    "call_look_1 gave: There is no tool named 'look'.",
    "assistant: I can't look.",
]

pytestmark = pytest.mark.parametrize("api", ["openai", "anthropic"])


@pytest.fixture
def upgraded(environment, database_url, model, api):
    """Serves a stored agent, once its cut-off runs have ended. `notes` are its tool's calls."""

    @asynccontextmanager
    async def start(name=api):
        await load_dump(database_url, DUMP)
        model.script = lambda request: f"Done: {request.prompt}"
        async with recording_server() as recorder:
            recorder.released.set()
            files = {
                "instructions.md": instructions(name=name),
                "mcp.json": recorder.mcp_json,
                "subagents/clerk/instructions.md": instructions(
                    'tools: ["ledger__note"]', name="clerk"
                ),
                "subagents/clerk/mcp.json": recorder.mcp_json,
            }
            variables = {"DATABASE_URL": database_url, "MODEL_API": api, "RUN_RETENTION_DAYS": 0}
            async with serve(environment(files, **variables)) as agent:
                agent.notes = recorder.notes
                for context in CUT_OFF:
                    await agent.settled(await task_in(agent, context))
                yield agent

    return start


async def task_in(agent, context):
    (task,) = await agent.tasks(contextId=context, includeArtifacts=True)
    return task


def request_for(model, prompt):
    (request,) = [request for request in model.requests if request.prompt == prompt]
    return request


def transcript(request):
    lines = []
    for turn in request.messages:
        if turn.role == "tool":
            lines.append(f"{turn.call_id} gave: {turn.text}")
        elif turn.text:
            lines.append(f"{turn.role}: {turn.text}")
        lines += [f"{call.id}: {call.name} {json.loads(call.source)}" for call in turn.calls]
    return lines


def assert_reasoning(request, *labels):
    """The first assistant messages carry the reasoning of the responses with these labels."""
    said = [message for message in request.body["messages"] if message["role"] == "assistant"]
    for message, label in zip(said[: len(labels)], labels, strict=True):
        thought = f"Thinking of {label}."
        if request.api == "openai":
            # This API wants reasoning back only with tool calls.
            assert "tool_calls" not in message or message["reasoning_content"] == thought
        else:
            assert message["content"][:2] == [
                {"type": "thinking", "thinking": thought, "signature": f"signature/{label}=="},
                {"type": "redacted_thinking", "data": f"redacted/{label}=="},
            ]


async def test_every_task_opens_whole(upgraded, api, tmp_path):
    await load_dump(original := f"sqlite://{tmp_path}/original.db", DUMP)
    rows = await sql(original, f"SELECT task FROM agentfolder_runs WHERE agent = '{api}'")
    async with upgraded() as agent:
        assert len(await agent.tasks()) == len(rows) == 5
        for stored in (json.loads(task) for (task,) in rows):
            task = await agent.get(stored)
            if stored["contextId"] in CUT_OFF:
                assert task["history"][:-1] == stored["history"]
                continue
            del task["status"]["timestamp"], stored["status"]["timestamp"]
            assert {field: task[field] for field in stored} == stored


async def test_a_conversation_goes_on_with_its_history_and_reasoning(upgraded, model):
    async with upgraded() as agent:
        assert answer_of(await agent.send("Again", contextId="finished")) == "Done: Again"
        await agent.send("Once more", contextId="finished")

    first, second = request_for(model, "Again"), request_for(model, "Once more")
    assert transcript(first) == [*FINISHED, "user: Again"]
    assert transcript(second) == [*transcript(first), "assistant: Done: Again", "user: Once more"]
    for request in (first, second):
        assert_reasoning(request, "tea", "noted", "look", "sorry")
    assert sorted(agent.notes) == RUN_AGAIN


async def test_a_conversation_goes_on_over_the_other_api(upgraded, model, api):
    async with upgraded("anthropic" if api == "openai" else "openai") as agent:
        await agent.send("Again", contextId="finished")
    request = request_for(model, "Again")
    assert transcript(request) == [*FINISHED, "user: Again"]
    assert "Thinking of" not in json.dumps(request.body)


async def test_a_run_that_waits_for_input_takes_its_answer(upgraded, model):
    async with upgraded() as agent:
        parked = await task_in(agent, "parked")
        assert state_of(parked) == "INPUT_REQUIRED"
        assert answer_of(await agent.send("Red", taskId=parked["id"])) == "Done: Paint it"

    request = request_for(model, "Paint it")
    assert transcript(request) == [
        "user: Paint it",
        "call_paint_1: ledger__note {'text': 'paint'}",
        "call_paint_1 gave: noted paint",
        "assistant: One question.",
        "call_colour_1: ledger__note {'text': 'brush'}",
        "call_colour_2: ask_user {'question': 'Which colour?'}",
        "call_colour_3: ledger__note {'text': 'ladder'}",
        "call_colour_1 gave: noted brush",
        "call_colour_2 gave: Red",
        "call_colour_3 gave: noted ladder",
    ]
    assert_reasoning(request, "paint", "colour")
    assert sorted(agent.notes) == ["ladder", *RUN_AGAIN]


async def test_cut_off_runs_repeat_only_the_calls_that_had_not_finished(upgraded, model):
    async with upgraded() as agent:
        answers = [answer_of(await task_in(agent, context)) for context in CUT_OFF]

    assert answers == ["Done: Pack up", "Done: Have it filed"]
    assert sorted(agent.notes) == RUN_AGAIN
    assert transcript(request_for(model, "Pack up")) == [
        "user: Pack up",
        "assistant: Packing.",
        "call_box_1: ledger__note {'text': 'box'}",
        "call_box_1 gave: noted box",
        "call_tape_1: ledger__note {'text': 'tape'}",
        "call_tape_2: ledger__note {'text': 'slow label'}",
        "call_tape_1 gave: noted tape",
        "call_tape_2 gave: noted slow label",
    ]
    assert request_for(model, "File it").results == ["noted folder", "noted slow stamp"]
    assert request_for(model, "Have it filed").results == ["Done: File it"]
    assert_reasoning(request_for(model, "Pack up"), "box", "tape")
    assert_reasoning(request_for(model, "File it"), "file")
    assert_reasoning(request_for(model, "Have it filed"), "clerk")
