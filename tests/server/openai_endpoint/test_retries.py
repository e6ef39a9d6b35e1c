"""A retry runs no tool again, and a request that is made again on purpose does."""

import asyncio

import httpx2
import openai
import pytest

from agentfolder.server.web.openai import retries
from hack.scripted_model import Call, Status
from tests.support.mcp.recording_server import note
from tests.support.server.agent_servers import state_of, until
from tests.support.server.openai_clients import (
    BAD_GATEWAY,
    complete,
    losing_first_reply,
    say,
)

pytestmark = pytest.mark.asyncio(loop_scope="module")
# As from LangChain, which retries around the SDK.
UNDECLARED = {"x-stainless-retry-count": "0"}


@pytest.fixture
def tries(monkeypatch):
    """Counts the requests that have looked for an earlier run, or left one for a retry."""
    counts = {"join_earlier": 0, "keep_for_retry": 0}

    def count(name, method):
        async def counted(*arguments):
            result = await method(*arguments)
            counts[name] += 1
            return result

        monkeypatch.setattr(retries.RequestTries, name, counted)

    for name in counts:
        count(name, getattr(retries.RequestTries, name))
    return counts


async def give_up(agent, client, tries, **fields):
    """Send a request, and close its connection while the tool runs."""
    request = asyncio.create_task(say(client, note("slow"), **fields))
    await until(lambda: agent.recorder.notes)
    request.cancel()
    await until(lambda: tries["keep_for_retry"])


async def latest_state(agent):
    return state_of((await agent.alice.tasks(pageSize=1))[0])


async def test_the_same_request_on_purpose_is_a_new_run(agent, client):
    assert [await say(client, note("tea")) for _ in range(2)] == ["noted tea"] * 2
    assert agent.recorder.notes == ["tea", "tea"]


@pytest.mark.parametrize("stream", [False, True])
async def test_a_reply_that_a_proxy_loses(agent, connect, stream):
    async def whole_reply(replies):
        await replies.readuntil(b'"finish_reason":"stop"')

    async with losing_first_reply(agent.url, whole_reply) as url:
        assert await say(connect(url), note("tea"), stream=stream) == "noted tea"
    assert agent.recorder.notes == ["tea"]


@pytest.mark.parametrize(
    ("instead", "fields"),
    [(b"", {}), (BAD_GATEWAY, {"stream": True})],
    ids=["cut", "502 for a stream"],
)
async def test_a_proxy_that_gives_up_during_a_call(
    agent, connect, tries, monkeypatch, instead, fields
):
    cancel, has_looked = retries.RequestTries.cancel_unless_retried, []

    async def once_retried(*arguments):
        await until(lambda: tries["join_earlier"] == 2)
        has_looked.append(await cancel(*arguments))

    async def call_has_started(_):
        await until(lambda: agent.recorder.notes)

    monkeypatch.setattr(retries, "CANCEL_AFTER_SECONDS", 0)
    monkeypatch.setattr(retries.RequestTries, "cancel_unless_retried", once_retried)
    async with losing_first_reply(agent.url, call_has_started, instead=instead) as url:
        reply = asyncio.create_task(say(connect(url), note("slow"), **fields))
        await until(lambda: has_looked if fields else tries["join_earlier"] == 2)
        agent.recorder.released.set()
        assert await reply == "noted slow"
    assert agent.recorder.notes == ["slow"]


async def test_the_time_out_of_the_sdk(agent, client, tries):
    class TimingOutOnce(httpx2.AsyncHTTPTransport):
        async def handle_async_request(self, request):
            sending = asyncio.create_task(super().handle_async_request(request))
            if agent.recorder.notes:
                return await sending
            await until(lambda: agent.recorder.notes)
            sending.cancel()
            raise httpx2.ReadTimeout("timed out")

    http = httpx2.AsyncClient(transport=TimingOutOnce(verify=False))
    reply = asyncio.create_task(say(client.with_options(http_client=http), note("slow")))
    await until(lambda: tries["join_earlier"] == 2)
    agent.recorder.released.set()

    assert (await reply, agent.recorder.notes) == ("noted slow", ["slow"])


async def test_a_retry_that_does_not_say_so_gets_the_undelivered_reply(agent, client, tries):
    await give_up(agent, client, tries)
    agent.recorder.released.set()

    assert await say(client, note("slow"), extra_headers=UNDECLARED) == "noted slow"
    assert agent.recorder.notes == ["slow"]
    await say(client, note("slow"))
    assert agent.recorder.notes == ["slow", "slow"]


async def test_an_old_undelivered_reply_is_not_given(agent, client, tries, monkeypatch):
    await give_up(agent, client, tries)
    agent.recorder.released.set()
    await agent.alice.settled((await agent.alice.tasks(pageSize=1))[0])
    monkeypatch.setattr(retries, "UNDECLARED_RETRY_MS", -1)

    await say(client, note("slow"))
    assert agent.recorder.notes == ["slow", "slow"]


async def test_an_idempotency_key_decides_alone(agent, client):
    async def run_of(key, text="tea"):
        reply = await complete(client, note(text), extra_headers={"Idempotency-Key": key})
        return reply.agentfolder["run"]

    first, second = await asyncio.gather(run_of("a"), run_of("a"))
    assert first == second == await run_of("a")
    assert len({first, await run_of("b"), await run_of("a", "gold")}) == 3
    assert agent.recorder.notes == ["tea", "tea", "gold"]


async def test_stop_cancels_a_streamed_run(agent, client, tries, monkeypatch):
    async def is_cancelled():
        return await latest_state(agent) == "CANCELED"

    monkeypatch.setattr(retries, "CANCEL_AFTER_SECONDS", 0)
    await give_up(agent, client, tries, stream=True)
    await until(is_cancelled)
    agent.recorder.released.set()

    with pytest.raises(openai.BadRequestError, match="canceled"):
        await say(client, note("slow"), extra_headers={"x-stainless-retry-count": "1"})
    assert await say(client, note("slow"), stream=True) == "noted slow"
    assert agent.recorder.notes == ["slow", "slow"]


async def test_a_failure_after_a_call_has_a_status_that_no_client_retries(agent, client):
    call = Call("ledger__note", {"text": "tea"})
    agent.model.script = lambda request: Status(401) if request.results else call

    with pytest.raises(openai.BadRequestError) as failure:
        await say(client, "Note it.")
    assert (failure.value.code, agent.recorder.notes) == ("failed", ["tea"])
