"""A call that takes long: progress, a client that leaves, and a server that stops."""

import asyncio
from contextlib import suppress

import pytest

from agentfolder.server.boot import lifecycle
from agentfolder.server.web.mcp import ask as ask_module
from agentfolder.server.web.mcp import progress
from hack.scripted_model import Blocked, Call, in_turn
from tests.support.mcp.endpoint_clients import MCP, ask, mcp_client
from tests.support.server.agent_servers import answer_of, serve, state_of, until


class Progress(list):
    """A progress callback, which keeps the messages."""

    latest = 0

    async def __call__(self, number, _, message):
        self.append(message if number > self.latest else "out of order")
        self.latest = number


async def leave(client, message, earlier=None):
    """Cancel a call once the agent has taken it."""
    seen = Progress()
    call = asyncio.create_task(ask(client, message, earlier, progress_callback=seen))
    await until(lambda: seen)
    call.cancel()
    with suppress(asyncio.CancelledError):
        await call
    return {"conversation": seen[0].split()[-1]}


@pytest.mark.parametrize(("steps", "named"), [("none", []), ("full", ["Calling ui_catalog"])])
async def test_progress_goes_on_and_names_tools_as_steps_allow(
    environment, model, monkeypatch, steps, named
):
    monkeypatch.setattr(progress, "HEARTBEAT_SECONDS", 0.01)
    monkeypatch.setattr(ask_module, "SILENT_SECONDS", 0)
    model.script = in_turn(Call("ui_catalog"), slow := Blocked("At last."))
    values, seen = MCP | {"a2a": {"steps": steps}}, Progress()
    async with serve(environment(), values=values) as agent, mcp_client(agent) as client:
        call = asyncio.create_task(ask(client, "Go", progress_callback=seen))
        await until(lambda: slow.reached.is_set() and seen.count("Still working") > 2)
        slow.release()
        result = await call
    assert result["answer"] == "At last."
    others = [message for message in seen if message != "Still working"]
    assert others == [f"Working in conversation {result['conversation']}", *named]


async def test_without_progress_a_call_ends_in_time_and_the_run_goes_on(
    environment, model, monkeypatch
):
    monkeypatch.setattr(ask_module, "SILENT_SECONDS", 0.01)
    model.script = in_turn(slow := Blocked("At last."))
    async with serve(environment(), values=MCP) as agent, mcp_client(agent) as client:
        working = await ask(client, "Go")
        assert working["status"] == "working"
        assert "an empty message" in working["next"]
        assert "was not sent" in (await ask(client, "Go", working))["error"]
        monkeypatch.undo()
        await leave(client, "", working)  # Such a call only stops waiting.
        slow.release()
        assert (await ask(client, "", working))["answer"] == "At last."
    assert len(model.requests) == 1


async def test_a_cancelled_call_cancels_its_run(environment, model):
    model.script = in_turn(Blocked("Never."))
    async with serve(environment(), values=MCP) as agent, mcp_client(agent) as client:
        left = await leave(client, "Go")
        assert (await ask(client, "", left))["cause"] == "canceled"
        assert [state_of(task) for task in await agent.tasks()] == ["CANCELED"]


async def test_in_older_protocols_a_closed_stream_cancels_nothing(environment, model):
    model.script = in_turn(slow := Blocked("At last."))
    async with serve(environment(), values=MCP) as agent:
        async with mcp_client(agent, mode="legacy") as client:
            await leave(client, "Go")
        [task] = await agent.tasks()
        slow.release()
        assert answer_of(await agent.settled(task)) == "At last."


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_server_that_stops_says_how_to_get_the_answer(
    environment, model, monkeypatch, mode
):
    async def call(agent):
        try:
            async with mcp_client(agent, mode=mode) as client:
                await client.list_tools()
                return await ask(client, "Go")
        finally:
            slow.release()

    monkeypatch.setattr(lifecycle, "GRACE_SECONDS", 0.1)
    model.script = in_turn(slow := Blocked("At last."))
    async with serve(environment(), values=MCP) as agent:
        waiting = asyncio.create_task(call(agent))
        await until(slow.reached.is_set)
    working = await waiting

    assert working["status"] == "working"
    async with serve(environment(), values=MCP) as agent, mcp_client(agent) as client:
        assert (await ask(client, "", working))["answer"] == "At last."
    assert len(model.requests) == 1
