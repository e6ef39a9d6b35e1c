"""Names, arguments and results are shown as text, whatever characters they hold."""

import json

import pytest

from tests.support.cli.command_line import run
from tests.support.cli.scripted_agent import result, scripted_agent, task, waiting_task

TEXT = "é\x1b[2J\x9b\r\n\u202e\u200f\u200b\u2028\u3164\U000e0041"
SHOWN = r"é\u001b[2J\u009b\r\n\u202e\u200f\u200b\u2028\u3164\udb40\udc41"
STEP = {"id": TEXT, "tool": TEXT, "ok": True, "ms": 1, "arguments": {TEXT: TEXT}, "result": TEXT}


@pytest.mark.parametrize("arguments", [{TEXT: TEXT}, TEXT], ids=["object", "string"])
@pytest.mark.parametrize("command", ["list", "show", "approve", "chat"])
def test_every_character_can_be_seen(command, arguments):
    waiting = waiting_task(TEXT, arguments, caller=TEXT, steps=[STEP | {"approvedBy": TEXT}])
    waiting["id"] = TEXT
    words, replies = {
        "list": (["runs"], [result({"tasks": [waiting]})]),
        "show": (["runs", "t1"], [result(waiting)]),
        "approve": (
            ["approve", "t1"],
            [result(waiting), [{"task": task("WORKING")}, {"task": waiting}]],
        ),
        "chat": (["chat", "Hi", "--verbose"], [[{"task": waiting}]]),
    }[command]
    with scripted_agent(*replies) as agent:
        arguments = (words[0], agent.url, *words[1:])
        output = run(*arguments, status=None, color=True, env={"NO_COLOR": "1"}).output
    assert SHOWN in output
    assert output.replace(SHOWN, "").isascii()
    assert output.replace("\n", "").isprintable()


def test_json_keeps_the_text_and_holds_none_of_it_raw():
    with scripted_agent(result(waiting_task(TEXT))) as agent:
        output = run("runs", agent.url, "t1", "-o", "json").stdout
    assert json.loads(output)["approval"]["tool"] == TEXT
    assert output.isascii() and "\x1b" not in output
