"""Any replica answers any request of /mcp."""

import pytest

from tests.support.mcp.endpoint_clients import MCP, QUESTION, Person, ask, mcp_client
from tests.support.server.agent_servers import serve

VALUES = MCP | {"tools": {"ask": ["ui_catalog"]}}


@pytest.mark.parametrize(("mode", "status"), [("auto", "completed"), ("legacy", "approval")])
async def test_two_servers_take_requests_in_turn(environment, postgresql, model, mode, status):
    settings = environment(DATABASE_URL=postgresql.new_database())
    async with (
        serve(settings, values=VALUES) as one,
        serve(settings, values=VALUES) as other,
        mcp_client(one, other, mode=mode, elicitation_callback=Person("accept")) as client,
    ):
        await client.list_tools()
        first = await ask(client, "I am Ada.")
        assert (await ask(client, "/history", first))["answer"] == "I am Ada.\n/history"
        asked = await ask(client, f"{QUESTION}\n/call ui_catalog {{}}", first)
        last = await ask(client, "Seven", asked)
        assert (last["status"], last["run"]) == (status, asked["run"])
        assert "Seven" in model.requests[-1].results[0]
        assert len(await one.tasks()) == 3
