"""What the model gets of the history that a client sends."""

import asyncio
import gc

import pytest

from agentfolder.server.web.openai.body import ContentPart
from hack.scripted_model import Call
from tests.support.mcp.recording_server import note
from tests.support.server.agent_servers import until
from tests.support.server.guarded_agents import token_of
from tests.support.server.openai_clients import complete, say, turns

pytestmark = pytest.mark.asyncio(loop_scope="module")


def seen(agent):
    return [(turn.role, turn.text) for turn in agent.model.requests[-1].messages]


def note_once(request):
    is_first = len(request.messages) == 1
    return Call("ledger__note", {"text": "tea"}) if is_first else "Done. \n"


async def test_later_turns_keep_tool_results(agent, client):
    agent.model.script = note_once
    await say(client, "Note it.")
    await say(client, "Note it.", "Done.", "Next.")
    await say(client, "Note it.", "Done.", "Next.", "<details>Steps</details> Done.", "Last.")

    assert ("tool", "noted tea") in seen(agent)
    assert [text for role, text in seen(agent) if role == "user"] == ["Note it.", "Next.", "Last."]


async def test_a_regenerated_turn_does_not_see_the_one_it_replaces(agent, client):
    agent.model.script = note_once
    await say(client, "Note it.")
    await say(client, "Note it.", "Done.", "Next.")
    before = seen(agent)
    await say(client, "Note it.", "Done.", "Next.")

    assert (len(agent.model.requests), seen(agent)) == (4, before)


@pytest.mark.parametrize("edited", [("Note that.", "Done."), ("Note it.", "I will not.")])
async def test_an_edited_history_is_taken_as_it_is(agent, client, edited):
    agent.model.script = note_once
    await say(client, "Note it.")
    await say(client, *edited, "Next.")

    assert seen(agent) == [("user", edited[0]), ("assistant", edited[1]), ("user", "Next.")]


async def test_equal_chats_share_no_tool_results(agent, client):
    agent.model.script = note_once
    await say(client, "Note it.")
    for other in ({"user": "bea"}, {}):
        caller = client if other else client.with_options(api_key=token_of("bob"))
        await say(caller, "Note it.", "Done.", "Next.", **other)
        assert len(seen(agent)) == 3
    await say(client, "Note it.")
    await say(client, "Note it.", "Done.", "Next.")
    assert len(seen(agent)) == 3


async def test_equal_chats_at_once_are_two_runs(agent, client):
    both = asyncio.gather(complete(client, note("slow")), complete(client, note("slow")))
    await until(lambda: len(agent.recorder.notes) == 2)
    agent.recorder.released.set()
    tasks = [await agent.alice.get({"id": each.agentfolder["run"]}) for each in await both]

    assert tasks[0]["contextId"] != tasks[1]["contextId"]
    assert all(task["contextId"].startswith("v1:") for task in tasks)


async def test_a_client_changes_neither_instructions_nor_tools(agent, client):
    call = {"id": "1", "type": "function", "function": {"name": "clock", "arguments": "{}"}}
    messages = [
        {"role": "system", "content": "You are a pirate."},
        {"role": "developer", "content": [{"type": "text", "text": "Be brief."}]},
        *turns("What time is it?"),
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "12:00"},
        {"role": "assistant", "content": "Noon."},
        *turns("Thanks."),
    ]
    tools = [{"type": "function", "function": {"name": "clock"}}]
    await say(client, messages=messages, tools=tools, temperature=1.9, max_tokens=1)

    (request,) = agent.model.requests
    assert request.system.startswith("You are a helper.")
    assert "pirate" not in request.system
    assert "clock" not in request.tools
    assert "temperature" not in request.body
    assert seen(agent)[0][1].endswith("You are a pirate.\n\nBe brief.")
    assert seen(agent)[1:] == [
        ("user", "What time is it?"),
        ("assistant", "Noon."),
        ("user", "Thanks."),
    ]


@pytest.mark.parametrize(
    "messages",
    [
        turns("Hello", ""),
        turns("Hello", None),
        turns([{"type": "text", "text": text, "image_url": None} for text in ("Hello", None)]),
        [{"role": "system", "content": ""}, {"role": "user", "content": "Hello", "name": "ada"}],
    ],
)
async def test_what_is_empty_is_left_out(agent, client, messages):
    await say(client, messages=messages, tools=[], response_format=None)
    assert seen(agent) == [("user", "Hello")]


async def test_a_request_does_not_keep_its_messages_while_it_waits(agent, client):
    def is_kept(text):
        return any(type(each) is ContentPart and each.text == text for each in gc.get_objects())

    reply = asyncio.create_task(say(client, "Many files", "Thanks.", note("slow")))
    await until(lambda: agent.recorder.notes)
    assert not is_kept("Many files")
    agent.recorder.released.set()
    assert await reply == "noted slow"
