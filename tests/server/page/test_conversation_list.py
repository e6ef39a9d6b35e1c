"""The page lists a user's conversations, each at its own address."""

import pytest
from playwright.async_api import expect

from tests.support.cli.guarded_agent import ADMIN
from tests.support.server.agent_servers import AgentClient

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_conversations_are_there_on_coming_back_with_the_same_token(agent, visit):
    async with agent() as server, visit(server) as tab:
        await tab.ask("/history one")
        await tab.ask("/history two")
        await tab.link("New conversation").click()
        await expect(tab.mine).to_have_count(0)
        await tab.ask("/history three")
        await expect(tab.answers).to_have_text(["/history three"])
        await tab.page.close()

        tab = await tab.another()
        await tab.sign_in()
        await expect(tab.conversations).to_have_text(["/history three", "/history one"])
        await tab.link("/history one").click()
        both = ["/history one", "/history one /history two"]
        await expect(tab.answers).to_have_text(both, use_inner_text=True)
        await tab.box.fill("A draft of the first.")
        await tab.link("/history three").click()
        await expect(tab.mine).to_have_text(["/history three"])
        await expect(tab.box).to_be_empty()
        await tab.page.go_back()
        await expect(tab.mine).to_have_text(["/history one", "/history two"])
        await expect(tab.box).to_have_value("A draft of the first.")
        await expect(tab.link("/history one")).to_have_attribute("aria-current", "page")


async def test_long_lists_load_in_pages_and_hold_only_an_admins_own(agent, visit, monkeypatch):
    monkeypatch.setattr("agentfolder.server.web.ui.lists.CONVERSATIONS_IN_A_PAGE", 2)
    monkeypatch.setattr("agentfolder.server.web.ui.lists.RUNS_IN_A_PAGE", 2)
    async with agent(steps="names") as server:
        admin = AgentClient(server.url, ADMIN)
        for text, context in zip("abcde", ["a/é #1"] * 3 + ["d", "e"], strict=True):
            await admin.send(f"Say {text}", contextId=context)
        await admin.send("From a front end", contextId="v1:chat")
        await server.send("From Alice")
        async with visit(server, ADMIN) as tab:
            await expect(tab.conversations).to_have_text(["Say e", "Say d"])
            await tab.button("Show older conversations").click()
            await tab.link("Say a").click()
            await expect(tab.mine).to_have_text(["Say b", "Say c"])
            await tab.button("Show earlier messages").click()
            await expect(tab.mine).to_have_text(["Say a", "Say b", "Say c"])
            await expect(tab.conversations).to_have_text(["Say e", "Say d", "Say a"])
            await tab.ask("Say f")
            await expect(tab.mine).to_have_text(["Say a", "Say b", "Say c", "Say f"])
            await expect(tab.button("Show earlier messages")).to_be_hidden()
