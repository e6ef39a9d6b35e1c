"""Messages, the history of a context, and questions that make a task wait for input."""

import asyncio

import pytest

from hack.scripted_model import Blocked, Status, in_turn
from tests.support.server.agent_servers import (
    MODEL_KEY,
    OTHER_TOKEN,
    AgentClient,
    RpcError,
    answer_of,
    serve,
    state_of,
    status_of,
    until,
)

ASK = '/call ask_user {"question": "Which colour?"}'


@pytest.mark.parametrize("api", ["openai", "anthropic"])
async def test_the_model_answers_with_the_folders_prompt(environment, model, api):
    model.script = in_turn("Hello to you.")
    async with serve(environment(MODEL_API=api)) as agent:
        task = await agent.send("Hello")

    assert answer_of(task) == "Hello to you."
    assert [entry["role"] for entry in task["history"]] == ["ROLE_USER", "ROLE_AGENT"]
    (request,) = model.requests
    assert (request.api, request.model) == (api, "scripted")
    assert (request.system, request.prompt) == ("You are a helper.", "Hello")
    assert request.headers["authorization"] == f"Bearer {MODEL_KEY}"


async def test_a_context_keeps_its_history_for_its_caller_alone(environment, database_url):
    async with serve(environment(DATABASE_URL=database_url)) as agent:
        context = (await agent.send("one"))["contextId"]
        await agent.send("elsewhere")
        other = AgentClient(agent.url, OTHER_TOKEN)

        assert answer_of(await other.send("/history", contextId=context)) == "/history"
        assert answer_of(await agent.send("/history", contextId=context)) == "one\n/history"


async def test_the_runs_of_a_context_take_turns(environment, database_url, model):
    first = Blocked("first answer")
    model.script = lambda request: first if request.prompt == "one" else "later answer"
    async with serve(environment(DATABASE_URL=database_url)) as agent:
        await agent.start("one", contextId="shared")
        second = await agent.start("two", contextId="shared")
        await until(first.reached.is_set)
        await agent.send("another context is not held up")
        assert state_of(await agent.get(second)) == "SUBMITTED"
        first.release()
        await agent.settled(second)

    assert [turn.text for turn in model.requests[-1].messages] == ["one", "first answer", "two"]


async def test_a_failed_run_leaves_the_history_as_it_was(environment, model):
    model.script = in_turn("fine", Status(400), "fine again")
    async with serve(environment()) as agent:
        states = [state_of(await agent.send(text, contextId="c")) for text in ("a", "b", "c")]

    assert states == ["COMPLETED", "FAILED", "COMPLETED"]
    assert [turn.text for turn in model.requests[-1].messages] == ["a", "fine", "c"]


async def test_the_task_waits_until_each_question_is_answered(environment, database_url, model):
    async with serve(environment(DATABASE_URL=database_url, WORKERS=1)) as agent:
        task = await agent.send(f'{ASK}\n/call ask_user {{"question": "Which size?"}}')
        assert (state_of(task), status_of(task)) == ("INPUT_REQUIRED", "Which colour?")
        assert answer_of(await agent.send("/history")) == "/history"

        assert status_of(await agent.send("red", taskId=task["id"])) == "Which size?"
        task = await agent.send("large", taskId=task["id"], contextId=task["contextId"])

    assert answer_of(task) == "red\nlarge"
    assert "message" not in task["status"]
    assert len(model.requests) == 4


async def test_only_one_of_two_answers_is_taken(environment, database_url):
    async with serve(environment(DATABASE_URL=database_url)) as agent:
        task = await agent.send(ASK)
        answers = (agent.send(colour, taskId=task["id"]) for colour in ("red", "blue"))
        results = await asyncio.gather(*answers, return_exceptions=True)

    assert [result.code for result in results if isinstance(result, RpcError)] == [-32004]


async def test_an_answer_in_another_context_is_refused(environment):
    async with serve(environment()) as agent:
        task = await agent.send(ASK)
        with pytest.raises(RpcError, match="another context"):
            await agent.send("red", taskId=task["id"], contextId="other")
        assert answer_of(await agent.send("red", taskId=task["id"])) == "red"


async def test_data_parts_reach_the_model_as_json(environment, model):
    async with serve(environment()) as agent:
        await agent.send("", parts=[{"text": "Look:"}, {"data": {"thé": [7, 0.5, 1e300]}}])

    assert model.requests[0].prompt == 'Look:\n{"thé": [7, 0.5, 1e+300]}'


async def test_any_text_is_stored(environment, database_url, model):
    text = "nul \0, 'quotes', :colon, %s and 🍵"
    model.script = lambda request: request.prompt
    async with serve(environment(DATABASE_URL=database_url)) as agent:
        task = await agent.send(text, contextId="'; -- :x")
        assert answer_of(await agent.get(task)) == text


async def test_many_runs_go_on_at_once(environment, database_url, model):
    model.script = in_turn(together := Blocked("done"))
    async with serve(environment(DATABASE_URL=database_url, WORKERS=50)) as agent:
        sending = asyncio.gather(*(agent.send(str(number)) for number in range(60)))
        await until(lambda: len(model.requests) >= 50)
        assert len(model.requests) == 50
        together.release()
        assert [answer_of(task) for task in await sending] == ["done"] * 60
