"""A large message that waits in the queue is not held in memory, whichever way it came in."""

import asyncio
import gc
import tracemalloc
from functools import partial

import pytest

from agentfolder.server.runs.broadcaster import RunBroadcaster
from hack.scripted_model import Blocked
from tests.support.server.agent_servers import answer_of, message, serve, until
from tests.support.server.raw_requests import connections, head, post, rpc

SIZE = 300_000
ENDPOINTS = {"endpoints": {"mcp": True, "openai": True}}
MODERN_MCP = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "ask"}


def a2a(method, text):
    return post("/", rpc(method, message=message(text)), A2A_Version="1.0")


def legacy_a2a(method, text):
    sent = message(text, role="user", parts=[{"kind": "text", "text": text}])
    return post("/", rpc(method, message=sent))


def completion(text, *, stream):
    messages = [{"role": "user", "content": text}]
    return post("/v1/chat/completions", {"model": "helper", "messages": messages, "stream": stream})


def ask(text, **headers):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    call = rpc("tools/call", name="ask", arguments={"message": text}, _meta=meta if headers else {})
    return post("/mcp", call, **headers)


WAYS = {
    "SendMessage": partial(a2a, "SendMessage"),
    "SendStreamingMessage": partial(a2a, "SendStreamingMessage"),
    "message/send": partial(legacy_a2a, "message/send"),
    "message/stream": partial(legacy_a2a, "message/stream"),
    "completion": partial(completion, stream=False),
    "streamed completion": partial(completion, stream=True),
    "mcp": ask,
    "modern mcp": partial(ask, **MODERN_MCP),
}


@pytest.fixture
def watched(monkeypatch):
    """The ids of the runs that requests wait for."""
    ids, watch = set(), RunBroadcaster.watch

    async def noting(self, since, *, chunks):
        ids.add(since.row.id)
        try:
            async for change in watch(self, since, chunks=chunks):
                yield change
        finally:
            ids.discard(since.row.id)

    monkeypatch.setattr(RunBroadcaster, "watch", noting)
    return ids


@pytest.fixture
async def agent(environment, model):
    """A server whose only worker is busy until `release`."""
    held = Blocked("done")
    model.script = lambda request: held if request.prompt == "hold" else str(len(request.prompt))
    async with serve(environment(WORKERS=1, AGENT_UI="true"), values=ENDPOINTS) as agent:
        await agent.start("hold")
        await until(held.reached.is_set)
        agent.release = held.release
        yield agent
        held.release()


async def discard(reader):
    while await reader.read(1 << 16):
        pass


async def test_no_way_in_keeps_a_copy(agent, watched):
    async def page(text):
        sent = await agent.http.post("ui/api/messages", json={"id": "m", "text": text})
        return head(f"/ui/api/runs/{sent.json()['id']}/stream", 0, method="GET")

    def copies():
        return sum(trace.size >= SIZE for trace in tracemalloc.take_snapshot().traces)

    readers = []
    async with connections(agent) as connect:
        requests = [make(way.ljust(SIZE, "x")) for way, make in WAYS.items()]
        requests.append(await page("p" * SIZE))
        gc.disable()  # A copy that only the collector frees may stay for long.
        tracemalloc.start()
        try:
            for request in requests:
                reader, _ = await connect(request)
                readers.append(asyncio.create_task(discard(reader)))
            await until(lambda: len(watched) == len(requests))
            await until(lambda: not copies())
        finally:
            tracemalloc.stop()
            gc.enable()
    await asyncio.wait(readers)


async def test_a_caller_who_hangs_up_is_not_waited_for(agent, watched):
    async with connections(agent) as connect:
        await connect(a2a("SendMessage", "Hello"))
        await until(lambda: watched)
    await until(lambda: not watched)


async def test_the_model_and_the_reply_get_the_whole_message(agent):
    agent.release()
    text = "🍵" * 10_000
    task = await agent.send(text, metadata={"a": 1})
    assert (answer_of(task), task["history"][0]["parts"]) == ("10000", [{"text": text}])
    assert task["history"][0]["metadata"] == {"a": 1}
    call = rpc("tools/call", name="ask", arguments={"message": text})
    assert '"answer":"10000"' in (await agent.http.post("mcp", json=call)).text
    view = await agent.http.post("ui/api/messages", json={"id": "m", "text": text})
    assert view.json()["entries"][0]["text"] == text
