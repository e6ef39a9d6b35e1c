"""A question is answered by its buttons or in the box, and a second tab catches up."""

import json

import pytest
from playwright.async_api import expect

from hack.scripted_model import Call, in_turn
from tests.support.cli.guarded_agent import ALICE
from tests.support.server.agent_servers import MODEL_KEY, serve, until

pytestmark = pytest.mark.asyncio(loop_scope="session")

CITY = {"question": "Which city?", "options": ["Lisbon", {"label": "Oslo", "description": "Cold"}]}
DAYS = {"question": "Which days?", "options": ["Friday", "Saturday", "Sunday"], "multiple": True}


def asking(*choices):
    return f"/call ask_user {json.dumps({'question': 'About your trip.', 'choices': choices})}"


async def test_choices_are_buttons_and_any_answer_can_be_typed(agent, visit):
    async with agent() as server, visit(server) as tab:
        await tab.say("\n".join([asking(CITY), asking(CITY, DAYS), asking()]))
        await tab.button("Oslo Cold").click()
        await expect(tab.question).to_have_count(2)
        await expect(tab.button("Lisbon")).to_be_disabled()
        for option in ("Lisbon", "Friday", "Sunday"):
            await tab.page.get_by_label(option).check()
        await tab.button("Answer").click()
        await expect(tab.question).to_have_count(3)
        await tab.page.reload()
        await expect(tab.page.get_by_label("Your answer")).to_be_focused()
        await tab.say("By train")
        await expect(tab.answers.locator("p")).to_have_text(
            "Oslo Which city? Lisbon Which days? Friday, Sunday By train", use_inner_text=True
        )


async def test_a_tab_catches_up_with_an_answer_given_in_another(agent, visit):
    async with agent() as server, visit(server) as first:
        await first.say(asking(CITY))
        await expect(first.question).to_be_visible()
        second = await first.another(first.page.url)
        await second.sign_in()
        await second.button("Lisbon").click()
        await expect(first.answers).to_have_text("Lisbon")
        await first.ask("Thanks.")
        await expect(second.mine.last).to_have_text("Thanks.")


async def test_a_late_answer_is_kept_and_approves_nothing(agent, visit, model):
    write = Call("write", {"file_path": "a.txt", "content": "Hi"})
    model.script = in_turn(Call("ask_user", {"question": "Ready?"}), write, "Done.")
    async with agent(steps="names") as server, visit(server, ALICE) as first:
        await first.say("Go.")
        await expect(first.question).to_be_visible()
        held = []
        await first.page.route("**/api/conversation?*", lambda route: held.append(route))
        second = await first.another(first.page.url)
        await second.sign_in(ALICE)
        await second.say("Nearly.")
        await expect(second.approval).to_be_visible()

        await first.say("yes")
        await expect(first.problem).to_have_text(
            "That question is no longer open, so this was not sent."
        )
        await until(lambda: held)
        await first.page.unroute("**/api/conversation?*")
        await expect(first.approval).to_be_visible()
        await expect(first.mine).to_have_text(["Go.", "Nearly."])
        await expect(first.box).to_have_value("yes")
        assert server.written == []


async def test_the_other_tool_has_choices_too_however_long_and_without_secrets(environment, model):
    option = {"label": "Oslo", "description": "Cold " * 500}
    questions = [{"question": f"Where is {MODEL_KEY}?", "options": [option], "multiSelect": True}]
    model.script = in_turn(Call("AskUserQuestion", {"questions": questions}))
    async with serve(environment(AGENT_UI="true"), builtin_tools=("AskUserQuestion",)) as server:
        task = await server.send("Go.")
        [run] = (await server.http.get(f"ui/api/runs/{task['id']}")).json()["runs"]
    choice = {"question": "Where is [redacted]?", "multiple": True, "options": [option]}
    assert (run["entries"][-1]["blocks"], run["entries"][-1]["choices"]) == ([], [choice])
