"""Both versions of MCP's TypeScript SDK, on which most editors are built."""

from tests.support.mcp.endpoint_clients import typescript_conversation
from tests.support.mcp.recording_server import note

MESSAGES = ("I am Ada.", "/history", "/status 400", note("a"))


async def conversation(package, agent):
    seen = await typescript_conversation(package, agent.alice, *MESSAGES)
    first, second, failed, _ = seen["results"]
    assert second["answer"] == "I am Ada.\n/history"
    assert failed["status"] == "failed"
    assert seen["progress"][0] == f"Working in conversation {first['conversation']}"
    assert seen["errors"] == []
    return seen


async def test_version_1_is_told_of_an_approval(start):
    async with start() as agent:
        seen = await conversation("sdk", agent)
    assert (seen["protocol"], seen["results"][-1]["status"]) == ("2025-11-25", "approval")
    assert seen["forms"] == agent.recorder.notes == []


async def test_version_2_shows_an_approval_as_a_form(start):
    async with start() as agent:
        seen = await conversation("client", agent)
    assert (seen["protocol"], seen["results"][-1]["status"]) == ("2026-07-28", "completed")
    assert (len(seen["forms"]), agent.recorder.notes) == (1, ["a"])
