"""Agents that ask each other do not lock up: a run that waits for another agent holds no worker."""

import socket
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from agentfolder.server.tools import remote_agents
from hack.scripted_model import Blocked, Call
from tests.support.server.agent_servers import (
    OTHER_TOKEN,
    answer_of,
    instructions,
    serve,
    server_environment,
    until,
    write_folder,
)

WORKERS = 2


def folder(name, peer_address):
    keys = f"description: The other one.\na2a: http://{peer_address}/\nauth: bearer:PEER_TOKEN"
    return {
        "instructions.md": instructions(name=name, body=name),
        "subagents/peer.md": f"---\n{keys}\n---\n",
    }


def reserved_address(stack):
    """A bound socket that does not listen keeps its port from others, but not from a server."""
    reserved = stack.enter_context(socket.socket())
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reserved.bind(("127.0.0.1", 0))
    return f"127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def two_agents(tmp_path, model):
    """The agents `sales` and `legal`, each with the other as its `peer`."""

    def settings(name, address, peer_address, workers):
        return server_environment(
            write_folder(tmp_path / name / "agent", folder(name, peer_address)),
            model.url,
            tmp_path / name,
            LISTEN_ADDR=address,
            PEER_TOKEN=OTHER_TOKEN,
            WORKERS=workers,
        )

    @asynccontextmanager
    async def start(legal_workers=WORKERS):
        async with AsyncExitStack() as stack:
            one, two = reserved_address(stack), reserved_address(stack)
            async with (
                serve(settings("sales", one, two, WORKERS)) as sales,
                serve(settings("legal", two, one, legal_workers)) as legal,
            ):
                yield sales, legal

    return start


async def test_agents_whose_workers_all_ask_the_other_get_their_answers(two_agents, model):
    def script(request):
        if request.results:
            return request.results[0]
        return consulting if request.prompt == "consult" else f"{request.system} agrees"

    model.script, consulting = script, Blocked(Call("peer", {"message": "Agreed?"}))
    async with two_agents() as agents:
        tasks = [(agent, await agent.start("consult")) for agent in agents * WORKERS]
        await until(lambda: len(model.requests) == len(tasks))
        consulting.release()
        answers = [answer_of(await agent.settled(task)) for agent, task in tasks]
    assert answers == ["legal agrees", "sales agrees"] * WORKERS


async def test_a_question_that_is_passed_back_and_forth_ends_at_the_limit(two_agents, model):
    model.script = lambda r: r.results[0] if r.results else Call("peer", {"message": "consult"})
    async with two_agents() as (sales, _):
        answer = answer_of(await sales.send("consult"))

    assert "already passed through 5 agents, which is the limit" in answer
    asked = [request.system for request in model.requests if not request.results]
    assert asked == ["sales", "legal"] * 3


async def test_runs_that_get_their_answers_at_once_wait_for_a_worker(
    two_agents, model, monkeypatch
):
    def script(request):
        if request.system == "legal":
            return advice
        if not request.results:
            return Call("peer", {"message": "Agreed?"})
        conclusions.append(Blocked("done"))
        at_once.append(sum(not each.released.is_set() for each in conclusions))
        return conclusions[-1]

    async def delegate(*arguments):
        advised.append(answer := await real_delegate(*arguments))
        return answer

    real_delegate, advised = remote_agents._delegate, []
    monkeypatch.setattr(remote_agents, "_delegate", delegate)
    count = 4 * WORKERS
    model.script, advice, conclusions, at_once = script, Blocked("Yes."), [], []
    async with two_agents(legal_workers=count) as (sales, _):
        tasks = [await sales.start("consult") for _ in range(count)]
        await until(lambda: sum(request.system == "legal" for request in model.requests) == count)
        advice.release()
        await until(lambda: len(advised) == count)
        for number in range(count):
            await until(lambda n=number: len(conclusions) >= min(n + WORKERS, count))
            conclusions[number].release()
        assert [answer_of(await sales.settled(task)) for task in tasks] == ["done"] * count
    assert max(at_once) == WORKERS
