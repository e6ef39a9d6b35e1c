"""The page shows which tools ran and whether they worked, as far as `a2a.steps` allows."""

import re

import pytest
from playwright.async_api import expect

from hack.scripted_model import Call, Say
from tests.support.cli.guarded_agent import ADMIN, ALICE

pytestmark = pytest.mark.asyncio(loop_scope="session")


@pytest.fixture(autouse=True)
def script(model):
    calls = [Call("ls"), Call("ls", {"path": "missing"})]
    model.script = lambda r: "It is empty." if r.results else Say("Let me look.", calls)


async def test_calls_are_shown_between_the_texts_even_after_a_reload(agent, visit):
    shown = ["Let me look.", re.compile("ls done"), re.compile("ls failed"), "It is empty."]
    async with agent(steps="names") as server, visit(server, ALICE) as tab:
        await tab.ask("Look.")
        await expect(tab.answers.or_(tab.steps)).to_have_text(shown)
        await expect(tab.page.locator("[aria-live=polite]")).to_have_text("It is empty.")
        await tab.page.reload()
        await expect(tab.answers.or_(tab.steps)).to_have_text(shown)
        assert "missing" not in await tab.everything()


async def test_none_hides_the_calls_from_all_but_an_admin(agent, visit):
    async with agent(steps="none") as server, visit(server, ALICE) as tab:
        await tab.ask("Look.")
        await expect(tab.answers.or_(tab.steps)).to_have_text(["Let me look.", "It is empty."])
        await tab.button("Sign out").click()
        await tab.sign_in(ADMIN)
        await tab.ask("Look.")
        await tab.steps.last.click()
        await expect(tab.log.get_by_text('"path": "missing"')).to_be_visible()
