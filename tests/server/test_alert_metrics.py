"""The metrics that alerts rest on: budgets, refusals by the model, and counters that start at 0."""

import httpx2
import pytest

from agentfolder.server.boot import lifecycle
from agentfolder.server.models.errors import status_error
from agentfolder.server.runs.timers import periodic
from agentfolder.server.store.records import DAY_MS, now_ms
from tests.support.inputs.monitoring import check_agents_scrape
from tests.support.server.agent_servers import OTHER_TOKEN, AgentClient, serve, until

# Each response of the model uses 15 tokens, which at these prices cost two cents.
VARIABLES = {"METRICS_ADDR": "127.0.0.1:0", "MODEL_PRICE_INPUT": 1000, "MODEL_PRICE_OUTPUT": 2000}
BUDGET = {"budget": {"dailyTokens": 100, "dailyUSD": 2, "dailyTokensPerCaller": 50}}


async def scrape(agent, prefix=""):
    page = (await agent.http.get(f"{agent.metrics_url}metrics")).text
    start = f"agentfolder_{prefix}"
    lines = (line.removeprefix(start) for line in page.splitlines() if line.startswith(start))
    return {series: float(value) for series, value in map(str.split, lines)}


def by_budget(tokens, dollars, of_a_caller):
    values = {"dailyTokens": tokens, "dailyUSD": dollars, "dailyTokensPerCaller": of_a_caller}
    return {f'{{budget="{name}"}}': pytest.approx(value) for name, value in values.items()}


async def test_the_alerts_the_dashboard_and_the_manual_name_what_is_served(environment):
    async with serve(environment(**VARIABLES), values=BUDGET) as agent:
        await agent.send("/call invented {}")
        await agent.send("/status 401")
        check_agents_scrape((await agent.http.get(f"{agent.metrics_url}metrics")).text)


async def test_a_new_servers_first_scrape_has_the_days_use_until_midnight(
    environment, database_url, monkeypatch
):
    settings = environment(DATABASE_URL=database_url, **VARIABLES)
    async with serve(settings) as agent:
        for caller in (agent, agent, AgentClient(agent.url, OTHER_TOKEN)):
            await caller.send("Hello")
        assert await scrape(agent, "budget") == {}
    async with serve(settings, values=BUDGET) as agent:
        assert await scrape(agent, "budget_used") == by_budget(45, 0.06, 30)

        monkeypatch.setattr(periodic, "now_ms", lambda: now_ms() + DAY_MS)
        assert await scrape(agent, "budget_used") == by_budget(0, 0, 0)
        assert await scrape(agent, "budget_limit") == by_budget(100, 2, 50)


async def test_a_replica_reports_what_another_has_spent(environment, postgresql, monkeypatch):
    async def is_reported():
        return await scrape(idle, "budget_used") == by_budget(15, 0.02, 15)

    monkeypatch.setattr(lifecycle, "MEASURE_SECONDS", 0.05)
    settings = environment(DATABASE_URL=postgresql.new_database(), **VARIABLES)
    api_only = settings | {"ROLE": "control-plane"}
    async with serve(api_only, values=BUDGET) as idle, serve(settings, values=BUDGET) as busy:
        await busy.send("Hello")
        assert await until(is_reported)


async def test_counters_are_there_before_their_first_event(environment):
    async with serve(environment(**VARIABLES), values={"budget": {"dailyTokens": 15}}) as agent:
        before = await scrape(agent)
        await agent.send("/status 401")
        await agent.send("Hello")
        await agent.http.post("api/agents", json={"agent": "helper", "prompt": "Refused"})
        after = await scrape(agent)
    risen = {series for series, value in after.items() if "_total" in series and value}
    assert len(risen) == 9 and {before.get(series) for series in risen} == {0}
    assert before['run_failures_total{reason="error_command"}'] == 0


async def test_the_times_tell_whether_the_latest_call_was_refused(environment):
    async def times_after(text):
        await agent.send(text)
        times = await scrape(agent, 'model_last_call_timestamp_seconds{model="scripted",result=')
        return [result.strip('"}') for result in sorted(times, key=times.get)]

    async with serve(environment(**VARIABLES)) as agent:
        assert await times_after("/status 400") == []
        assert await times_after("Hello") == ["success"]
        assert await times_after("/status 401") == ["success", "refused"]
        assert await times_after("Hello") == ["refused", "success"]


@pytest.mark.parametrize(
    ("status", "message", "is_denied"),
    [
        (403, "Forbidden", True),
        (404, "The model does not exist", True),
        (400, "API key not valid", True),
        (400, "Invalid model name passed in model=larg", True),
        (429, "insufficient_quota", True),
        (429, "Rate limit reached", False),
        (403, "large requires moderation on Azure. Your input was flagged", False),
        (400, "The prompt is too long", False),
        (404, "No endpoints found that support tool use", False),
        (503, "Authentication error in the gateway's database", False),
    ],
)
def test_only_the_key_the_account_or_the_name_counts_as_refused(status, message, is_denied):
    request = httpx2.Request("POST", "http://model.test", json={})
    response = httpx2.Response(status, json={"error": {"message": message}}, request=request)
    assert status_error(response).denied is is_denied
