"""A day's spend is bounded, for the agent and for each caller, over all replicas."""

import pytest

from agentfolder.server.boot import lifecycle
from agentfolder.server.codes import StartupError
from hack.scripted_model import Say, in_turn
from tests.support.mcp.recording_server import note
from tests.support.server.agent_servers import (
    OTHER_TOKEN,
    AgentClient,
    RpcError,
    answer_of,
    serve,
    state_of,
    status_of,
    until,
)
from tests.support.server.guarded_agents import ASK, decide, guarded_agent
from tests.support.server.stored_runs import sql

# Each response of the model uses 15 tokens, which at these prices cost two cents.
PRICES = {"MODEL_PRICE_INPUT": 1000, "MODEL_PRICE_OUTPUT": 2000}


@pytest.mark.parametrize(
    ("field", "limit"), [("dailyTokens", 30), ("dailyUSD", 0.04), ("dailyTokensPerCaller", 30)]
)
async def test_a_spent_budget_refuses_at_once_until_the_next_day(
    environment, database_url, model, field, limit
):
    settings, values = environment(DATABASE_URL=database_url, **PRICES), {"budget": {field: limit}}
    async with serve(settings) as agent:
        await agent.send("Before the budget")
    async with serve(settings, values=values) as agent:
        await agent.send("The last one")
        with pytest.raises(RpcError, match=rf"reached budget\.{field}, which is {limit}\."):
            await agent.send("Too much")
        plain = await agent.http.post("api/agents", json={"agent": "helper", "prompt": "Hi"})
        assert (plain.status_code, plain.json()["error"]) == (429, f"budget.{field}")
        assert len(model.requests) == len(await agent.tasks()) == 2

        await sql(database_url, "UPDATE agentfolder_spending SET day = day - 1")
        assert answer_of(await agent.send("A new day"))


async def test_a_callers_budget_is_its_own_and_the_agents_spans_replicas(environment, postgresql):
    settings = environment(DATABASE_URL=postgresql.new_database())
    values = {"budget": {"dailyTokensPerCaller": 15, "dailyTokens": 30}}
    async with serve(settings, values=values) as one, serve(settings, values=values) as two:
        await one.send("Hello")
        with pytest.raises(RpcError, match="dailyTokensPerCaller"):
            await two.send("Hello")
        assert answer_of(await AgentClient(two.url, OTHER_TOKEN).send("Hello"))
        with pytest.raises(RpcError, match="dailyTokens,"):
            await AgentClient(one.url, OTHER_TOKEN).send("Hello")


async def test_a_run_makes_no_call_after_the_response_that_spends_the_budget(environment, model):
    values = {"budget": {"dailyTokens": 20}, "a2a": {"steps": "names"}}
    async with serve(environment(), values=values) as agent:
        task = await agent.send("/call ui_catalog {}\n" * 5)
    assert (state_of(task), task["metadata"]["error"]) == ("FAILED", "budget.dailyTokens")
    assert "00:00 UTC" in status_of(task) and len(model.requests) == 2
    assert len(task["metadata"]["steps"]) == 1


async def test_a_waiting_run_is_kept_while_its_answer_is_refused(environment, tmp_path):
    async with guarded_agent(environment, tmp_path, ASK | {"budget": {"dailyTokens": 20}}) as agent:
        task = await agent.send(note("a"))
        await agent.send("This spends the rest.")
        with pytest.raises(RpcError, match="dailyTokens"):
            await decide(agent, task)
        assert (await agent.get(task), agent.recorder.notes) == (task, [])


async def test_a_model_that_reports_no_usage_is_logged(environment, model, caplog):
    model.script = in_turn(Say("Free.", input_tokens=0, output_tokens=0))
    async with serve(environment(MODEL="silent"), values={"budget": {"dailyTokens": 1}}) as agent:
        for _ in range(2):
            await agent.send("Hello")
    assert sum("reports no usage" in message for message in caplog.messages) == 1


async def test_a_budget_in_dollars_needs_prices(environment):
    with pytest.raises(StartupError, match=r"budget\.dailyUSD needs them"):
        async with serve(environment(), values={"budget": {"dailyUSD": 5}}):
            pass


async def test_metrics_show_cost_failures_and_what_waits_and_name_no_caller(
    environment, tmp_path, monkeypatch
):
    async def missing_lines():
        page = (await agent.http.get(f"{agent.metrics_url}metrics")).text
        assert "alice" not in page
        return expected - set(page.splitlines())

    async def all_there():
        return not await missing_lines()

    expected = {
        'agentfolder_cost_dollars_total{model="scripted"} 0.04',
        'agentfolder_run_failures_total{reason="failed"} 1.0',
        'agentfolder_refused_messages_total{cause="MAX_QUEUED_RUNS"} 1.0',
        "agentfolder_runs_queued 1.0",
        "agentfolder_approvals_waiting 1.0",
    }
    monkeypatch.setattr(lifecycle, "MEASURE_SECONDS", 0.05)
    variables = PRICES | {"METRICS_ADDR": "127.0.0.1:0", "WORKERS": 1, "MAX_QUEUED_RUNS": 2}
    async with guarded_agent(environment, tmp_path, ASK, **variables) as agent:
        await agent.alice.send("/status 400")
        await agent.alice.send(note("a"))
        slow = await agent.alice.send(note("slow"))
        await agent.alice.start("yes", taskId=slow["id"])
        await agent.alice.start("Queued")
        with pytest.raises(RpcError, match="MAX_QUEUED_RUNS"):
            await agent.alice.start("One too many")
        await until(all_there)
        agent.recorder.released.set()
