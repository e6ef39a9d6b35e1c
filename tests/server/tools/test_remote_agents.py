import asyncio

import pytest

from agentfolder.folder.definition import RemoteAgent
from agentfolder.folder.permissions import Permission
from agentfolder.server.boot.startup import prepare
from agentfolder.server.codes import StartupError
from agentfolder.server.tools import remote_agents
from hack.scripted_model import ScriptedModel, in_turn
from tests.support.server.agent_servers import (
    TOKEN,
    instructions,
    serve,
    server_environment,
    until,
    write_folder,
)
from tests.support.server.loopback import closed_port, proxy_to
from tests.support.server.remote_agent import fake_remote_agent
from tests.support.server.toolboxes import answer, call, failure, toolbox

CARD = ".well-known/agent-card.json"


def expert(url, token=None):
    agent = RemoteAgent("expert", "Knows.", "subagents/expert.md", 2, url, token and "TOKEN")
    return {"remote_agents": [agent], "environment": {"TOKEN": token or ""}}


@pytest.fixture
async def remote():
    async with fake_remote_agent() as running:
        yield running


@pytest.fixture
async def tools(tmp_path, remote):
    async with toolbox(tmp_path, **expert(remote.url + CARD, "abc\n")) as opened:
        yield opened


async def test_the_answer_of_a_task_or_a_plain_message_is_the_result(tools, remote):
    assert remote.authorizations == []
    assert await answer(tools, "expert", message="sum it up") == "Done: sum it up"
    assert await answer(tools, "expert", message="chat") == "No task needed."
    assert set(remote.authorizations) == {"Bearer abc"}


async def test_an_agent_of_the_older_protocol_is_found_by_its_bare_address(tmp_path):
    async with fake_remote_agent("0.3") as remote, toolbox(tmp_path, **expert(remote.url)) as tools:
        assert await answer(tools, "expert", message="hi") == "Done: hi"
    assert set(remote.authorizations) == {None}


async def test_the_built_in_server_can_be_the_remote_agent(tmp_path):
    folder = write_folder(tmp_path / "agent", {"instructions.md": instructions()})
    with ScriptedModel(in_turn("It was 1969.")) as model:
        environment = server_environment(folder, model.url, tmp_path)
        async with (
            serve(environment) as agent,
            toolbox(tmp_path, **expert(agent.url + CARD, TOKEN)) as tools,
        ):
            assert await answer(tools, "expert", message="When?") == "It was 1969."


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (" ", "The message is blank. Describe the task."),
        ("fail", "its task ended as failed. Out of ink."),
        ("ask", "call it again with that. It says: Which year?"),
        ("flood", "its answer is larger than 8 MiB"),
    ],
)
async def test_other_endings_are_error_results(tools, message, reason):
    assert (await failure(tools, "expert", message=message)).endswith(reason)


async def test_a_refused_token_and_a_dead_agent_are_told_apart(tmp_path, tools, remote):
    remote.refusals = [401]
    assert "HTTP 401; check the credential" in await failure(tools, "expert", message="hi")
    with closed_port() as port:
        async with toolbox(tmp_path, **expert(f"http://127.0.0.1:{port}/")) as other:
            assert "Connection refused" in await failure(other, "expert", message="hi")


async def test_a_short_outage_while_the_task_runs_is_sat_out(tools, remote):
    running = asyncio.create_task(answer(tools, "expert", message="wait"))
    await remote.working.wait()
    remote.refusals = [503]
    await until(lambda: not remote.refusals)
    remote.released.set()
    assert await running == "Done: wait"


async def test_cancelling_the_call_cancels_the_remote_task(tools, remote):
    running = asyncio.create_task(call(tools, "expert", message="wait"))
    await until(lambda: len(remote.authorizations) > 2)
    running.cancel()
    await asyncio.wait([running])
    assert running.cancelled() and remote.cancelled.is_set()


async def test_a_task_that_never_ends_times_out(tools, monkeypatch):
    monkeypatch.setattr(remote_agents, "TASK_SECONDS", 0.3)
    assert "did not answer in time" in await failure(tools, "expert", message="wait")


async def test_the_token_never_follows_a_card_to_another_origin(tmp_path, tools, remote):
    async with fake_remote_agent() as elsewhere:
        remote.advertise(elsewhere.url)
        assert await answer(tools, "expert", message="hi") == "Done: hi"
        remote.advertise(f"{elsewhere.url}/{elsewhere.url.removeprefix('http://')}")
        assert "HTTP 404" in await failure(tools, "expert", message="hi")
        assert elsewhere.authorizations == []

        remote.advertise(elsewhere.url)
        async with toolbox(tmp_path, **expert(remote.url)) as tokenless:
            assert await answer(tokenless, "expert", message="hi") == "Done: hi"
        assert set(elsewhere.authorizations) == {None}


async def test_plain_http_needs_the_permission(tmp_path, remote, monkeypatch):
    remote.advertise("http://expert.test/")
    async with proxy_to(remote.port, monkeypatch) as seen:
        async with toolbox(tmp_path, **expert("http://expert.test/")) as tools:
            assert "a2a.allowInsecureRemotes" in await failure(tools, "expert", message="hi")
        async with toolbox(tmp_path, **expert(remote.url)) as tools:
            assert await answer(tools, "expert", message="hi") == "Done: hi"
        assert seen == []

        granted = [Permission.INSECURE_REMOTES]
        async with toolbox(tmp_path, granted=granted, **expert(remote.url)) as tools:
            assert await answer(tools, "expert", message="hi") == "Done: hi"
        assert set(seen) == {"POST http://expert.test/ HTTP/1.1"}


async def test_a_card_from_another_host_cannot_point_at_this_one(tmp_path, remote, monkeypatch):
    far = {"granted": [Permission.INSECURE_REMOTES], **expert("http://expert.test/")}
    async with fake_remote_agent() as sidecar, proxy_to(remote.port, monkeypatch):
        remote.advertise(sidecar.url)
        async with toolbox(tmp_path, **far) as tools:
            assert await answer(tools, "expert", message="hi") == "Done: hi"
    assert sidecar.authorizations == []


@pytest.mark.parametrize(
    ("url", "token", "code"),
    [
        ("http://expert.test/", "abc", "PermissionMissing"),
        ("https://me:hidden@expert.test/", "abc", "InvalidUrl"),
        ("https://expert.test/", "hidden value", "VariableInvalid"),
    ],
)
def test_bad_settings_stop_the_start(environment, url, token, code):
    files = {
        "instructions.md": instructions(),
        "subagents/expert.md": instructions(f"a2a: {url}\nauth: bearer:TOKEN", name="expert"),
    }
    with pytest.raises(StartupError) as refusal:
        prepare(environment(files, MCP_ALLOW_INSECURE=1, TOKEN=token))
    (finding,) = refusal.value.findings
    assert (refusal.value.exit_code, finding.path) == (78, "subagents/expert.md")
    assert finding.code == code and "hidden" not in finding.message
