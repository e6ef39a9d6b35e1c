"""`agentfolder chat` when a call needs approval."""

import asyncio
import re

from hack.scripted_model import Call, Say, in_turn
from tests.support.cli.guarded_agent import ALICE, LEAD, writing
from tests.support.cli.terminal import Terminal

PROMPT = "Approve this call of write? [y/n] "


def run_in(text):
    return re.findall(r"agentfolder approve \S+ (\S+)", text)[-1]


async def test_without_a_terminal_no_line_approves(guarded):
    async with guarded() as agent:
        lines = f"{writing('a.txt')}\nyes\n"
        result = await agent.command("chat", input=lines, token=ALICE, status=1)
        assert (result.stdout, result.stderr.count("a.txt"), agent.written) == ("", 1, [])
        await agent.command("approve", run_in(result.stderr), token=ALICE)
    assert agent.written == ["a.txt"]


async def test_a_person_is_asked_about_each_call(guarded, model):
    first, second = (Call("write", {"file_path": f"{name}.txt", "content": ""}) for name in "ab")
    model.script = in_turn(Say("I will write.", [first]), second, "One is written.")

    def converse(chat):
        chat.answer(PROMPT, "")
        chat.answer(PROMPT, "y")
        chat.answer(PROMPT, "n")
        chat.answer("(optional): ", "One is enough.")
        return chat.exit_code()

    async with guarded(steps="names") as agent:
        with Terminal("chat", agent.url, "Write", "--token", ALICE) as chat:
            assert await asyncio.to_thread(converse, chat) == 0

    assert agent.written == ["a.txt"]
    assert "One is enough." in model.requests[-1].results[-1]
    for text in ("I will write.", "a.txt", "b.txt", "One is written.", "tokens"):
        assert chat.screen.count(text) == 1, chat.screen


async def test_a_caller_who_may_not_approve_waits_or_leaves_the_call_waiting(guarded):
    def ask(chat, name):
        chat.answer("> ", writing(name))
        chat.answer(PROMPT, "y")
        chat.expect("lead")
        chat.expect("Ctrl-C stops waiting.")
        return run_in(chat.screen)

    async with guarded(approvers=["lead"]) as agent:
        with Terminal("chat", agent.url, "--token", ALICE) as chat:
            await agent.command("approve", await asyncio.to_thread(ask, chat, "a.txt"), token=LEAD)
            await asyncio.to_thread(chat.expect, "Wrote 2 bytes to a.txt")

            left = await asyncio.to_thread(ask, chat, "b.txt")
            chat.interrupt()
            await asyncio.to_thread(chat.expect, "the run waits for approval")
        await agent.command("approve", left, token=LEAD)
    assert agent.written == ["a.txt", "b.txt"]


async def test_a_spent_budget_is_no_reason_to_wait_for_someone_else(guarded):
    async with guarded(budget={"dailyTokens": 20}) as agent:
        with Terminal("chat", agent.url, "--token", ALICE) as chat:
            await asyncio.to_thread(chat.answer, "> ", writing("a.txt"))
            await asyncio.to_thread(chat.expect, "wants to call write")
            await agent.send("This spends the rest.")
            await asyncio.to_thread(chat.answer, PROMPT, "y")
            await asyncio.to_thread(chat.expect, "Later, answer with: agentfolder approve")
    assert "budget.dailyTokens" in chat.screen and agent.written == []
