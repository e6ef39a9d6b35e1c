"""What one caller, or a stranger, can make the server hold: bodies, requests and connections."""

import asyncio
import socket

from agentfolder.server.memory.pool import FairPool
from agentfolder.server.memory.request import Stage
from agentfolder.server.web import admission
from agentfolder.server.web import connections as bounded
from tests.support.server.agent_servers import (
    OTHER_TOKEN,
    AgentClient,
    answer_of,
    message,
    serve,
    until,
)
from tests.support.server.raw_requests import connections, head, post, rpc

PART = b" " * 40_000


def recorded(monkeypatch, owner, method):
    """The objects that an async method was called on: those that it started and ended for."""
    started, ended, original = [], [], getattr(owner, method)

    async def recording(self, *arguments):
        started.append(self)
        await original(self, *arguments)
        ended.append(self)

    monkeypatch.setattr(owner, method, recording)
    return started, ended


async def test_slow_uploads_take_turns_and_hold_up_nobody_else(environment, model, monkeypatch):
    model.script = lambda _: "done"
    asked, granted = recorded(monkeypatch, FairPool, "acquire")
    async with serve(environment()) as agent, connections(agent) as connect:
        for _ in range(10):
            await connect(head("/", 8_000_000) + PART)
        await until(lambda: len(asked) == 10)
        assert len(granted) == 3
        assert answer_of(await AgentClient(agent.url, OTHER_TOKEN).send("x" * 100_000)) == "done"
        assert answer_of(await agent.send("Small")) == "done"
        assert (await agent.http.get("readyz")).status_code == 200


async def test_a_body_that_stalls_is_refused(environment, monkeypatch):
    monkeypatch.setattr(admission, "UPLOAD_SECONDS", 0.05)
    async with serve(environment()) as agent, connections(agent) as connect:
        reader, _ = await connect(head("/", 100_000) + PART)
        assert (await reader.read()).startswith(b"HTTP/1.1 408")


async def test_a_reader_who_stalls_holds_its_turn_until_it_is_cut_off(environment, monkeypatch):
    def small_buffer(self, transport):
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        connection_made(self, transport)

    def noting(self):
        buffered.append(self.transport.get_write_buffer_size())
        pause_writing(self)

    pools, buffered, connection = admission.new_pools(), [], bounded.BoundedConnection
    connection_made, pause_writing = connection.connection_made, connection.pause_writing
    pools[Stage.REPLY] = FairPool(1, largest=1)
    monkeypatch.setattr(admission, "new_pools", lambda: pools)
    async with serve(environment()) as agent, connections(agent) as connect:
        task = await agent.send("x" * 900_000)
        with monkeypatch.context() as patch:
            patch.setattr(connection, "connection_made", small_buffer)
            patch.setattr(connection, "pause_writing", noting)
            patch.setattr(bounded, "STALLED_SECONDS", 0.2)
            await connect(post("/", rpc("GetTask", id=task["id"]), A2A_Version="1.0"))
            await until(lambda: buffered)
            await pools[Stage.REPLY].acquire("another", 1)
    assert max(buffered) < 100_000


async def test_a_caller_gets_only_its_share_of_open_requests(environment, monkeypatch):
    monkeypatch.setattr(admission, "MIN_OPEN_REQUESTS", 2)
    monkeypatch.setattr(admission, "SPARE_REQUESTS", 0)
    started, ended = recorded(monkeypatch, admission.Admission, "__call__")
    async with serve(environment(MAX_QUEUED_RUNS=1)) as agent:
        async with connections(agent) as connect:
            for _ in range(2):
                await connect(head("/", 10))
            await until(lambda: len(started) == 2)
            refusal = await agent.http.get("api/agents")
            assert (refusal.status_code, "2 are yours" in refusal.text) == (429, True)
            assert await AgentClient(agent.url, OTHER_TOKEN).tasks() == []
        await until(lambda: len(ended) == len(started))
        assert await agent.tasks() == []


async def test_strangers_connections_make_room_for_others(environment, monkeypatch):
    monkeypatch.setattr(bounded, "MAX_IDLE_CONNECTIONS", 2)
    started, _ = recorded(monkeypatch, admission.Admission, "__call__")
    request = post("/", rpc("ListTasks"), A2A_Version="1.0")
    async with serve(environment()) as agent, connections(agent) as connect:
        reply, caller = await connect(request[:-1])
        await until(lambda: started)
        oldest, *_ = [(await connect())[0] for _ in range(3)]
        assert await asyncio.wait_for(oldest.read(), 30) == b""
        assert (await agent.http.get("healthz")).status_code == 200
        caller.write(request[-1:])
        assert await reply.readline() == b"HTTP/1.1 200 OK\r\n"


async def test_what_is_small_on_the_wire_and_large_once_parsed_is_refused(environment):
    many = {"a": [{}] * 110_000}
    values = {"endpoints": {"mcp": True, "openai": True}}
    async with serve(environment(AGENT_UI="true"), values=values) as agent:
        for path in ("", "mcp", "v1/chat/completions", "api/agents", "ui/api/runs/r/decision"):
            assert (await agent.http.post(path, json=many)).status_code == 413, path
        padded = rpc(
            "tools/call", name="ask", arguments={"message": "Hi"}, _meta={"a": "x" * 40_000}
        )
        assert (await agent.http.post("mcp", json=padded)).status_code == 413
        long_id = rpc("SendMessage", message=message("Hi")) | {"id": "x" * 2000}
        assert (await agent.http.post("", json=long_id)).status_code == 413
        headers = {f"x-{number}": "1" for number in range(300)}
        assert (await agent.http.get("healthz", headers=headers)).status_code == 431
        assert await agent.start('{"a":1},' * 100_000)  # In a text, they are no values.


async def test_a_list_of_numbers_may_fill_a_request(environment):
    numbers = {"a": [7] * 9000}
    async with serve(environment(A2A_MAX_REQUEST_BYTES=20_000)) as agent:
        assert (await agent.send("Hi", metadata=numbers))["history"][0]["metadata"] == numbers


async def test_large_bodies_and_replies_wait_to_compute_and_small_ones_do_not(
    environment, monkeypatch
):
    pools = admission.new_pools()
    monkeypatch.setattr(admission, "new_pools", lambda: pools)
    many = {"a": [{}] * 300}
    async with serve(environment()) as agent:
        task = await agent.send("Hi", metadata=many)
        await pools[Stage.COMPUTE].acquire("another", 1)
        asked, _ = recorded(monkeypatch, FairPool, "acquire")
        sent = {"message": message("Hi", metadata=many), "configuration": {"historyLength": 0}}
        large = asyncio.gather(agent.call("SendMessage", **sent), agent.get(task))
        await until(lambda: asked.count(pools[Stage.COMPUTE]) == 2)
        assert answer_of(await agent.send("Small"))
        assert not large.done()
        pools[Stage.COMPUTE].release("another", 1)
        await large
