"""Any replica answers any request of a chat."""

import asyncio

import openai
import pytest

from agentfolder.server.boot import lifecycle
from hack.scripted_model import Blocked, Call, Say, in_turn
from tests.support.server.agent_servers import serve, until
from tests.support.server.guarded_agents import ASK, guarded_agent
from tests.support.server.openai_clients import OPENAI, openai_client, say


@pytest.fixture
def url(postgresql):
    return postgresql.new_database()


async def test_two_servers_take_turns(environment, tmp_path, url, model):
    def script(request):
        if request.prompt == "Thanks.":
            return next(turn.text for turn in request.messages if turn.role == "tool")
        return "Done." if request.results else Say("On it.", [Call("ledger__note", {"text": "a"})])

    model.script, values = script, OPENAI | ASK
    async with guarded_agent(environment, tmp_path, values, DATABASE_URL=url) as first:
        # It has no workers, so its streams get no chunks.
        settings = environment(DATABASE_URL=url, ROLE="control-plane")
        async with serve(settings, values=values) as second:
            clients = [openai_client(server.url) for server in (second, first, second)]
            history = []
            for client, text in zip(clients, ("Note it.", "yes", "Thanks."), strict=True):
                history += [text, await say(client, *history, text, stream=True)]
            replayed = await say(clients[0], *history[:3])

    assert history[1].startswith("On it.\n\nMay the agent call `ledger__note`")
    assert (history[3], replayed, history[5]) == ("Done.", "Done.", "noted a")
    assert first.recorder.notes == ["a"]


async def test_a_nul_is_kept(environment, url):
    async with serve(environment(DATABASE_URL=url), values=OPENAI) as agent:
        client = openai_client(agent.url)
        first = await say(client, "a\0b", user="\0")
        assert await say(client, "a\0b", first, "/history", user="\0") == "a\0b\n/history"


async def test_a_server_that_stops_leaves_the_reply_to_another(
    environment, url, model, monkeypatch
):
    monkeypatch.setattr(lifecycle, "GRACE_SECONDS", 0)
    model.script = in_turn(held := Blocked("Done."))
    async with serve(environment(DATABASE_URL=url), values=OPENAI) as staying:
        settings = environment(DATABASE_URL=url, ROLE="control-plane")
        async with serve(settings, values=OPENAI) as stopping:
            first = asyncio.create_task(say(openai_client(stopping.url, max_retries=0), "Hello"))
            await until(held.reached.is_set)
        with pytest.raises(openai.InternalServerError, match="Send the same request again"):
            await first
        held.release()
        assert await say(openai_client(staying.url), "Hello") == "Done."

    assert len(model.requests) == 1
