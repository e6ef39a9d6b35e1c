"""Replies, plain and streamed: their content, usage and steps."""

import pytest

from agentfolder.server.web.openai import responses
from hack.scripted_model import Call, Cut, Say, in_turn
from tests.support.mcp.recording_server import note
from tests.support.server.agent_servers import serve
from tests.support.server.guarded_agents import token_of
from tests.support.server.openai_clients import (
    OPENAI,
    complete,
    openai_client,
    say,
    streamed_text,
    turns,
)

pytestmark = pytest.mark.asyncio(loop_scope="module")


def look_first(request):
    call = Call("ledger__note", {"text": "tea"})
    return "It is noted." if request.results else Say("Let me see.", [call])


async def test_the_agent_is_the_one_model(client):
    assert [model.id async for model in client.models.list()] == ["helper"]
    assert (await client.models.retrieve("helper")).object == "model"


async def test_a_path_may_end_in_a_slash(agent):
    body = {"model": "helper", "messages": turns("Hello")}
    assert (await agent.http.get("v1/models/")).json()["object"] == "list"
    assert (await agent.http.post("v1/chat/completions/", json=body)).status_code == 200


@pytest.mark.parametrize("stream", [False, True])
async def test_two_turns(agent, client, stream):
    first = await say(client, "I am Ada.", stream=stream)
    second = await say(client, "I am Ada.", first, "/history", stream=stream)

    assert first.endswith('You said "I am Ada.".')
    assert second == "I am Ada.\n/history"
    assert agent.model.requests[-1].messages[1].text == first


async def test_plain_and_streamed_replies_are_the_same(agent, client):
    agent.model.script = look_first
    plain = await complete(client, "Note it.")
    options = {"include_usage": True}
    async with client.chat.completions.stream(
        model="helper", messages=turns("Note it."), stream_options=options
    ) as stream:
        streamed = await stream.get_final_completion()

    assert plain.id != streamed.id
    assert agent.recorder.notes == ["tea", "tea"]
    for reply in (plain, streamed):
        (choice,) = reply.choices
        assert choice.message.content == "Let me see.\n\nIt is noted."
        assert choice.message.reasoning_content == (
            "Calling `ledger__note`.\n`ledger__note` worked.\n"
        )
        assert (choice.finish_reason, choice.message.tool_calls) == ("stop", None)
        usage = reply.usage
        assert (usage.prompt_tokens, usage.completion_tokens, usage.total_tokens) == (20, 10, 30)


async def test_a_stream_has_usage_only_if_asked(client):
    chunks = [chunk async for chunk in await complete(client, "Hello", stream=True)]
    assert all(chunk.choices and chunk.usage is None for chunk in chunks)
    assert len({chunk.id for chunk in chunks}) == 1


async def test_steps_are_as_detailed_as_the_caller_may_see(agent, client):
    (step,) = (await complete(client, note("tea"))).agentfolder["steps"]
    admin = openai_client(agent.url, token_of("root"))
    (full,) = (await complete(admin, note("tea"))).agentfolder["steps"]

    assert (step.keys(), step["tool"]) == ({"id", "tool", "ok", "ms"}, "ledger__note")
    assert (full["arguments"], full["result"]) == ({"text": "tea"}, "noted tea")


async def test_hidden_steps_and_a_limit_of_turns(environment, model):
    model.script = in_turn(Say("Looking.", [Call("list_files")]))
    folder = {"agent.json": {"prompt": "Help.", "maxSteps": 1}}
    async with serve(environment(folder), values=OPENAI) as agent:
        reply = await complete(openai_client(agent.url), "Look.", model="agent")

    assert reply.choices[0].message.content.startswith("Looking.\n\n[Stopped after 1 rounds")
    assert "list_files" not in reply.model_dump_json()


@pytest.mark.parametrize(
    ("cut", "content"), [("One two ", "One two three"), ("Other ", "Other \n\nOne two three")]
)
async def test_a_response_that_starts_over_ends_whole(agent, client, cut, content):
    agent.model.script = in_turn(Cut(cut), "One two three")
    assert await say(client, "Count.", stream=True) == content


async def test_a_long_call_keeps_the_stream_alive(agent, client, monkeypatch):
    monkeypatch.setattr(responses, "KEEP_ALIVE_SECONDS", 0.01)
    create = client.chat.completions.with_streaming_response.create
    async with create(model="helper", messages=turns(note("slow")), stream=True) as response:
        lines = []
        async for line in response.iter_lines():
            lines.append(line)
            if line.startswith(":") and agent.recorder.notes:
                agent.recorder.released.set()

    assert [line for line in lines if line.startswith("data:")][-1] == "data: [DONE]"
    assert "noted" in "".join(lines)


async def test_a_failed_call_is_a_step_and_no_error(client):
    stream = await complete(client, "/call ledger__note {}", stream=True)
    assert (await streamed_text(stream, "reasoning_content")).endswith("`ledger__note` failed.\n")
