import json

import pytest

from agentfolder.folder.definition import Card, Definition, HookEvent
from agentfolder.folder.permissions import Permission
from agentfolder.folder.syntax.templates import Template
from agentfolder.server.loop.hooks.moments import HookResult
from agentfolder.server.loop.hooks.text_hooks import (
    MAX_VARIABLE_BYTES,
    Hooks,
    prompt_from_commands,
)
from tests.support.server.model_calls import SECRET, execution_in

AGENT = Definition("helper", Card("helper", ""), Template(()), hook_variable_prefix="OLLIE_")


@pytest.fixture
def allowed(tmp_path):
    return execution_in(tmp_path, granted=[Permission.SHELL])


def hooks(execution, *commands, **options):
    return Hooks(AGENT._replace(hooks={HookEvent.PRE_TOOL: commands}), execution, **options)


async def fire(execution, *commands, **payload):
    return await hooks(execution, *commands).fire(HookEvent.PRE_TOOL, "s1", **payload)


async def test_the_payload_is_data_on_stdin_and_in_variables(allowed, tmp_path):
    args = "\"'; touch ran; $(touch ran) é"
    outcome = await fire(allowed, "cat", 'echo "$OLLIE_SESSION_ID $OLLIE_ARGS"', args=args)
    stdin, variables = outcome.text.split("\n")
    assert json.loads(stdin) == {"session_id": "s1", "cwd": str(tmp_path), "args": args}
    assert variables == f"s1 {args}"
    assert outcome.all_succeeded
    assert not (tmp_path / "ran").exists()


async def test_a_value_unfit_for_a_variable_is_whole_on_stdin(allowed):
    result = "\0a" + "é" * 200_000
    outcome = await fire(allowed, "cat", 'echo "$OLLIE_RESULT"', result=result)
    stdin, variable = outcome.text.split("\n")
    assert json.loads(stdin)["result"] == result
    assert variable == "a" + "é" * (MAX_VARIABLE_BYTES // 2 - 1)


async def test_exit_2_blocks_and_skips_the_rest(allowed, tmp_path):
    outcome = await fire(allowed, "echo first", "echo out; echo no >&2; exit 2", "touch ran")
    assert outcome == HookResult(blocked=True, text="no")
    assert not (tmp_path / "ran").exists()


async def test_another_failure_warns_and_goes_on(allowed, caplog):
    outcome = await fire(allowed, "echo lost; echo why >&2; exit 1", "true", "echo ' kept '")
    assert outcome == HookResult(text="kept")
    assert "Command 1 of the preTool hook exited with 1: 'why'" in caplog.text


async def test_a_timeout_warns(allowed, caplog):
    slow = hooks(allowed, "sleep 100", timeout_seconds=0.05)
    assert await slow.fire(HookEvent.PRE_TOOL, "s1") == HookResult()
    assert "timed out" in caplog.text


async def test_an_event_without_commands_runs_nothing(allowed):
    assert await hooks(allowed, "echo hi").fire(HookEvent.POST_TOOL, "s1") == HookResult()


async def test_secrets_stay_out(allowed, caplog):
    say = f"echo {SECRET}"
    assert (await fire(allowed, f"{say}$MODEL_API_KEY", f"{say} >&2; exit 1")).text == "[redacted]"
    assert (await fire(allowed, f"{say} >&2; exit 2")).text == "[redacted]"
    assert SECRET not in caplog.text
    assert await prompt_from_commands([say], allowed) == "[redacted]"


async def test_nothing_runs_without_permission(tmp_path):
    denied = execution_in(tmp_path)
    assert await fire(denied, "touch ran") == HookResult()
    assert await prompt_from_commands(["touch ran; echo hi"], denied) == ""
    assert not (tmp_path / "ran").exists()


async def test_prompt_commands_are_joined(allowed, tmp_path):
    (tmp_path / "role.md").write_text("  Role\n\n")
    commands = ["cat role.md", "true", "echo $TEAM"]
    prompt = await prompt_from_commands(commands, allowed)
    assert prompt == "  Role\nsupport"


async def test_one_failing_command_leaves_no_prompt(allowed, caplog):
    assert await prompt_from_commands(["echo one", "cat missing.md"], allowed) == ""
    assert "command 2 exited with 1" in caplog.text
