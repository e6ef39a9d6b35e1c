"""Local subagents: turns of their own inside the parent's run."""

import json

from hack.scripted_model import Call, Say
from tests.support.server.agent_servers import answer_of, instructions, serve, state_of

TEAM = {
    "instructions.md": instructions(body="You lead."),
    "subagents/writer/instructions.md": instructions(
        "model: large\nlimits: {max_turns: 2}", "You write.", "writer"
    ),
    "subagents/writer/subagents/checker.md": instructions(body="You check.", name="checker"),
}


def delegate(name, text):
    return f"/call {name} {json.dumps({'message': text})}"


async def test_nested_subagents_inherit_only_the_model(environment, model):
    async with serve(environment(TEAM)) as agent:
        await agent.send("earlier", contextId="c")
        prompt = delegate("writer", delegate("checker", "/history\n/system"))
        task = await agent.send(prompt, contextId="c")

    assert answer_of(task) == "You check.\n/history\n/system"
    assert len(task["history"]) == 2
    seen = {request.system: (request.model, sorted(request.tools)) for request in model.requests}
    assert seen == {
        "You lead.": ("scripted", ["ask_user", "show", "ui_catalog", "writer"]),
        "You write.": ("large", ["checker"]),
        "You check.": ("large", []),
    }
    assert task["metadata"]["tokens"] == 5 * 15


async def test_a_failed_subagent_is_a_result_for_its_parent(environment):
    results = {
        delegate("writer", "/status 400"): "The subagent failed. The model answered HTTP 400",
        delegate("writer", "/call a\n/call b"): "The subagent failed. The model had not finished",
        delegate("writer", " "): "The message is blank",
        "/call writer {}": "Invalid arguments for writer",
    }
    async with serve(environment(TEAM)) as agent:
        for prompt, result in results.items():
            assert answer_of(await agent.send(prompt)).startswith(result)


async def test_subagents_spend_from_the_runs_budget(environment, model):
    def script(request):
        name = "writer" if request.system == "You lead." else "checker"
        return Say(calls=[Call(name, {"message": "Go"})], input_tokens=600_000)

    model.script = script
    prices = {"MODEL_PRICE_INPUT": 1, "MODEL_PRICE_OUTPUT": 1, "AGENT_MAX_BUDGET_USD": 1}
    async with serve(environment(TEAM, **prices)) as agent:
        task = await agent.send("Go")

    assert (state_of(task), task["metadata"]["error"]) == ("FAILED", "error_max_budget_usd")
    assert len(model.requests) == 2
