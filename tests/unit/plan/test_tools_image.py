"""Which Agents run the tools image, and which launchers are known to be missing."""

import json

import pytest
import yaml

from agentfolder.api.profile import load_profiles
from agentfolder.plan.agent import OperatorSettings
from agentfolder.plan.preview import preview
from tests.support.cli.command_line import run
from tests.support.inputs.manifests import agent, container_of, from_secret, instructions, mcp_json
from tests.support.inputs.previews import errors, the
from tests.support.server.projects import SETTINGS, hooks

STDIO = {"mcp": {"allowStdio": True}}


def planned(manifest, tools=None, **defaults):
    profiles = load_profiles({"default": {"defaults": defaults, "limits": {"locked": []}}})
    return preview(manifest, [], OperatorSettings(profiles, "slim", tools_image=tools))


def starting(command, server=None, **spec):
    return agent(files={"mcp.json": mcp_json(command=command, **server or {})}, **STDIO, **spec)


def mounting(path):
    volume = {"name": "v", "emptyDir": {}}
    return {"volumes": [volume], "volumeMounts": [{"name": "v", "mountPath": path}]}


def missing(result):
    return [each for each in result.findings if each.code == "LauncherMissing"]


@pytest.mark.parametrize(
    ("spec", "defaults", "image"),
    [
        ({}, {}, "slim"),
        (STDIO, {}, "tools"),
        ({"allowShell": True}, {}, "tools"),
        ({}, {"allowShell": True}, "tools"),
        (STDIO | {"runtime": {"image": "own"}}, {}, "own"),
        (STDIO, {"runtime": {"image": "pinned"}}, "pinned"),
    ],
)
def test_it_is_for_agents_that_start_processes_and_name_no_image(spec, defaults, image):
    result = planned(agent(**spec), "tools", **defaults)
    assert container_of(the("Deployment", result))["image"] == image


@pytest.mark.parametrize("command", ["npx", "uvx", "node", "uv", "git", "/usr/local/bin/npx"])
def test_what_only_the_tools_image_has(command):
    result = planned(starting(command))

    (finding,) = missing(result)
    assert (finding.severity, finding.place) == ("warning", "mcp.json:3")
    assert "toolsImage" in finding.message
    assert missing(planned(starting(command), "tools")) == []


@pytest.mark.parametrize("tools", [None, "tools"])
@pytest.mark.parametrize("command", ["docker", "bunx", "deno", "pipx", "cmd"])
def test_what_neither_has(command, tools):
    (finding,) = missing(planned(starting(command), tools))
    assert f"starts with {command}," in finding.message
    assert "toolsImage" not in finding.message


@pytest.mark.parametrize(
    "manifest",
    [
        starting("python3"),
        starting("./bin/npx"),
        starting("/etc/adam/agent/bin/npx"),
        starting("npx", runtime={"image": "own"}),
        starting("npx", {"env": {"PATH": "/mnt/bin"}}),
        starting("npx", env=[{"name": "PATH", "value": "/mnt/bin"}]),
        starting("npx", pod=mounting("/usr/local/bin/npx")),
        starting("/mnt/node/bin/npx", pod=mounting("/mnt/node")),
    ],
)
def test_nothing_is_said_where_the_program_may_be_there(manifest):
    assert errors(planned(manifest)) == missing(planned(manifest)) == []


def test_a_volume_elsewhere_supplies_nothing():
    assert missing(planned(starting("npx", pod=mounting("/mnt/data"))))


def test_a_subagents_server_counts():
    files = {
        "subagents/clerk/instructions.md": instructions(name="clerk"),
        "subagents/clerk/mcp.json": mcp_json(command="uvx"),
    }
    (finding,) = missing(planned(agent(files=files, **STDIO)))
    assert finding.path == "subagents/clerk/mcp.json"


def test_the_agent_still_runs_since_the_image_may_have_another_base():
    assert the("Deployment", planned(starting("npx")))


def test_a_command_from_a_variable_counts_where_its_value_is_known():
    command = "${RUNNER:-npx}"
    assert missing(planned(starting(command)))
    assert not missing(planned(starting(command, env=[{"name": "RUNNER", "value": "python3"}])))
    assert not missing(planned(starting(command, env=[from_secret("RUNNER", "unseen", "key")])))


def test_validate_can_be_told_of_it():
    manifest = yaml.dump(starting("npx"))
    assert "LauncherMissing" in run("validate", "-f", "-", input=manifest).stdout
    told = run("validate", "-f", "-", "--tools-image", "tools", input=manifest)
    assert "LauncherMissing" not in told.stdout


def hooked(command, script="", **spec):
    settings = {"hooks": hooks("PreToolUse", command)}
    files = {"CLAUDE.md": "Help.", SETTINGS: json.dumps(settings), "guard": script}
    spec["folder"] = {"files": files}
    return agent(allowShell=True, **spec)


@pytest.mark.parametrize(
    ("command", "script", "program"),
    [
        ("cat | jq -e .tool_input", "", "jq"),
        ("uv run guard", "", "uv"),
        ('"$CLAUDE_PROJECT_DIR"/guard', "#!/bin/bash\npath=$(jq -r .cwd)\n", "jq"),
        ("./guard", "#!/usr/bin/env -S uv run --script\n", "uv"),
        ("./guard", "#!/bin/sh\n# jq is slow\necho use jq\ngit=1", None),
        ("command -v jq || exit 2; jq .", "", None),
        ("python3 guard", "git = 1\n", None),
    ],
)
def test_a_hook_whose_program_is_missing_would_guard_nothing(command, script, program):
    found = [(f.path, f.message.split(",")[0]) for f in missing(planned(hooked(command, script)))]
    assert found == ([(SETTINGS, f"the hook runs {program}")] if program else [])
    assert not missing(planned(hooked(command, script), tools="tools"))
    assert not missing(planned(hooked(command, script, runtime={"image": "own"})))
