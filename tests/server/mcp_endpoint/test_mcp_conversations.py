"""The tool `ask` holds conversations, and keeps each to its own caller."""

import pytest
from mcp import MCPError

from agentfolder.folder.definition import Card, CardSkill
from tests.support.mcp.endpoint_clients import MCP, QUESTION, ask, fields_of, mcp_client
from tests.support.mcp.recording_server import note
from tests.support.server.agent_servers import TOKEN, answer_of, instructions, serve


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_two_turns_and_a_question(environment, model, mode, version):
    async with serve(environment(), values=MCP) as agent, mcp_client(agent, mode=mode) as client:
        assert client.protocol_version == version
        first = await ask(client, "I am Ada.")
        second = await ask(client, "/history", first)
        assert (second["status"], second["answer"]) == ("completed", "I am Ada.\n/history")
        assert second["conversation"] == first["conversation"]
        assert (await ask(client, "/history"))["answer"] == "/history"

        asked = await ask(client, QUESTION, first)
        assert (asked["status"], asked["question"]) == ("question", "Which order?")
        assert "call ask with this conversation" in asked["next"]
        answered = await ask(client, "The seventh", asked)
        assert (answered["status"], answered["run"]) == ("completed", asked["run"])
        assert "The seventh" in model.requests[-1].results[0]

        calls = len(model.requests)
        assert await ask(client, " ", first) == answered
        assert len(model.requests) == calls


async def test_the_tool_says_what_the_agent_is_for(environment):
    card = Card("Desk", "Answers for orders.", (CardSkill("refund", "Refunds", "Pays back."),))
    async with serve(environment(), values=MCP, card=card) as agent, mcp_client(agent) as client:
        [tool] = (await client.list_tools()).tools
        assert "Desk. Answers for orders." in client.instructions
    assert tool.name == "ask"
    assert all(text in tool.description for text in ("Desk", card.description, "Refunds: Pays"))
    assert list(tool.input_schema["properties"]) == ["message", "conversation"]
    assert tool.input_schema["required"] == ["message"]


async def test_an_unknown_conversation_and_another_callers_look_the_same(start, model):
    async with start(tools={"ask": ["ledger__*"], "approvers": ["lead"]}) as agent:
        async with mcp_client(agent.alice) as client:
            hers = [await ask(client, text) for text in ("A secret", QUESTION, note("a"))]
            unknown = await ask(client, "Hello", {"conversation": "made-up"})
            for odd in ("nul\0", "x" * 300):
                assert await ask(client, "Hello", {"conversation": odd}) == unknown
        assert "no such conversation" in unknown["error"]
        calls = len(model.requests)
        for other in (agent.bob, agent.lead, agent.root):
            async with mcp_client(other) as client:
                for result in hers:
                    assert await ask(client, "", result) == unknown
                    assert await ask(client, "yes", result) == unknown
        assert len(model.requests) == calls


async def test_bad_arguments_are_named_and_start_nothing(environment):
    async with serve(environment(), values=MCP) as agent, mcp_client(agent) as client:
        for arguments, words in [
            ({}, "is empty"),
            ({"message": " \n"}, "is empty"),
            ({"message": 7}, "are strings"),
            ({"message": "Hi", "conversation_id": "1"}, "`conversation`"),
        ]:
            assert words in fields_of(await client.call_tool("ask", arguments))["error"]
        with pytest.raises(MCPError, match="no such tool"):
            await client.call_tool("tell", {"message": "Hi"})
        assert await agent.tasks() == []

        for empty in (None, ""):
            result = await client.call_tool("ask", {"message": "/history", "conversation": empty})
            assert fields_of(result)["answer"] == "/history"


async def test_another_agent_uses_it_as_an_mcp_server(environment, tmp_path):
    async with serve(environment(), values=MCP) as inner:
        server = {"type": "http", "url": f"{inner.url}mcp"}
        server["headers"] = {"Authorization": "Bearer ${DESK_TOKEN}"}
        files = {"instructions.md": instructions(), "mcp.json": {"mcpServers": {"desk": server}}}
        database = f"sqlite://{tmp_path}/outer.db"
        async with serve(environment(files, DATABASE_URL=database, DESK_TOKEN=TOKEN)) as outer:
            answer = answer_of(await outer.send('/call desk__ask {"message": "Ping"}'))
        [task] = await inner.tasks()
        assert answer_of(await inner.get(task)) in answer
        assert f"conversation: {task['contextId']}" in answer
