"""`agentfolder approve` against the built-in server."""

import asyncio
import json

from tests.support.cli.guarded_agent import ADMIN, ALICE, LEAD, writing
from tests.support.cli.terminal import Terminal

PROMPT = "Approve this call of write? [y/n] "


async def test_each_command_answers_one_call_and_says_what_follows(guarded):
    async with guarded() as agent:
        id = await agent.send(writing("a.txt", "b.txt"))
        first = (await agent.command("approve", id)).stdout
        assert agent.written == ["a.txt"]
        second = (await agent.command("approve", id, "--refuse", "One is enough.")).stdout
        third = await agent.command("approve", id, status=1)

    assert agent.written == ["a.txt"]
    shown, _, following = first.partition("Approved.\nThe run now waits for another approval.\n")
    assert shown.startswith("The agent wants to call write for alice with:\n")
    assert (shown.count("a.txt"), following.count("b.txt")) == (1, 1)
    assert "One is enough." in second.partition("Refused.\nThe run completed.\n")[2]
    assert third.stderr == "Error: the run is completed and waits for no approval\n"


async def test_a_script_that_runs_twice_does_not_approve_the_next_call(guarded):
    async with guarded() as agent:
        id = await agent.send(writing("a.txt", "b.txt"))
        approval = json.loads((await agent.command("runs", id, "-o", "json")).stdout)["approval"]
        await agent.command("approve", id, "--id", approval["id"])
        again = await agent.command("approve", id, "--id", approval["id"], status=1)
    assert "nothing was answered" in again.stderr
    assert agent.written == ["a.txt"]


async def test_what_cannot_be_approved_is_explained(guarded):
    async with guarded(approvers=["lead"]) as agent:
        asking = await agent.send('/call ask_user {"question": "Which?"}')
        waiting = await agent.send(writing("a.txt"))
        assert "a question" in (await agent.command("approve", asking, status=1)).stderr
        assert 'no run "nope"' in (await agent.command("approve", "nope", status=1)).stderr
        refused = await agent.command("approve", waiting, token=ALICE, status=1)
        assert "lead" in refused.stderr and agent.written == []

        approved = await agent.command("approve", waiting, token=LEAD)
    assert approved.stdout.endswith("Approved.\nThe run completed.\n")
    assert agent.written == ["a.txt"]


async def test_a_person_confirms_only_the_call_that_was_shown(guarded):
    async with guarded() as agent:
        id = await agent.send(writing("a.txt", "b.txt"))
        with Terminal("approve", agent.url, id, "--token", ADMIN) as declining:
            declining.type("y\n")  # Before the call is shown.
            await asyncio.to_thread(declining.answer, PROMPT, "")
            await asyncio.to_thread(declining.answer, PROMPT, "n")
            assert await asyncio.to_thread(declining.exit_code) == 1
        assert agent.written == []

        with Terminal("approve", agent.url, id, "--token", ADMIN) as late:
            await asyncio.to_thread(late.expect, PROMPT)
            await agent.command("approve", id, "--refuse", "")
            late.type("y\n")
            assert await asyncio.to_thread(late.exit_code) == 1
        assert "your decision had no effect" in late.screen and agent.written == []

        with Terminal("approve", agent.url, id, "--token", ADMIN) as approving:
            await asyncio.to_thread(approving.answer, PROMPT, "y")
            assert await asyncio.to_thread(approving.exit_code) == 0
    assert agent.written == ["b.txt"]
