"""A message that failed or was stopped is marked, and can be retried."""

import pytest
from playwright.async_api import expect

from hack.scripted_model import Hang, Status, in_turn
from tests.support.cli.guarded_agent import ALICE
from tests.support.server.agent_servers import until

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_failed_and_a_stopped_message_are_marked_and_retried(agent, visit, model):
    model.script = in_turn(Status(400, "no such model"), Hang(), "At last.")
    async with agent() as server, visit(server) as tab:
        await tab.say("Hello.")
        await expect(tab.failure).to_contain_text("no such model")
        await expect(tab.failure).to_contain_text("will not remember this message")
        await tab.page.reload()
        await tab.button("Retry").click()
        await until(lambda: len(model.requests) == 2)
        await tab.button("Stop").click()
        await expect(tab.failure).to_contain_text(["could not answer", "Stopped"])
        await tab.button("Retry").click()
        await expect(tab.answers).to_have_text("At last.")
        await expect(tab.log.locator(".failed .user")).to_have_count(2)
        await expect(tab.button("Retry")).to_have_count(0)
    assert [turn.text for turn in model.requests[-1].messages] == ["Hello."]


async def test_a_refused_message_stays_in_the_box(agent, visit):
    async with agent(budget={"dailyTokensPerCaller": 1}) as server, visit(server, ALICE) as tab:
        await tab.ask("One.")
        await tab.say("Two.")
        await expect(tab.problem).to_contain_text("You have used up today's budget.")
        await expect(tab.box).to_have_value("Two.")
