"""An ollie folder's commands run in its pod, and only when the Agent allows it."""

import json
import re

from tests.support.cli.command_line import write_folder
from tests.support.e2e.node import eventually


def test_the_examples_prompt_command_and_hook(ns):
    ns.deploy_example("ollie", allowShell=False)
    ns.wait("ollie", "RequirementsNotMet")
    assert ns.pods("ollie") == []

    ns.deploy_example("ollie")
    assert ns.wait("ollie")["status"]["folder"]["format"] == "ollie"
    assert "You help people plan their week." in ns.ask("ollie", "/system")
    assert re.search(r"Today is \w+day, \d{4}-\d\d-\d\d\.", ns.ask("ollie", "Hello"))


def test_what_a_hook_leaves_running_is_reaped(ns, tmp_path):
    hook = "setsid sleep 0.2 >/dev/null 2>&1 & echo started $!"
    definition = {"prompt": ["echo You are brief."], "hooks": {"preTurn": hook}}
    write_folder(tmp_path, {"agents/brief.json": json.dumps(definition)})
    ns.deploy("brief", tmp_path, allowShell=True)
    ns.wait("brief")

    [orphan] = re.findall(r"started (\d+)", ns.ask("brief", "Hello"))
    eventually(lambda: orphan not in ns.exec("brief", "ls", "/proc").split())
