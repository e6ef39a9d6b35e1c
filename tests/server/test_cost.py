"""What a run costs: by the given prices, or else by the price tables."""

import pytest

from agentfolder.server.boot.startup import prepare
from agentfolder.server.codes import StartupError
from hack.scripted_model import Call, Say, Status, in_turn
from tests.support.server.agent_servers import instructions, serve
from tests.support.server.model_calls import json_response

USED = {"input_tokens": 1000, "output_tokens": 100}
GPT_4O = (1000 * 2.5 + 100 * 10) / 1e6


async def cost(variables, **options):
    async with serve(variables, **options) as agent:
        return (await agent.send("Hello"))["metadata"].get("cost", 0)


@pytest.mark.parametrize(
    ("name", "dollars"), [("gpt-4o", GPT_4O), ("openai/gpt-4o", GPT_4O), ("x", 0)]
)
async def test_a_listed_model_needs_no_prices(environment, model, name, dollars):
    model.script = in_turn(Say("Hi", **USED))
    assert await cost(environment(MODEL=name)) == pytest.approx(dollars)


async def test_an_alias_costs_what_the_model_behind_it_does(environment, model):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    choices = [{"message": {"content": "Hi"}}]
    model.script = in_turn(
        json_response({"model": "gpt-4o-2024-11-20", "choices": choices, "usage": usage})
    )
    assert await cost(environment(MODEL="large")) == pytest.approx(GPT_4O)


async def test_cached_tokens_have_their_own_prices(environment, model):
    usage = USED | {"cache_creation_input_tokens": 2000, "cache_read_input_tokens": 4000}
    model.script = in_turn(
        json_response({"content": [{"type": "text", "text": "Hi"}], "usage": usage})
    )
    dollars = await cost(environment(MODEL="claude-haiku-4-5", MODEL_API="anthropic"))
    assert dollars == pytest.approx((1000 * 1 + 100 * 5 + 2000 * 1.25 + 4000 * 0.1) / 1e6)


async def test_bedrocks_names_for_claude_are_listed(environment, model):
    model.script = in_turn(Say("Hi", **USED))
    assert await cost(environment(MODEL="anthropic.claude-sonnet-5-5", AGENT_MAX_BUDGET_USD=1)) > 0


async def test_a_reply_that_was_cut_off_counts_though_the_run_fails(environment, model):
    model.script = in_turn(Say(stop="max_tokens", **USED), Status(401))
    assert await cost(environment(MODEL="gpt-4o")) == pytest.approx(GPT_4O)


async def test_the_spec_wins_over_variables_and_these_over_the_tables(environment, model):
    model.script = in_turn(Say("Hi", **USED))
    variables = environment(MODEL="gpt-4o", MODEL_PRICE_INPUT=1, MODEL_PRICE_OUTPUT=0)
    assert await cost(variables) == pytest.approx(0.001)
    assert await cost(variables, model={"prices": {"input": 0, "output": 1}}) == pytest.approx(1e-4)


async def test_the_budget_uses_the_tables(environment, model):
    model.script = in_turn(Say(calls=[Call("ui_catalog")], **USED))
    async with serve(environment(MODEL="gpt-4o", AGENT_MAX_BUDGET_USD=GPT_4O * 2.5)) as agent:
        task = await agent.send("Hello")
    assert (task["metadata"]["error"], len(model.requests)) == ("error_max_budget_usd", 3)


def test_a_budget_needs_the_price_of_a_subagents_model_too(environment):
    files = {
        "instructions.md": instructions(),
        "subagents/a.md": instructions("model: x", name="a"),
    }
    with pytest.raises(StartupError, match="MODEL_PRICE_INPUT is not set"):
        prepare(environment(files, MODEL="gpt-4o", AGENT_MAX_BUDGET_USD=1))
