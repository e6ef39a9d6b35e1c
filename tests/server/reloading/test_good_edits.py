"""What follows an edit of a local folder or of its values, and what outlasts it."""

import asyncio
import logging

from hack.scripted_model import Blocked, Call, in_turn
from tests.support.mcp.recording_server import recording_server
from tests.support.server.agent_servers import answer_of, instructions, until
from tests.support.server.guarded_agents import ASK, approval_of, decide

CARD = ".well-known/agent-card.json"


def prompt(body, frontmatter=""):
    return {"instructions.md": instructions(frontmatter, body)}


async def test_the_prompt_card_and_audit_follow_and_the_conversation_goes_on(reloading, caplog):
    caplog.set_level(logging.INFO)
    async with reloading() as local:
        context = (await local.agent.send("Remember tea"))["contextId"]
        shown = await local.edit(prompt("You are new.", "colour: red\ncard: {name: Newton}"))

        warning, outcome = shown.splitlines()
        assert warning.startswith("instructions.md:4: warning: ")
        assert outcome == "Reloaded: instructions.md"
        assert await local.ask("/system") == "You are new."
        assert "Remember tea" in await local.ask("/history", contextId=context)
        assert (await local.agent.http.get(CARD)).json()["name"] == "Newton"
    first, second, _ = (each.revision for each in caplog.records if each.message == "audit")
    assert first != second


async def test_a_run_under_way_ends_once_with_its_own_folder_and_connection(reloading, model):
    blocked = Blocked(Call("ledger__note", {"text": "a"}))
    model.script = in_turn(blocked, "new", "old")
    async with (
        recording_server() as recorder,
        reloading(prompt("Old.") | {"mcp.json": recorder.mcp_json}) as local,
    ):
        waiting = asyncio.create_task(local.ask("First"))
        await until(blocked.reached.is_set)
        await local.edit(prompt("New.") | {"mcp.json": {"mcpServers": {}}})
        assert await local.ask("Second") == "new"
        blocked.release()

        assert await waiting == "old"
        assert recorder.notes == ["a"]
    assert [request.system[:4] for request in model.requests] == ["Old.", "New.", "Old."]


async def test_an_approval_that_waited_runs_the_call_that_was_shown(reloading):
    async with (
        recording_server() as recorder,
        reloading(prompt("Old.") | {"mcp.json": recorder.mcp_json}, ASK) as local,
    ):
        task = await local.agent.send('/call ledger__note {"text": "shown"}')
        await local.edit(prompt("New."))

        assert approval_of(await local.agent.get(task)) == approval_of(task)
        assert recorder.notes == []
        answer_of(await decide(local.agent, task))
        assert recorder.notes == ["shown"]


async def test_a_variable_that_becomes_a_credential_is_masked(reloading):
    async with recording_server() as recorder, reloading(TEAM="plain-at-first") as local:
        assert "plain-at-first" in await local.ask("plain-at-first")
        server = recorder.mcp_json["mcpServers"]["ledger"] | {"headers": {"X-Team": "${TEAM}"}}
        await local.edit({"mcp.json": {"mcpServers": {"ledger": server}}})

        assert 'You said "[redacted]"' in await local.ask("plain-at-first")
        assert local.layout.redact("plain-at-first") == "[redacted]"


async def test_schedules_start_and_stop(reloading, model):
    def schedule(text):
        return {"schedules/tick.md": f"---\ncron: '* * * * * *'\n---\n{text}\n"}

    def prompts():
        return [request.prompt.strip() for request in model.requests]

    async with reloading(
        {"instructions.md": "Help."} | schedule("Old"), AGENT_FORMAT="a3s"
    ) as local:
        assert await local.edit(schedule("New")) == "Reloaded: schedules/tick.md"
        await until(lambda: prompts().count("New") >= 2)
    assert "Old" not in prompts()[prompts().index("New") :]


async def test_the_values_reload_unless_they_are_wrong_or_need_a_restart(reloading, model):
    async with reloading() as local:
        shown = await local.edit_values({"model": {"name": "larger"}, "a2a": {"ui": False}})
        assert shown.startswith("Reloaded: values.yaml")
        assert ("Agent:" in shown, "Chat:" in shown) == (True, False)

        assert "spec.modle" in await local.edit_values({"modle": {}})
        shown = await local.edit_values({"env": [{"name": "WORKERS", "value": "9"}]})
        assert "WORKERS has changed; restart the server\nNot reloaded" in shown
        await local.ask("Hello")
    assert model.requests[-1].model == "larger"
