"""No secret shows in a reply, the store, a log or a command's environment."""

import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentfolder.server.boot.startup import prepare
from agentfolder.server.redaction import MASK, Redactor
from hack.scripted_model import Call, Say, Status, in_turn
from tests.support.server.agent_servers import (
    MODEL_KEY,
    OTHER_TOKEN,
    TOKEN,
    ServerProcess,
    instructions,
    message,
    serve,
    state_of,
)
from tests.support.server.model_calls import json_response
from tests.support.server.postgresql import NOBODY, PASSWORD
from tests.support.server.stored_runs import everything_stored


async def test_nothing_that_a_server_emits_holds_a_secret(environment, model, postgresql, tmp_path):
    secrets = [TOKEN, OTHER_TOKEN, MODEL_KEY, PASSWORD]
    leak, url = " ".join(secrets), postgresql.new_database()
    model.script = in_turn(Say(leak, [Call("ask_user", {"question": leak})]), Status(400, leak))
    with ServerProcess(environment(DATABASE_URL=url, RUST_LOG="debug"), tmp_path) as server:
        agent = await server.ready()
        first = message(leak, metadata={"note": [leak]})
        events = [event async for event in agent.stream("SendStreamingMessage", message=first)]
        stored = await everything_stored(url)
        failed = await agent.send(leak, taskId=events[0]["task"]["id"])

    assert state_of(failed) == "FAILED"
    for output in (str(events), stored, str(failed), server.stdout + server.stderr):
        assert MASK in output
        assert [secret for secret in secrets if secret in output] == []


async def test_no_part_of_a_models_reply_is_stored_with_a_secret(environment, model):
    calls = [
        {"id": MODEL_KEY, "function": {"name": MODEL_KEY}},
        {"function": {"name": "ask_user", "arguments": {"question": "Sure?"}}},
    ]
    first = {"message": {"reasoning_content": MODEL_KEY, "tool_calls": calls}}
    second = {"message": {"content": "Hm"}, "finish_reason": MODEL_KEY}
    model.script = in_turn(*(json_response({"choices": [choice]}) for choice in (first, second)))
    settings = environment()
    async with serve(settings) as agent:
        parked = await agent.send("Hello")
        stored = await everything_stored(settings["DATABASE_URL"])
        failed = await agent.send("yes", taskId=parked["id"])

    assert (state_of(parked), failed["metadata"]["error"]) == ("INPUT_REQUIRED", MASK)
    assert MODEL_KEY not in stored + str(failed)


async def test_a_tool_gets_its_arguments_unmasked_also_after_a_restart(
    environment, model, tmp_path
):
    text = f"{MODEL_KEY} and {MASK}"
    write = Call("write", {"file_path": "note", "content": text})
    model.script = in_turn(Say(calls=[Call("ask_user", {"question": "Sure?"}), write]), "Done.")
    settings, tools = environment(), ("ask_user", "write")
    async with serve(settings, builtin_tools=tools, tool_selection=None) as agent:
        parked = await agent.send("Hello")
    assert MODEL_KEY not in await everything_stored(settings["DATABASE_URL"])
    async with serve(settings, builtin_tools=tools, tool_selection=None) as agent:
        await agent.send("yes", taskId=parked["id"])
    assert (tmp_path / "workspace/note").read_text() == text


async def test_a_call_whose_secret_is_gone_is_not_run(environment, model, tmp_path):
    write = Call("write", {"file_path": "note", "content": MODEL_KEY})
    model.script = in_turn(Say(calls=[Call("ask_user", {"question": "Sure?"}), write]), "Done.")
    changes = {"builtin_tools": ("ask_user", "write"), "tool_selection": None}
    async with serve(environment(), **changes) as agent:
        parked = await agent.send("Hello")
    async with serve(environment(MODEL_API_KEY="rotated-0123456789"), **changes) as agent:
        await agent.send("yes", taskId=parked["id"])
    assert "Not run" in model.requests[-1].results[-1]
    assert not (tmp_path / "workspace/note").exists()


async def test_a_tool_whose_name_holds_the_key_can_be_called(environment, model):
    model.script = in_turn(Call("ui_catalog"), "Done.")
    async with serve(environment(MODEL_API_KEY="catalog")) as agent:
        await agent.send("Hello")
    assert model.requests[1].messages[1].calls[0].name == "ui_catalog"
    assert "no tool named" not in model.requests[1].results[0]


def test_the_key_that_a_local_servers_manual_gives_is_no_secret(environment):
    redact = prepare(environment(MODEL_API_KEY="ollama")).redact
    assert redact("ollama pull llama3") == "ollama pull llama3"


def test_a_variable_is_masked_if_its_name_leaves_no_doubt(environment):
    names = ("GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "SMTP_PASSWORD", "maps_apikey")
    secret = {name: f"{name}-value" for name in names}
    plain = {"GIT_AUTHOR_NAME": "Release bot", "MAX_TOKENS": "100000", "SORT_KEY": "created"}
    redact = prepare(environment(**secret, **plain)).redact

    assert {redact(value) for value in secret.values()} == {MASK}
    assert [redact(value) for value in plain.values()] == list(plain.values())


def test_a_password_that_is_the_users_name_is_masked_only_in_a_url(environment):
    url = "postgresql://postgres:postgres@localhost/runs"
    redact = prepare(environment(DATABASE_URL=url)).redact
    assert redact(f"Is postgres at {url}?") == (
        f"Is postgres at postgresql://postgres{MASK}localhost/runs?"
    )


def test_a_folders_credentials_are_masked_but_not_its_plain_values(environment):
    servers = {
        "web": {"type": "http", "url": "http://localhost/", "headers": {"X-Pass": "${IN_HEADER}"}},
        "local": {
            "command": "true",
            "args": ["${SOME_TOKEN}", "${DIRECTORY}"],
            "env": {"API_KEY": "${IN_ENV}", "REGION": "${REGION}"},
        },
    }
    files = {
        "instructions.md": instructions(),
        "subagents/far.md": instructions("a2a: http://localhost/\nauth: bearer:FAR", name="far"),
        "subagents/near/instructions.md": instructions(name="near"),
        "subagents/near/mcp.json": {"mcpServers": servers},
    }
    secret = {name: f"{name}-value" for name in ("IN_HEADER", "SOME_TOKEN", "IN_ENV", "FAR")}
    plain = {"DIRECTORY": "/srv/files", "REGION": "eu-central-1"}
    proxy = "http://user:proxy%40password@localhost:3128"
    variables = environment(files, MCP_ALLOW_STDIO=1, HTTPS_PROXY=proxy, **secret, **plain)
    redact = prepare(variables).redact

    assert {redact(value) for value in [*secret.values(), "proxy@password"]} == {MASK}
    assert [redact(value) for value in plain.values()] == list(plain.values())


def test_commands_get_the_environment_without_the_servers_secrets(environment):
    copies = {
        "OPENAI_API_KEY": MODEL_KEY,
        "MODEL_BASE_URL": "https://me:model-password@localhost/v1",
        "uri": f"postgresql://agent:{PASSWORD}@localhost/runs",
    }
    others = {"GITHUB_TOKEN": "for-the-hooks", "HTTPS_PROXY": "http://me:their-own@localhost"}
    variables = environment(DATABASE_URL=copies["uri"], PGPASSWORD="x", **copies, **others)
    hidden = variables.keys() - prepare(variables).execution.shell_environment.keys()
    own = {"A2A_BEARER_TOKENS", "MODEL_API_KEY", "DATABASE_URL", "PGPASSWORD"}
    assert hidden == own | copies.keys()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /proc/PID/environ")
def test_a_child_cannot_read_the_servers_environment():
    program = f"""
import ctypes, os, subprocess
from agentfolder.server.boot.credentials import PR_SET_DUMPABLE, hide_process
if os.geteuid() == 0:  # Root reads anything. Leaving root hides the process, so undo that.
    os.setgid({NOBODY}), os.setuid({NOBODY})
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, ctypes.c_ulong(1), 0, 0, 0)
for prepare in (int, hide_process):
    prepare()
    print(subprocess.run(["cat", f"/proc/{{os.getpid()}}/environ"], capture_output=True).returncode)
"""
    bare = {"PATH": os.defpath}
    assert subprocess.check_output([sys.executable, "-c", program], env=bare).split() == [
        b"0",
        b"1",
    ]


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(["abc", "def", "ab", "gh", "x", "abcdef"]), max_size=12))
def test_a_stream_is_redacted_like_the_whole_text(chunks):
    redact = Redactor(["abcdef", "abcdefgh", "defabc"])
    sent, held = "", ""
    for chunk in chunks:
        ready, held = redact.split(held + chunk)
        sent += ready
    assert sent + redact(held) == redact("".join(chunks))
