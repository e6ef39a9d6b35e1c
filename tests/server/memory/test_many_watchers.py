"""The streams of one run take turns at its large text, and keep no copy of it."""

import asyncio
import tracemalloc

from agentfolder.server.runs.events import Chunk, Ended
from agentfolder.server.runs.run import Outcome
from agentfolder.server.store.records import RunState
from tests.support.server.agent_servers import serve, until
from tests.support.server.raw_requests import connections, head, post, rpc

SIZE = 100_000


async def read_to_the_mark(reader):
    while b"~" not in await reader.read(1 << 14):
        pass


async def test_streams_keep_no_copy_and_a_crowd_of_pages_is_sent_away(environment):
    def copies():
        return sum(trace.size >= SIZE for trace in tracemalloc.take_snapshot().traces)

    async def executor(run):
        run.stream(Chunk("x" * SIZE, first=True))
        run.stream(Chunk("~", first=False))
        await finish.wait()
        return Outcome(Ended(state=RunState.COMPLETED, answer=""))

    finish = asyncio.Event()
    async with (
        serve(environment(AGENT_UI="true"), executor=executor) as agent,
        connections(agent) as connect,
    ):
        task = await agent.start("Hi")
        tracemalloc.start()
        try:
            for _ in range(17):
                subscribe = rpc("SubscribeToTask", id=task["id"])
                reader, _ = await connect(post("/", subscribe, A2A_Version="1.0"))
                await read_to_the_mark(reader)
            await until(lambda: copies() <= 1)
            tracemalloc.stop()
            page, _ = await connect(head(f"/ui/api/runs/{task['id']}/stream", 0, method="GET"))
            assert b'"working"' in await asyncio.wait_for(page.readuntil(b"\r\n0\r\n\r\n"), 30)
        finally:
            tracemalloc.stop()
            finish.set()
