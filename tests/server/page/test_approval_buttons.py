"""A call is shown in full and answered by its id, by whoever may approve it."""

import json

import pytest
from playwright.async_api import expect

from tests.support.cli.guarded_agent import ALICE, LEAD, writing
from tests.support.server.agent_servers import AgentClient

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_each_call_is_approved_or_refused_by_a_button_even_after_a_reload(agent, visit):
    async with agent(steps="names") as server, visit(server, ALICE) as tab:
        await tab.say(writing("a.txt", "b.txt", content="<b>bold</b>\u202e"))
        await expect(tab.approval).to_contain_text(r'"content": "<b>bold</b>\u202e"')
        await tab.box.fill("yes")
        await tab.box.press("Enter")
        await expect(tab.box).to_have_value("yes")
        await tab.button("Approve").dblclick()
        await expect(tab.approval).to_contain_text(["a.txt", "b.txt"])
        await expect(tab.steps).to_contain_text(["write done"])

        await tab.page.reload()
        await tab.page.get_by_label("Reason, if you refuse").fill("One is enough.")
        await tab.button("Refuse").click()
        await expect(tab.answers).to_contain_text("One is enough.")
        await expect(tab.approval.get_by_role("heading")).to_have_text(["Approved", "Refused"])
        await expect(tab.mine).to_have_count(1)
        assert server.written == ["a.txt"]


async def test_a_button_answers_only_the_call_that_the_page_shows(agent, visit):
    async with agent(steps="names") as server, visit(server, ALICE) as tab:
        await tab.say(writing("a.txt", "b.txt"))
        await expect(tab.button("Approve")).to_be_enabled()
        await tab.page.route("**/api/conversation?*", lambda route: None)
        [run] = json.loads((await server.command("runs", "-o", "json")).stdout)
        await server.command("approve", run["id"], "--refuse", "No.")
        await tab.button("Approve").click()
        await expect(tab.problem).to_have_text("That call had already been answered or stopped.")
        await tab.page.unroute("**/api/conversation?*")
        await expect(tab.approval).to_contain_text(["a.txt", "b.txt"])
        assert server.written == []


async def test_an_approver_sees_only_the_call_and_the_callers_page_goes_on(agent, visit):
    async with (
        agent(steps="names", approvers=["lead"]) as server,
        visit(server, ALICE) as alice,
        visit(server, LEAD) as lead,
    ):
        await alice.say(f"A private remark.\n{writing('a.txt')}")
        await expect(alice.approval).to_contain_text("Waiting for lead or an admin")
        await expect(alice.button("Approve").or_(alice.waiting)).to_have_count(0)

        await lead.poll_until(lead.waiting)
        await expect(lead.page).to_have_title("(1) helper")
        await lead.waiting.click()
        await expect(lead.log).to_contain_text("This is from alice.")
        await expect(lead.approval).to_contain_text("a.txt")
        await lead.button("Approve").click()
        await expect(lead.log).to_contain_text("You approved the call.")
        await expect(lead.waiting).to_have_count(0)

        await alice.poll_until(alice.answers)
        assert server.written == ["a.txt"]
        shown = await lead.everything()
        assert "private" not in shown and "Wrote" not in shown


async def test_my_own_call_from_another_client_waits_in_the_list(agent, visit):
    async with agent(steps="names") as server:
        await AgentClient(server.url, ALICE).send(writing("a.txt"), contextId="v1:chat")
        async with visit(server, ALICE) as tab:
            await tab.waiting.click()
            await tab.button("Approve").click()
            await expect(tab.answers).to_contain_text("Wrote")
            await expect(tab.conversations).to_have_count(0)
