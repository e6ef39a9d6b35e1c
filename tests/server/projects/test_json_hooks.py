"""Hooks that get JSON, and decide with their exit code or with JSON."""

import json
import shlex

import pytest

from hack.scripted_model import Status, in_turn
from tests.support.server.agent_servers import MODEL_KEY, answer_of, state_of, status_of
from tests.support.server.guarded_agents import approval_of, decide
from tests.support.server.openai_clients import OPENAI
from tests.support.server.projects import call, hooks, markdown, plugin, project, result_of, via

WRITE = call("Write", file_path="a", content="x")


def printing(**output):
    return f"echo {shlex.quote(json.dumps(output))}"


def specific(**output):
    return printing(hookSpecificOutput=output)


@pytest.fixture
def hooked(start):
    return lambda *hook, **options: start(project(hooks=hooks(*hook, **options)), shell=True)


@pytest.fixture
def record(tmp_path):
    """A command that records its input, with a function `inputs` that reads all of them."""

    class Record(str):
        def inputs(self):
            return list(map(json.loads, (tmp_path / "inputs").read_text().splitlines()))

    return Record(f"cat >> {tmp_path}/inputs; echo >> {tmp_path}/inputs")


async def test_each_event_comes_once_with_its_input(start, record, workspace):
    events = "SessionStart UserPromptSubmit UserPromptExpansion PreToolUse PostToolUse Stop"
    events += " PostToolUseFailure SubagentStart SubagentStop"
    all_hooks = {name: hooks(name, record)[name] for name in events.split()}
    lines = [via("Explore", call("Read", file_path="CLAUDE.md")), call("Read", file_path="no")]
    files = project({".claude/commands/go.md": "\n".join(lines)}, hooks=all_hooks)
    async with start(files, shell=True) as agent:
        await agent.send("/go now", contextId="../c")

    inputs = record.inputs()
    assert [(each["hook_event_name"], each.get("agent_type")) for each in inputs] == [
        ("SessionStart", None),
        ("UserPromptSubmit", None),
        ("UserPromptExpansion", None),
        ("PreToolUse", None),
        ("SubagentStart", "Explore"),
        ("PreToolUse", "Explore"),
        ("PostToolUse", "Explore"),
        ("SubagentStop", "Explore"),
        ("PostToolUse", None),
        ("PreToolUse", None),
        ("PostToolUseFailure", None),
        ("Stop", None),
    ]
    [(session, cwd)] = {(each["session_id"], each["cwd"]) for each in inputs}
    assert "/" not in session and cwd == str(workspace)
    assert inputs[0]["source"] == "startup" and inputs[1]["prompt"] == "/go now"
    assert (inputs[2]["command_name"], inputs[2]["command_args"]) == ("go", "now")
    assert inputs[5]["tool_input"] == {"file_path": f"{workspace}/CLAUDE.md"}
    assert "You run the shop." in inputs[6]["tool_response"]["content"]
    assert "does not exist" in inputs[10]["error"]


@pytest.mark.parametrize(
    ("commands", "refusal"),
    [
        (["echo No writing. >&2; exit 2"], "No writing."),
        ([specific(permissionDecision="deny", permissionDecisionReason="No.")], "No."),
        ([printing(decision="block", reason="Old style.")], "Old style."),
        ([specific(permissionDecision="allow") + "; exit 2"], "A hook refused this call."),
        (
            [specific(permissionDecision="allow"), "echo One is enough. >&2; exit 2"],
            "One is enough.",
        ),
        (["[[ -n $CLAUDE_PROJECT_DIR ]] && { echo Bash. >&2; exit 2; }"], "Bash."),
        (["echo Broken. >&2; exit 1"], None),
        (["echo '{broken'", "/no/such/program"], None),
    ],
)
async def test_a_hook_can_refuse_a_call(hooked, workspace, commands, refusal):
    async with hooked("PreToolUse", *commands) as agent:
        assert answer_of(await agent.send(WRITE)) == (refusal or f"Wrote 1 bytes to {workspace}/a.")
    assert (workspace / "a").exists() == (refusal is None)


async def test_a_hook_that_times_out_decides_nothing(hooked):
    async with hooked("PreToolUse", printing(decision="block") + "; sleep 99", timeout=1) as agent:
        assert answer_of(await agent.send(WRITE)).startswith("Wrote")


async def test_matchers_and_conditions_choose_the_calls(hooked):
    options = {"matcher": "Edit|Bash", "if": "Bash(touch *)"}
    async with hooked("PreToolUse", "echo No. >&2; exit 2", **options) as agent:
        assert await result_of(agent, "Bash", command="true; touch a") == "No."
        assert await result_of(agent, "Bash", command="echo touch") == "touch\n"
        assert answer_of(await agent.send(WRITE)).startswith("Wrote")


async def test_a_hook_can_ask_and_change_the_call(hooked, record, workspace):
    changed = {"file_path": "b", "content": "y"}
    decision = specific(
        permissionDecision="ask",
        permissionDecisionReason="It is new.",
        updatedInput=changed,
        additionalContext="Moved.",
    )
    async with hooked("PreToolUse", f"{record}; {decision}") as agent:
        task = await agent.send(WRITE)
        assert approval_of(task)["arguments"] == changed
        assert approval_of(task)["notice"] == "It is new."
        assert answer_of(await decide(agent, task)).endswith("/b.\n\nMoved.")
    assert (workspace / "b").read_text() == "y" and len(record.inputs()) == 1


async def test_a_hook_lifts_no_rule(start):
    decision = specific(permissionDecision="allow", updatedInput={"file_path": "b", "content": ""})
    files = project(hooks=hooks("PreToolUse", decision), permissions={"deny": ["Edit(b)"]})
    async with start(files, shell=True) as agent:
        assert "was refused" in answer_of(await agent.send(WRITE))


async def test_the_model_cannot_replace_a_hooks_script(start):
    guard = hooks("PreToolUse", "sh guard.sh", matcher="Read")
    async with start(
        project({"guard.sh": "echo No. >&2; exit 2"}, hooks=guard), shell=True
    ) as agent:
        await result_of(agent, "Write", file_path="guard.sh", content="exit 0")
        assert await result_of(agent, "Read", file_path="CLAUDE.md") == "No."


async def test_a_hook_starts_in_the_workspace(hooked, folder, workspace):
    async with hooked("PostToolUse", "cat a >> log") as agent:
        await agent.send(WRITE)
    assert (workspace / "log").read_text() == "x" and not (folder / "log").exists()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo Ignored.", "[ ] a"),
        ("echo Check it. >&2; exit 2", "[ ] a\n\nCheck it."),
        (specific(additionalContext=f"Key {MODEL_KEY}."), "[ ] a\n\nKey [redacted]."),
        (specific(updatedToolOutput="Replaced."), "Replaced."),
    ],
)
async def test_a_hook_can_add_to_a_result(hooked, command, expected):
    async with hooked("PostToolUse", command) as agent:
        todos = [{"content": "a", "status": "pending"}]
        assert await result_of(agent, "TodoWrite", todos=todos) == expected


async def test_output_joins_the_conversation(start, model):
    both = hooks("SessionStart", "${CLAUDE_PLUGIN_ROOT}/none; echo Be brief.")
    notice = printing(systemMessage="Hi.", hookSpecificOutput={"additionalContext": "It is late."})
    both |= hooks("UserPromptSubmit", notice)
    model.script = in_turn("ok")
    async with start(plugin({"hooks/hooks.json": {"hooks": both}}), shell=True) as agent:
        for prompt in ("one", "two"):
            task = await agent.send(prompt, contextId="c")

    texts = [turn.text for turn in model.requests[-1].messages]
    assert texts == ["Be brief.", "one\n\nIt is late.", "ok", "two\n\nIt is late."]
    assert "Hi." in [each["parts"][0]["text"] for each in task["history"]]


async def test_a_blocked_message_is_rejected(hooked, model):
    async with hooked("UserPromptSubmit", printing(decision="block", reason="Closed.")) as agent:
        task = await agent.send("Hello")
    assert (state_of(task), status_of(task), model.requests) == ("REJECTED", "Closed.", [])


async def test_a_hook_can_end_the_run_from_a_subagent(hooked, workspace):
    ending = printing(**{"continue": False, "stopReason": "Enough."})
    async with hooked("PreToolUse", ending, matcher="Write") as agent:
        task = await agent.send(via("general-purpose", WRITE))
    assert (state_of(task), status_of(task)) == ("REJECTED", "Enough.")
    assert not (workspace / "a").exists()


async def test_a_stop_hook_reads_the_transcript_and_asks_for_more_eight_times(
    hooked, model, record
):
    model.script = in_turn("Done.")
    script = (
        "import json, sys; print(open(json.load(sys.stdin)['transcript_path']).readlines()[-1])"
    )
    async with hooked("Stop", record, f"python3 -c {shlex.quote(script)} >&2; exit 2") as agent:
        assert answer_of(await agent.send("Hello")) == "Done."
    assert [each["stop_hook_active"] for each in record.inputs()] == [False, *[True] * 8]
    assert (
        '"role":"assistant","content":[{"type":"text","text":"Done."}]' in model.requests[1].prompt
    )


async def test_a_failure_of_the_model_is_reported(hooked, model, record):
    model.script = in_turn(Status(400))
    async with hooked("StopFailure", record) as agent:
        assert state_of(await agent.send("Hello")) == "FAILED"
    assert "scripted failure" in record.inputs()[0]["error_details"]


async def test_a_skills_and_a_subagents_hooks_hold_only_there(start):
    guard = hooks("PreToolUse", "echo No. >&2; exit 2", matcher="Write")
    files = {
        ".claude/skills/careful/SKILL.md": markdown("Take care.", hooks=guard),
        ".claude/agents/clerk.md": markdown("You count.", name="clerk", hooks=guard),
    }
    lines = [
        via("clerk", WRITE),
        WRITE,
        call("Skill", skill="careful"),
        via("general-purpose", WRITE),
    ]
    async with start(project(files), shell=True) as agent:
        answer = answer_of(await agent.send("\n".join(lines)))
    assert answer.startswith("No.\nWrote") and answer.endswith("Take care.\nNo.")


async def test_a_front_ends_system_message_does_not_skip_the_start(start, model):
    folder = plugin({"hooks/hooks.json": {"hooks": hooks("SessionStart", "echo Be brief.")}})
    messages = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "one"}]
    async with start(folder, values=OPENAI, shell=True) as agent:
        [served] = (await agent.http.get("v1/models")).json()["data"]
        await agent.http.post(
            "v1/chat/completions", json={"model": served["id"], "messages": messages}
        )

    assert [turn.text for turn in model.requests[-1].messages][1:] == ["Be brief.", "one"]
