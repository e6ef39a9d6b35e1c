"""A message that is sent again, as after a lost reply, has no second effect."""

import asyncio

import pytest

from tests.support.server.agent_servers import (
    OTHER_TOKEN,
    AgentClient,
    RpcError,
    answer_of,
    serve,
    status_of,
)

TIDY_UP = """/call ask_user {"question": "Send the draft?"}
/call ask_user {"question": "Delete all 4,000 orders?"}"""


@pytest.fixture
def settings(environment, database_url):
    return environment(DATABASE_URL=database_url)


async def test_a_prompt_starts_one_run_and_an_answer_answers_one_question(settings, model):
    async with serve(settings) as agent:
        task = await agent.send(TIDY_UP, messageId="prompt")
        assert await agent.send(TIDY_UP, messageId="prompt") == task

        second = await agent.send("yes", messageId="answer", taskId=task["id"])
        assert status_of(second) == "Delete all 4,000 orders?"
        assert await agent.send("yes", messageId="answer", taskId=task["id"]) == second

        ended = await agent.send("no", taskId=task["id"])
        assert answer_of(ended) == "yes\nno"
        assert await agent.send("yes", messageId="answer", taskId=task["id"]) == ended
    assert len(model.requests) == 3


async def test_it_is_recognised_after_a_restart(settings):
    async with serve(settings) as agent:
        task = await agent.send(TIDY_UP, messageId="prompt")
        second = await agent.send("yes", messageId="answer", taskId=task["id"])

    async with serve(settings) as agent:
        assert await agent.send(TIDY_UP, messageId="prompt") == second
        assert await agent.send("yes", messageId="answer", taskId=task["id"]) == second


async def send_copies(agents, text, **fields):
    first, *others = await asyncio.gather(*(agent.send(text, **fields) for agent in agents))
    assert others == [first] * len(others)
    return first


async def assert_copies_count_once(agents):
    task = await send_copies(agents, TIDY_UP, messageId="prompt")
    task = await send_copies(agents, "yes", messageId="answer", taskId=task["id"])
    assert status_of(task) == "Delete all 4,000 orders?"
    assert len(await agents[0].tasks()) == 1


async def test_copies_that_arrive_together_count_once(environment):
    async with serve(environment()) as agent:
        await assert_copies_count_once([agent] * 8)


async def test_copies_that_reach_two_replicas_together_count_once(environment, postgresql):
    settings = environment(DATABASE_URL=postgresql.new_database())
    async with serve(settings) as one, serve(settings) as two:
        await assert_copies_count_once([one, two] * 4)


async def test_another_caller_may_use_the_same_id(settings):
    async with serve(settings) as agent:
        other = AgentClient(agent.url, OTHER_TOKEN)
        task = await agent.send(TIDY_UP, messageId="prompt")
        assert (await other.send(TIDY_UP, messageId="prompt"))["id"] != task["id"]

        await agent.send("yes", messageId="answer", taskId=task["id"])
        with pytest.raises(RpcError, match="not found"):
            await other.send("yes", messageId="answer", taskId=task["id"])


async def test_a_client_may_give_different_messages_one_id(environment):
    async with serve(environment()) as agent:
        await agent.send("Hello", messageId="1", contextId="c")
        task = await agent.send("/history", messageId="1", contextId="c")
    assert answer_of(task) == "Hello\n/history"
