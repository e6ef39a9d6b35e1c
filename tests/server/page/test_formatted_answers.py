"""Answers are formatted as they are written, and nothing in them is active."""

import pytest
from playwright.async_api import expect

from hack.scripted_model import Endless, in_turn
from tests.support.server.agent_servers import instructions
from tests.support.server.browser import INSECURE_HOST
from tests.support.server.chat_tabs import PHONE
from tests.support.server.gateway import gateway_to

pytestmark = pytest.mark.asyncio(loop_scope="session")

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
CODE = f"print('{'wide ' * 40}')"
RICH = f"""See [the guide](https://example.com/guide), and {"long" * 40}.

| City | {" | ".join(["Temperature"] * 8)} |
|---|{"--:|" * 8}
| Lisbon | {" | ".join(["21"] * 8)} |

```python
{CODE}
```"""


async def test_tables_code_and_links_are_formatted_and_copied_on_plain_http(agent, visit, model):
    async def pasted():
        await tab.box.clear()
        await tab.box.press("ControlOrMeta+v")
        return tab.box

    model.script = in_turn(RICH)
    async with (
        agent() as server,
        gateway_to(server.url, INSECURE_HOST) as gateway,
        visit(gateway) as tab,
    ):
        assert not await tab.page.evaluate("isSecureContext")
        await tab.ask("Report.")
        await expect(tab.log.get_by_role("cell").first).to_have_text("Lisbon")
        await expect(tab.log.get_by_role("cell").last).to_have_css("text-align", "right")
        await expect(tab.link("the guide")).to_have_attribute("href", "https://example.com/guide")
        await expect(tab.log.locator("pre")).to_have_text(CODE)
        await tab.button("Copy the code").click()
        await expect(await pasted()).to_have_value(CODE)
        await tab.button("Copy the answer").click()
        await expect(await pasted()).to_have_value(RICH)


async def test_a_phone_never_scrolls_sideways_and_has_the_list_in_a_menu(agent, visit, model):
    model.script = in_turn(RICH)
    async with agent() as server, visit(server, **PHONE) as tab:
        await tab.box.fill("long" * 40)
        await tab.box.press("Enter")
        await expect(tab.box).to_have_value("long" * 40 + "\n")
        await tab.button("Send").tap()
        await expect(tab.button("Copy the answer")).to_be_visible()
        widths = "[...document.querySelectorAll('html, .scroller')].map((e) => e.scrollWidth)"
        assert await tab.page.evaluate(widths) == [360, 360]

        await tab.link("New conversation").tap()
        await tab.button("Conversations").tap()
        await tab.link("longlong").tap()
        await expect(tab.page.get_by_role("navigation")).to_be_hidden()
        await expect(tab.answers).to_contain_text("Lisbon")


async def test_markup_stays_text_and_no_image_loads(agent, visit, model):
    skill = f"{{id: a, name: Search, description: '{MARKUP}', examples: ['{MARKUP}']}}"
    files = {"instructions.md": instructions(f"card: {{name: '{MARKUP}', skills: [{skill}]}}")}
    model.script = in_turn(f"{MARKUP} ![chart](http://127.0.0.1/a.png) [run](javascript:alert(1))")
    async with agent(files) as server, visit(server) as tab:
        await expect(tab.page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        await expect(tab.log.get_by_role("listitem")).to_have_text(f"Search{MARKUP}")
        await tab.button(MARKUP).click()
        await tab.box.press("Enter")
        await expect(tab.answers).to_have_text(f"{MARKUP} Image: chart [run](javascript:alert(1))")
        await expect(tab.mine).to_have_text(MARKUP)
        await expect(tab.conversations).to_have_text([MARKUP])
        await expect(tab.log.get_by_role("link")).to_have_text(["Image: chart"])
        await expect(tab.page.locator("img, b")).to_have_count(0)


async def test_streaming_keeps_a_selection_and_the_scroll_position(agent, visit, model):
    model.script = in_turn(Endless("A **bold** line.\n\n"))
    async with agent() as server, visit(server) as tab:
        await tab.say("Ramble.")
        lines, scroller = tab.answers.locator("p"), tab.page.get_by_role("region")
        await expect(lines.nth(40)).to_be_attached()
        await expect(lines.first).not_to_be_in_viewport()
        await scroller.evaluate("(element) => element.scrollTo(0, 0)")
        await lines.first.select_text()
        await expect(lines.nth(await lines.count() + 5)).to_be_attached()
        assert (await tab.page.evaluate("String(getSelection())")).strip() == "A bold line."
        assert await scroller.evaluate("(element) => element.scrollTop") == 0
        await tab.button("Stop").click()
        await expect(tab.failure).to_contain_text("Stopped")
