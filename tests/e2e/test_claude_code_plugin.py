"""A Claude Code plugin runs in a pod as it is: its command, subagent, skill, hook and server."""

import json
import re

from hack.scripted_model import Call, ScriptedModel
from tests.support.cli.command_line import EXAMPLES, run, write_folder
from tests.support.e2e.node import NODE_ADDRESS, TOOLS_IMAGE
from tests.support.inputs.chart import ROOT
from tests.support.inputs.manifests import container_of

CLAIM = "two nights in Lyon for 310 euros"
GUARD = """\
#!/bin/sh
command=$(jq -r .tool_input.command)
case $command in *forbidden*) echo "The guard refuses: $command" >&2; exit 2 ;; esac
"""


def delegate_and_read(request):
    """It takes the claim and the file's path from what it is sent, as a real model must."""
    if request.results:
        return request.results[0]
    if found := re.search(r"First read (\S+limits\.md)", request.system):
        return Call("Read", {"file_path": found[1]})
    task = {"description": "Check a claim", "prompt": request.prompt.split("\n\n")[1]}
    return Call("Agent", {"subagent_type": "policy-checker", **task})


def test_a_command_calls_a_subagent_which_reads_a_skills_file(ns):
    with ScriptedModel(delegate_and_read, host=NODE_ADDRESS) as model:
        flags = ("--model", "scripted", "--base-url", model.url)
        packed = run("pack", EXAMPLES / "claude-code/folder", *flags).stdout
        ns.kubectl("apply", "-f", "-", stdin=packed)
        assert ns.wait("expenses")["status"]["folder"]["format"] == "claude-code"
        answer = ns.ask("expenses", f"/check {CLAIM}")

    command, task, after_read, after_task = model.requests
    assert f"pass it on word for word:\n\n{CLAIM}\n" in command.prompt
    assert (task.prompt, sorted(task.tools)) == (CLAIM, ["Grep", "Read"])
    assert task.model == "scripted"
    for text in (after_read.results[0], after_task.results[0], answer):
        assert "| Hotel | 140 euros a night |" in text


def test_a_hook_and_a_stdio_server_in_the_tools_image(ns, tmp_path):
    guard = {"type": "command", "command": "${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh"}
    hooks = {"PreToolUse": [{"matcher": "Bash", "hooks": [guard]}]}
    server = {"command": "python", "args": ["${CLAUDE_PLUGIN_ROOT}/server.py"]}
    files = {
        ".claude-plugin/plugin.json": json.dumps({"name": "store"}),
        ".mcp.json": json.dumps({"shop": server}),
        "server.py": (ROOT / "tests/support/e2e/one_tool_mcp_server.py").read_text(),
        "hooks/hooks.json": json.dumps({"hooks": hooks}),
        "hooks/guard.sh": GUARD,
    }
    (write_folder(tmp_path, files) / "hooks/guard.sh").chmod(0o755)
    ns.deploy("store", tmp_path, allowShell=True, mcp={"allowStdio": True}, profile="unlocked")
    ns.wait("store")
    client = ns.client("store")

    assert container_of(ns.get("deployment", "store"))["image"] == TOOLS_IMAGE
    assert "in stock: 6850" in client.ask("Count.\n/call mcp__plugin_store_shop__count_stock {}")
    assert "The guard refuses: touch forbidden" in client.ask(bash("touch forbidden"))
    listing = client.ask(bash("touch allowed && ls"))
    assert ("allowed" in listing, "forbidden" in listing) == (True, False)


def bash(command):
    return f"Run it.\n/call Bash {json.dumps({'command': command})}"
