"""A front end's own requests, such as that for a title, go to the model alone."""

import pytest

from tests.support.mcp.recording_server import note
from tests.support.server.openai_clients import complete, say, turns

pytestmark = pytest.mark.asyncio(loop_scope="module")
CHAT = f"\n{note('tea')}\n"
QUOTED = f"<chat_history>{CHAT}</chat_history>"
TITLE = f"Provide a concise, 5-word-or-less title.{CHAT}"
ANALYZE = "Analyze this conversation and provide:"
TOOLS = 'Available Tools: [{"name": "clock"}]'


@pytest.mark.parametrize(
    "fields",
    [
        {"messages": turns(f"### Task:\nPredict some messages.\n{QUOTED}")},
        {"messages": turns(f"### Task:\nYou are an autocompletion system.{CHAT}")},
        {"messages": turns(f"{ANALYZE}\n1. The detected language of the conversation{CHAT}")},
        {"messages": turns(f"{TOOLS}\n\nYour task is to choose and return the correct tool{CHAT}")},
        {"messages": turns(TITLE), "model": "gpt-3.5-turbo", "stream": True},
        {"messages": [{"role": "system", "content": TITLE}]},
        {"messages": turns(CHAT), "extra_headers": {"X-Agentfolder-Task": "title_generation"}},
        {"messages": turns(CHAT), "model": "helper:model-only"},
    ],
)
async def test_it_runs_no_tools(agent, client, fields):
    agent.model.script = lambda _: "Tea"
    assert await say(client, **fields) == "Tea"

    (request,) = agent.model.requests
    assert (request.tools, "helper" in request.system) == ({}, False)
    assert note("tea") in request.prompt


@pytest.mark.parametrize(
    "fields",
    [
        {"messages": turns(f"### Task:\nRespond to the user query using this.\n{QUOTED}")},
        {"messages": turns(f"### Task:\nNote my order.{CHAT}")},
        {"messages": turns(f"{ANALYZE}\n1. The order's number{CHAT}")},
        {"messages": [{"role": "system", "content": TOOLS}, *turns(CHAT)]},
        {"messages": turns("Hello", "Hi", TITLE)},
        {"messages": turns(CHAT), "extra_headers": {"X-Agentfolder-Task": ""}},
    ],
)
async def test_a_persons_message_is_not_taken_for_one(client, fields):
    assert await say(client, **fields) == "noted tea"


async def test_it_has_usage_and_is_kept_out_of_conversations(agent, client):
    reply = await complete(client, "A title, please.", model="helper:model-only")
    task = await agent.alice.get({"id": reply.agentfolder["run"]})

    assert reply.usage.total_tokens == task["metadata"]["tokens"] == 15
    assert task["contextId"].startswith("v1:")
