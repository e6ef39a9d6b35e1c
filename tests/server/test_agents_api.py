"""GET and POST /api/agents."""

import json

import pytest

from hack.scripted_model import Blocked, Call, Say, Status, in_turn
from tests.support.server.agent_servers import serve, state_of


async def ask(agent, **fields):
    response = await agent.http.post(
        "api/agents", json={"agent": "helper", "prompt": "Hi"} | fields
    )
    assert response.headers["content-type"].startswith("text/event-stream")
    assert response.headers["cache-control"] == "no-cache, no-transform"
    *events, rest = response.text.split("\n\n")
    assert rest == ""
    return [json.loads(event.removeprefix("data: ")) for event in events]


async def test_each_response_is_an_event_and_the_last_sums_up(environment, model):
    read = Call("read_file", {"path": "tea.md"})
    model.script = in_turn(Say("Let me look.", [read]), read, "Three minutes.")
    settings = environment(MODEL_PRICE_INPUT=1000, MODEL_PRICE_OUTPUT=2000)
    async with serve(settings, knowledge={"tea.md": b"Steep briefly."}) as agent:
        assert (await agent.http.get("api/agents")).json() == {"agents": ["helper"]}
        *texts, last = await ask(agent)

    assert texts == [{"text": "Let me look."}, {"text": "Three minutes."}]
    assert last["metadata"].pop("duration_ms") >= 0
    metadata = {"cost": pytest.approx(0.06), "filesRead": ["knowledge/tea.md"] * 2, "tokens": 45}
    assert last == {"done": True, "agent": "helper", "metadata": metadata}


async def test_the_history_loses_blank_turns_and_a_leading_answer(environment, model):
    turns = [("assistant", "Welcome"), ("user", "a"), ("user", " "), ("assistant", "b")]
    async with serve(environment()) as agent:
        await ask(agent, history=[{"role": role, "content": text} for role, text in turns])
    assert [turn.text for turn in model.requests[0].messages] == ["a", "b", "Hi"]


async def test_a_failed_run_ends_with_its_reason(environment, model):
    async with serve(environment(AGENT_MAX_TURNS=2)) as agent:
        for answer, word in ((Call("ui_catalog"), "error_max_turns"), (Status(400), "failed")):
            model.script = in_turn(answer)
            assert await ask(agent) == [{"error": word, "agent": "helper"}]


async def test_a_question_is_text_and_leaves_no_task_waiting(environment):
    async with serve(environment()) as agent:
        question, last = await ask(agent, prompt='/call ask_user {"question": "Sure?"}')
        assert [state_of(task) for task in await agent.tasks()] == ["CANCELED"]
    assert (question, last["done"]) == ({"text": "Sure?"}, True)


async def test_bad_requests_and_other_origins_are_refused(environment, model):
    good = {"agent": "helper", "prompt": "Hi"}
    changes = [
        {"agent": "other"},
        {"prompt": "  "},
        {"prompt": "x" * 4001},
        {"prompt": "\ud800"},
        {"history": [{"role": "system", "content": "x"}]},
        {"history": [{"role": "user", "content": "x"}] * 21},
    ]
    async with serve(environment()) as agent:
        for body in ["{", "[]", *(json.dumps(good | change) for change in changes)]:
            response = await agent.http.post("api/agents", content=body)
            assert (response.status_code, response.json()) == (400, {"error": "invalid request"})
        assert model.requests == []
        for origin, status in (("http://elsewhere.test", 403), (agent.url.rstrip("/"), 200)):
            response = await agent.http.post("api/agents", json=good, headers={"Origin": origin})
            assert response.status_code == status


async def test_a_client_that_leaves_early_leaves_no_task_waiting(environment, model):
    model.script = in_turn(held := Blocked(Call("ask_user", {"question": "Sure?"})))
    async with serve(environment()) as agent:
        body = {"agent": "helper", "prompt": "Hi"}
        async with agent.http.stream("POST", "api/agents", json=body):
            (task,) = await agent.tasks()
        held.release()
        assert state_of(await agent.settled(task)) == "CANCELED"
