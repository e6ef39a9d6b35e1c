"""Workers take turns between callers, and each caller may queue only so much."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from hack.scripted_model import Blocked
from tests.support.server.agent_servers import (
    OTHER_TOKEN,
    AgentClient,
    RpcError,
    answer_of,
    serve,
    until,
)


@pytest.fixture
def held(model):
    """The answer to the prompt `hold`, which keeps its worker busy. Others get theirs at once."""
    held = Blocked("done")
    model.script = lambda request: held if request.prompt == "hold" else "done"
    return held


@pytest.fixture
def two_callers(environment, database_url, held):
    """The clients of two callers, on a server with one worker."""

    @asynccontextmanager
    async def start(**variables):
        async with serve(environment(DATABASE_URL=database_url, WORKERS=1, **variables)) as agent:
            try:
                yield agent, AgentClient(agent.url, OTHER_TOKEN)
            finally:
                held.release()

    return start


async def queue(agent, prompts):
    return [await agent.start(prompt) for prompt in prompts]


async def prompts_once_released(model, held, count):
    """The prompts in the order in which they were run."""
    held.release()
    await until(lambda: len(model.requests) == count)
    return [request.prompt for request in model.requests]


async def test_one_message_does_not_wait_for_another_callers_queue(two_callers, model, held):
    async with two_callers() as (batch, other):
        await queue(batch, ["early"] * 5 + ["hold"] + ["batch"] * 10)
        await until(held.reached.is_set)
        await other.start("urgent")
        order = await prompts_once_released(model, held, 17)
    assert order[5:8] == ["hold", "batch", "urgent"]


async def test_a_late_burst_does_not_starve_an_earlier_caller(two_callers, model, held):
    async with two_callers() as (early, late):
        await queue(early, ["early"] * 5 + ["hold"] + ["early"] * 3)
        await until(held.reached.is_set)
        await queue(late, ["late"] * 8)
        order = await prompts_once_released(model, held, 17)
    assert order[6:] == ["early", "late"] * 3 + ["late"] * 5


async def test_a_caller_past_the_limit_is_refused_until_a_run_ends(two_callers, held):
    async with two_callers(MAX_QUEUED_RUNS=3) as (batch, other):
        await queue(batch, ["hold", "batch"])
        last = await batch.start("last", messageId="last")
        with pytest.raises(RpcError, match="3 runs queued, which is MAX_QUEUED_RUNS") as refusal:
            await batch.start("again", messageId="again")
        assert refusal.value.code == -32004
        plain = await batch.http.post("api/agents", json={"agent": "helper", "prompt": "Hello"})
        assert (plain.status_code, plain.json()["error"]) == (429, "MAX_QUEUED_RUNS")

        assert (await batch.start("last", messageId="last"))["id"] == last["id"]
        urgent = await other.start("urgent")
        await batch.call("CancelTask", id=last["id"])
        again = await batch.start("again", messageId="again")
        held.release()
        assert answer_of(await other.settled(urgent)) == "done"
        assert answer_of(await batch.settled(again)) == "done"


async def test_the_turns_and_the_limit_hold_over_replicas(environment, postgresql, model, held):
    settings = environment(DATABASE_URL=postgresql.new_database(), WORKERS=1, MAX_QUEUED_RUNS=5)
    async with serve(settings) as one, serve(settings | {"ROLE": "control-plane"}) as two:
        await one.start("hold")
        await until(held.reached.is_set)
        for replica in (one, two) * 2:
            await replica.start("batch")
        for replica in (one, two):
            with pytest.raises(RpcError, match="MAX_QUEUED_RUNS"):
                await replica.start("batch")
        for replica in (two, one):
            await AgentClient(replica.url, OTHER_TOKEN).start("other")
        order = await prompts_once_released(model, held, 7)
    assert order == ["hold", "batch", "other", "batch", "other", "batch", "batch"]


async def test_the_limit_holds_for_messages_that_arrive_together(environment, postgresql, held):
    settings = environment(DATABASE_URL=postgresql.new_database(), MAX_QUEUED_RUNS=3)
    async with serve(settings) as one, serve(settings) as two:
        burst = [replica.start("hold") for replica in (one, two) * 10]
        replies = await asyncio.gather(*burst, return_exceptions=True)
        held.release()
    assert sum(not isinstance(reply, RpcError) for reply in replies) == 3
