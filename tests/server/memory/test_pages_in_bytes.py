"""A list ends early where its runs are large, and a request reads only what it returns."""

import asyncio

import pytest

from agentfolder.server.runs import reader
from agentfolder.server.store import events
from agentfolder.server.store.database import Database
from hack.scripted_model import Call
from tests.support.server.agent_servers import RpcError, answer_of, serve

SIZE = 30_000


@pytest.fixture
def bytes_read(monkeypatch):
    sizes, complete = [], events.complete

    def counting(*arguments):
        runs = complete(*arguments)
        sizes.extend(len(event.body) for run in runs for event in run)
        return runs

    def since_last_asked():
        total = sum(sizes)
        sizes.clear()
        return total

    monkeypatch.setattr(events, "complete", counting)
    return since_last_asked


async def pages(agent, **params):
    found, token = [], ""
    while not found or token:
        page = await agent.call("ListTasks", pageToken=token, **params)
        found.append([task["id"] for task in page["tasks"]])
        token = page["nextPageToken"]
    return found


async def test_pages_of_large_runs(environment, database_url, model, monkeypatch, bytes_read):
    monkeypatch.setattr(reader, "PAGE_BYTES", 5 * SIZE)
    model.script = lambda _: "a" * SIZE
    async with serve(environment(DATABASE_URL=database_url, AGENT_UI="true")) as agent:
        e, d, c, b, a = [(await agent.send("q" * SIZE, contextId="c"))["id"] for _ in range(5)]
        assert await pages(agent) == [[a, b], [c, d], [e]]
        assert await pages(agent, includeArtifacts=True) == [[a], [b], [c], [d], [e]]
        assert await pages(agent, historyLength=1) == [[a, b, c, d], [e]]
        bytes_read()
        assert await pages(agent, historyLength=0) == [[a, b, c, d, e]]
        assert bytes_read() < SIZE
        assert len(answer_of(await agent.call("GetTask", id=a, historyLength=0))) == SIZE
        assert bytes_read() < 2 * SIZE

        shown = (await agent.http.get("ui/api/conversation?conversation=c")).json()
        assert ([run["id"] for run in shown["runs"]], shown["hasEarlier"]) == ([a], True)
        monkeypatch.setattr(reader, "PAGE_EVENTS", 1)
        assert await pages(agent, historyLength=0) == [[a], [b], [c], [d], [e]]


async def test_small_values_count_for_more_than_their_bytes(environment, monkeypatch):
    monkeypatch.setattr(reader, "PAGE_BYTES", SIZE)
    async with serve(environment()) as agent:
        older, newer = [await agent.send("Hi", metadata={"a": [{}] * 300}) for _ in range(2)]
        assert await pages(agent) == [[newer["id"]], [older["id"]]]


async def test_a_callers_lists_reach_the_database_one_at_a_time(environment, monkeypatch):
    async def counting(self, work, *arguments, **options):
        if getattr(work, "__name__", "") != "with_reader":
            return await transact(self, work, *arguments, **options)
        under_way.append(work)
        counts.append(len(under_way))
        await asyncio.sleep(0.02)
        under_way.remove(work)
        return await transact(self, work)

    under_way, counts, transact = [], [], Database.transact
    async with serve(environment()) as agent:
        monkeypatch.setattr(Database, "transact", counting)
        await asyncio.gather(*(agent.tasks() for _ in range(5)))
    assert counts == [1] * 5


async def test_answers_cannot_make_a_run_grow_without_end(environment, model):
    model.script = lambda _: Call("ask_user", {"question": "More?"})
    async with serve(environment(A2A_MAX_REQUEST_BYTES=20_000)) as agent:
        task = await agent.send("Start")
        for _ in range(8):
            await agent.send("x" * 19_000, taskId=task["id"])
        with pytest.raises(RpcError, match="over 160,000 bytes together"):
            await agent.send("x" * 19_000, taskId=task["id"])
        assert len((await agent.send("No", taskId=task["id"]))["history"]) == 20
