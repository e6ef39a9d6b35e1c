"""`agentfolder runs` against the built-in server."""

import json
from unittest.mock import ANY

from agentfolder.cli.agent import client
from tests.support.cli.guarded_agent import ALICE, BOB, writing


async def test_an_admin_sees_every_callers_runs_newest_first(guarded):
    async with guarded() as agent:
        assert (await agent.command("runs")).stderr == "There are no runs.\n"
        done = await agent.send("/call ls {}")
        asking = await agent.send('/call ask_user {"question": "Which?"}', BOB)
        waiting = await agent.send(writing("a.txt"))
        listed = await agent.command("runs")
        filtered = await agent.command("runs", "--waiting", "-o", "json")

    assert [line.split() for line in listed.stdout.splitlines()] == [
        ["RUN", "CALLER", "STATE", "AGE", "TOOLS", "TOKENS", "COST"],
        [waiting, "alice", "needs-approval", ANY, "write", "15", "$0.0020"],
        [asking, "bob", "needs-answer", ANY, ANY, "15", "$0.0020"],
        [done, "alice", "completed", ANY, "ls", "30", "$0.0040"],
    ]
    assert listed.stderr == f"To answer a waiting call: agentfolder approve {agent.url} {waiting}\n"
    assert [run["id"] for run in json.loads(filtered.stdout)] == [waiting, asking]


async def test_a_limit_spans_pages(guarded, monkeypatch):
    monkeypatch.setattr(client, "PAGE_SIZE", 2)
    async with guarded() as agent:
        ids = [await agent.send("Hi") for _ in range(4)]
        listed = await agent.command("runs", "--limit", 3, "-o", "json")
    assert [run["id"] for run in json.loads(listed.stdout)] == ids[:0:-1]
    assert "the newest 3 of 4 runs" in listed.stderr


async def test_a_page_that_is_too_large_is_fetched_in_parts(guarded, monkeypatch):
    async with guarded() as agent:
        ids = [await agent.send(f'/call ls {{"path": "{"x" * 1500}"}}') for _ in range(6)]
        monkeypatch.setattr(client, "MAX_LINE_BYTES", 6000)
        listed = await agent.command("runs", "-o", "json")
        monkeypatch.setattr(client, "MAX_LINE_BYTES", 1000)
        assert "the reply is larger than" in (await agent.command("runs", status=1)).stderr
    assert [run["id"] for run in json.loads(listed.stdout)] == ids[::-1]


async def test_no_hint_is_given_where_steps_are_on_and_no_tool_was_called(guarded):
    async with guarded(steps="names") as agent:
        await agent.send("Hi")
        assert (await agent.command("runs", token=ALICE)).stderr == ""


async def test_one_run_is_shown_with_its_steps(guarded):
    async with guarded() as agent:
        id = await agent.send('/call ls {"depth": 2}\n' + writing("a.txt"))
        text = (await agent.command("runs", id)).stdout
        output = (await agent.command("runs", id, "-o", "json")).stdout

    assert '\n  arguments: {"depth": 2}\n  result: ' in text
    assert '"file_path": "a.txt"' in text.partition("The agent wants to call write")[2]
    step = {"id": "1.1", "tool": "ls", "ok": ANY, "ms": ANY, "result": ANY, "approvedBy": None}
    # With floats as text, a count that came out as 30.0 would differ.
    assert json.loads(output, parse_float=str) == {
        "id": id,
        "contextId": ANY,
        "caller": "alice",
        "schedule": None,
        "state": "input-required",
        "updated": ANY,
        "message": ANY,
        "error": None,
        "approval": {
            "id": ANY,
            "tool": "write",
            "arguments": {"file_path": "a.txt", "content": "Hi"},
            "notice": None,
        },
        "tools": ["write", "ls"],
        "tokens": 30,
        "cost": "0.004",
        "steps": [step | {"arguments": {"depth": 2}}],
        "stepsOmitted": 0,
    }


async def test_a_caller_sees_only_their_own_and_is_told_how_to_see_steps(guarded):
    async with guarded() as agent:
        own, other = await agent.send("/call ls {}"), await agent.send("Hi", BOB)
        listed = await agent.command("runs", token=ALICE)
        refused = await agent.command("runs", other, token=ALICE, status=1)
    assert [line.split()[0] for line in listed.stdout.splitlines()] == ["RUN", own]
    assert "a2a.steps" in listed.stderr
    assert f'no run "{other}"' in refused.stderr
