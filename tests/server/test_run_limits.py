"""Every run ends, whatever the model does."""

import asyncio

import pytest

from agentfolder.folder.definition import RunLimits
from hack.scripted_model import Call, Hang, Raw, Say, Status, in_turn
from tests.support.server.agent_servers import answer_of, instructions, serve, state_of, status_of

LOOK = Call("ui_catalog")
PRICES = {"MODEL_PRICE_INPUT": 2, "MODEL_PRICE_OUTPUT": 10}


def limited(limits):
    return {"instructions.md": instructions(f"limits: {limits}")}


def failure_of(task):
    assert state_of(task) == "FAILED"
    return task["metadata"]["error"]


async def test_a_bad_model_fails_its_run_while_others_go_on(environment, model):
    answers = {
        "hang": Hang(),
        "garbage": Raw(b"\xff<html>"),
        "loop": LOOK,
        "refuse": Status(401),
        "ramble": Say("It all began", stop="max_tokens"),
        "behave": "Gladly.",
    }
    model.script = lambda request: answers[request.prompt]
    settings = environment(limited("{max_turns: 3}"), MODEL_TIMEOUT_SECS=2, WORKERS=6)
    async with serve(settings) as agent:
        *failed, good = await asyncio.gather(*map(agent.send, answers))

    assert answer_of(good) == "Gladly."
    words = ["failed", "failed", "error_max_turns", "failed", "max_tokens"]
    assert [failure_of(task) for task in failed] == words
    causes = ["within 2 seconds", "not valid", "after 3 turns", "API key", "output tokens"]
    for task, cause in zip(failed, causes, strict=True):
        assert cause in status_of(task)
    assert sum(request.prompt == "loop" for request in model.requests) == 3


async def test_the_last_allowed_turn_may_answer(environment, model):
    model.script = in_turn(LOOK, "Done.")
    async with serve(environment(limited("{max_turns: 2, max_output_tokens: 77}"))) as agent:
        assert answer_of(await agent.send("Go")) == "Done."
    assert 77 in model.requests[0].body.values()


async def test_the_variable_replaces_the_folders_turn_limit(environment, model):
    model.script = in_turn(LOOK)
    async with serve(environment(limited("{max_turns: 2}"), AGENT_MAX_TURNS=4)) as agent:
        assert failure_of(await agent.send("Go")) == "error_max_turns"
    assert len(model.requests) == 4


async def test_no_turns_is_not_no_limit(environment, model):
    model.script = in_turn(LOOK, LOOK, "Done.")
    async with serve(environment(limited("{max_turns: 0}"))) as agent:
        assert failure_of(await agent.send("Go")) == "error_max_turns"


@pytest.mark.parametrize("most", [4, 5])
async def test_no_tool_runs_of_a_response_that_asks_for_too_many(environment, model, most):
    two = Say(calls=[Call("ui_catalog"), Call("ui_catalog")])
    model.script = in_turn(two, two, Say(calls=[Call("ask_user", {"question": "Never"}), LOOK]))
    async with serve(environment(limited(f"{{max_tool_calls: {most}}}"))) as agent:
        assert failure_of(await agent.send("Go")) == "error_max_tool_calls"
    assert len(model.requests) == 3


async def test_wrapping_up_runs_the_last_round_and_ends_well(environment, model):
    model.script = in_turn(Say("Looking.", [LOOK]))
    async with serve(
        environment(), limits=RunLimits(max_turns=2, at_turn_limit="wrap_up")
    ) as agent:
        answer = answer_of(await agent.send("Go", contextId="c"))
        model.script = in_turn("Fine.")
        await agent.send("Go on", contextId="c")

    assert answer.startswith("Looking.\n\n[Stopped after 2 rounds")
    roles = [turn.role for turn in model.requests[-1].messages]
    assert roles == ["user", *["assistant", "tool"] * 2, "assistant", "user"]


async def test_the_budget_stops_the_tools_of_the_response_that_crosses_it(environment, model):
    costly = {"input_tokens": 100_000, "output_tokens": 10_000}
    ask = Call("ask_user", {"question": "Never asked"})
    model.script = in_turn(Say(calls=[LOOK], **costly), Say(calls=[ask], **costly))
    async with serve(environment(AGENT_MAX_BUDGET_USD=0.5, **PRICES)) as agent:
        task = await agent.send("Go")

    assert failure_of(task) == "error_max_budget_usd"
    assert task["metadata"]["cost"] == pytest.approx(0.6)
    assert task["metadata"]["tokens"] == 220_000


async def test_a_final_answer_may_overshoot_and_a_replay_costs_nothing(environment, model):
    ask = Say(
        calls=[Call("ask_user", {"question": "Sure?"})], input_tokens=100_000, output_tokens=0
    )
    model.script = in_turn(ask, Say("Done.", input_tokens=1_000_000, output_tokens=0))
    async with serve(environment(AGENT_MAX_BUDGET_USD=0.3, **PRICES)) as agent:
        task = await agent.send("yes", taskId=(await agent.send("Go"))["id"])

    assert answer_of(task) == "Done."
    assert task["metadata"]["cost"] == pytest.approx(2.2)


async def test_bad_tool_calls_are_results_that_the_model_reads(environment):
    async with serve(environment()) as agent:
        answer = answer_of(await agent.send("/call invented {}\n/call ask_user {not json"))
    assert "no tool named 'invented'" in answer
    assert "not valid JSON" in answer


async def test_an_empty_response_does_not_spoil_the_conversation(environment, model):
    model.script = in_turn("", "Sorry.")
    async with serve(environment()) as agent:
        assert answer_of(await agent.send("one", contextId="c")) == ""
        await agent.send("two", contextId="c")
    assert [turn.role for turn in model.requests[-1].messages] == ["user", "user"]
