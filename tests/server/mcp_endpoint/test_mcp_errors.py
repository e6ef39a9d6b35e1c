"""Failures and limits reach the calling model as tool errors that name their cause."""

import pytest
from mcp import MCPError

from agentfolder.server.runs.task_queue import TaskQueue
from agentfolder.server.store.database import DatabaseError
from tests.support.mcp.endpoint_clients import MCP, QUESTION, ask, mcp_client
from tests.support.server.agent_servers import serve, status_of


async def test_a_failed_or_cancelled_run_leaves_the_conversation_usable(environment):
    async with serve(environment(), values=MCP) as agent, mcp_client(agent) as client:
        failed = await ask(client, "/status 400")
        task = await agent.get({"id": failed["run"]})
        assert failed["status"] == "failed"
        assert (failed["error"], failed["cause"]) == (status_of(task), task["metadata"]["error"])

        asked = await ask(client, QUESTION, failed)
        await agent.call("CancelTask", id=asked["run"])
        assert (await ask(client, "", asked))["cause"] == "canceled"
        assert (await ask(client, "Hello", asked))["status"] == "completed"


async def test_a_spent_budget_refuses_messages_but_not_reading(environment):
    values = MCP | {"budget": {"dailyTokensPerCaller": 1}}
    async with serve(environment(), values=values) as agent, mcp_client(agent) as client:
        asked = await ask(client, QUESTION)
        for earlier in (None, asked):
            refused = await ask(client, "Seven", earlier)
            assert (refused["status"], refused["cause"]) == (
                "refused",
                "budget.dailyTokensPerCaller",
            )
        assert refused["conversation"] == asked["conversation"]
        assert await ask(client, "", asked) == asked


async def test_the_text_of_an_internal_error_stays_in_the_server(environment, monkeypatch):
    problems = [RuntimeError("private"), DatabaseError("private")]

    async def fail(*_):
        raise problems.pop()

    monkeypatch.setattr(TaskQueue, "send", fail)
    async with (
        serve(environment(), values=MCP) as agent,
        mcp_client(agent, mode="legacy") as client,
    ):
        error = (await ask(client, "Hello"))["error"]
        assert error == "The agent's database is unavailable. Try again."
        with pytest.raises(MCPError, match=r"^Internal error$"):
            await ask(client, "Hello")
