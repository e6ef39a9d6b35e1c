"""The work of a step does not grow with the number of steps before it."""

import asyncio

from hack.scripted_model import Call, Say, in_turn
from tests.support.counting import lines_run
from tests.support.server.agent_servers import answer_of, instructions, serve

FOLDER = {"instructions.md": instructions("limits: {max_tool_calls: 1000}")}
BUDGET = {"AGENT_MAX_BUDGET_USD": 1, "MODEL_PRICE_INPUT": 1, "MODEL_PRICE_OUTPUT": 1}


def test_later_tool_calls_cost_no_more_than_earlier_ones(environment, model):
    async def run_with(calls):
        model.script = in_turn(Say("", [Call("missing") for _ in range(calls)]), "Done.")
        async with serve(environment(FOLDER, **BUDGET)) as agent:
            assert answer_of(await agent.send("Go")) == "Done."

    asyncio.run(run_with(1))  # Late imports would count as the first calls' work.
    one, half, whole = (lines_run(asyncio.run, run_with(calls)) for calls in (1, 51, 101))
    assert (whole - half) / (half - one) < 1.07
