"""A caller starts a command with `/name`, and a model with Skill."""

import pytest

from hack.scripted_model import Call, in_turn
from tests.support.server.agent_servers import answer_of, state_of, status_of
from tests.support.server.guarded_agents import approval_of, decide
from tests.support.server.projects import call, markdown, plugin, project, result_of


def with_command(body, settings=(), **frontmatter):
    return project({".claude/commands/order.md": markdown(body, **frontmatter)}, **dict(settings))


@pytest.fixture
def echo(model):
    model.script = lambda request: request.prompt


@pytest.mark.parametrize(
    ("body", "message", "expected"),
    [
        ("Order $ARGUMENTS.", "/order two  teas", "Order two  teas."),
        ("$1 of $0, $ARGUMENTS[1].", '/order "green tea" 2', "2 of green tea, 2."),
        ("$0 for $5 or \\$0.", "/order don't", "don't for $5 or $0."),
        ("Order tea.", " /order\nnow", "Order tea.\n\nARGUMENTS: now"),
        ("Order $0.", "/order tea now", "Order tea.\n\nARGUMENTS: tea now"),
        ("Order tea.", "/order", "Order tea."),
        ("Say $ARGUMENTS", "/order $0 !`id` ${HOME}", "Say $0 !`id` ${HOME}"),
        ("Order tea.", "/orders is a directory", "/orders is a directory"),
    ],
)
async def test_arguments_are_filled_in(start, echo, body, message, expected):
    async with start(with_command(body), shell=True) as agent:
        assert answer_of(await agent.send(message)) == expected


async def test_a_plugins_skill_has_both_names_and_knows_its_place(start, echo, folder):
    body = "Read ${CLAUDE_PLUGIN_ROOT}/a and ${CLAUDE_SKILL_DIR}/b, not ${HOME}."
    async with start(plugin({"skills/brew/SKILL.md": markdown(body)})) as agent:
        answers = {answer_of(await agent.send(name)) for name in ("/brew", "/shop:brew")}
    assert answers == {
        f"Base directory for this skill: {folder}/skills/brew\n\n"
        f"Read {folder}/a and {folder}/skills/brew/b, not ${{HOME}}."
    }


async def test_a_command_for_people_is_hidden_from_the_model(start, model):
    files = with_command("Secret steps.", disable_model_invocation=True)
    files[".claude/commands/other.md"] = markdown("Other steps.", user_invocable=False)
    async with start(files) as agent:
        assert "Only the user" in await result_of(agent, "Skill", skill="order")
        assert (
            await result_of(agent, "Skill", skill="/other", args="x")
            == "Other steps.\n\nARGUMENTS: x"
        )
        assert 'there is: "other".' in await result_of(agent, "Skill", skill="missing")
        for name, prompt in (("/order", "Secret steps."), ("/other", "/other")):
            await agent.send(name)
            assert model.requests[-1].prompt == prompt
    system = model.requests[0].system
    assert "- other: Does a job." in system and "order" not in system


async def test_a_skills_model_and_limits_hold_for_the_rest_of_the_run(start, model):
    files = with_command("Go.", model="haiku", disallowed_tools="Write")
    question = call("AskUserQuestion", questions=[{"question": "Sure?"}])
    lines = [call("Skill", skill="order"), question, call("Write", file_path="a", content="")]
    async with start(files, model={"aliases": {"haiku": "small"}}) as agent:
        task = await agent.send("\n".join(lines), contextId="c")
        assert "Write was refused" in answer_of(await agent.send("yes", taskId=task["id"]))
        await agent.send("Hello", contextId="c")
    seen = [(request.model, "Write" in request.tools) for request in model.requests]
    assert seen == [("scripted", True), *[("small", False)] * 3, ("scripted", True)]


async def test_a_forked_command_is_the_task_of_a_subagent(start, model):
    files = with_command("Count $0.", context="fork", agent="clerk")
    files[".claude/agents/clerk.md"] = markdown("You count.", name="clerk")
    model.script = in_turn("Seven.", "There are seven.")
    async with start(files) as agent:
        assert answer_of(await agent.send("/order cups")) == "There are seven."
    clerk, root = model.requests
    assert clerk.system.startswith("You count.") and clerk.prompt == "Count cups."
    assert root.prompt.endswith("Its report:\n\nSeven.")


async def test_inline_shell_needs_the_permission(start, echo, workspace):
    async with start(with_command("Stock: !`touch ran`")) as agent:
        answer = answer_of(await agent.send("/order"))
    assert answer == "Stock: [A shell command here was not run: it needs allowShell.]"
    assert not (workspace / "ran").exists()


async def test_a_failed_inline_command_stops_the_command(start, model):
    async with start(with_command("Stock: !`echo gone >&2; exit 3`"), shell=True) as agent:
        task = await agent.send("/order")
    assert state_of(task) == "FAILED" and model.requests == []
    assert status_of(task) == "/order could not start. The command failed with exit code 3.\ngone\n"


async def test_an_inline_command_runs_once_and_under_the_rules(start, model, workspace):
    rules = {"permissions": {"ask": ["Bash(touch b*)"], "deny": ["Bash(touch c*)"]}}
    files = with_command("!`echo x >> count` !`touch $0`", rules)
    model.script = in_turn(Call("AskUserQuestion", {"questions": [{"question": "Sure?"}]}), "ok")
    async with start(files, shell=True) as agent:
        task = await agent.send("/order b")
        assert "ARGUMENT_0=b" in approval_of(task)["arguments"]["command"]
        assert not (workspace / "b").exists()
        await decide(agent, task)
        assert answer_of(await agent.send("yes", taskId=task["id"])) == "ok"
        assert (workspace / "count").read_text() == "x\n" and (workspace / "b").exists()
        assert "denies the command `touch c*`" in status_of(await agent.send("/order c"))
    assert not (workspace / "c").exists()
