"""One server for a module's tests that need no settings of their own. They share its loop."""

import asyncio
from functools import partial

import pytest
import pytest_asyncio

from hack.scripted_model import ScriptedModel, follow_directives
from tests.support.server.agent_servers import server_environment, write_folder
from tests.support.server.guarded_agents import guarded_agent, token_of
from tests.support.server.openai_clients import OPENAI, openai_client
from tests.support.server.short_waits import short_waits

# A subagent needs approval, and `ledger__note` does not.
VALUES = {**OPENAI, "a2a": {"steps": "names"}, "tools": {"ask": ["clerk"]}}


@pytest.fixture(scope="module", autouse=True)
def _short_waits():
    with short_waits():
        yield


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared(tmp_path_factory):
    home, stopping = tmp_path_factory.mktemp("openai"), asyncio.Event()
    started = asyncio.get_running_loop().create_future()

    async def serve(model):
        def environment(files):
            return server_environment(write_folder(home / "agent", files), model.url, home)

        async with guarded_agent(environment, home, VALUES) as agent:
            agent.model = model
            started.set_result(agent)
            await stopping.wait()

    # The server must stop in the task that started it, and a fixture's two halves do not share one.
    with ScriptedModel() as model:
        serving = asyncio.create_task(serve(model))
        await asyncio.wait([started, serving], return_when=asyncio.FIRST_COMPLETED)
        yield started.result() if started.done() else serving.result()
        stopping.set()
        await serving


@pytest.fixture
def agent(shared):
    shared.model.script = follow_directives
    shared.model.requests.clear()
    shared.recorder.notes.clear()
    shared.recorder.released.clear()
    yield shared
    shared.recorder.released.set()


@pytest.fixture
def connect(request):
    """Makes alice's client for a URL. No other test's chats are equal to those of this one."""
    headers = {"X-OpenWebUI-Chat-Id": request.node.name}
    return partial(openai_client, token=token_of("alice"), default_headers=headers)


@pytest.fixture
def client(agent, connect):
    return connect(agent.url)
