"""Answers are formatted as they are written, and nothing in them is active."""

import asyncio

import pytest
from playwright.async_api import expect

from agentfolder.server.runs.events import Chunk, Ended, TextWritten
from agentfolder.server.runs.run import Outcome
from agentfolder.server.store.records import RunState
from hack.scripted_model import in_turn
from tests.support.server.agent_servers import instructions, serve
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


async def test_streaming_keeps_a_selection_and_the_scroll_position(environment, visit):
    async def write(run):
        text = ""
        while piece := await pieces.get():
            run.stream(Chunk(piece, first=not text))
            text += piece
        run.add(TextWritten(id="text", text=text))
        return Outcome(Ended(state=RunState.COMPLETED, answer=text))

    pieces = asyncio.Queue()
    async with serve(environment(AGENT_UI="true"), executor=write) as server, visit(server) as tab:
        await tab.say("Ramble.")
        lines, scroller = tab.answers.locator("p"), tab.page.get_by_role("region")
        pieces.put_nowait("A **bold** line.\n\n" * 40 + "The last")
        await expect(lines.last).to_have_text("The last")
        await expect(lines.last).to_be_in_viewport()
        select = "({firstChild: text}) => getSelection().setBaseAndExtent(text, 0, text, 8)"
        await lines.last.evaluate(select)
        await scroller.evaluate("(element) => element.scrollTo(0, 0)")

        pieces.put_nowait(" but one.\n\nThe end.")
        await expect(lines.last).to_have_text("The end.")
        pieces.put_nowait("")
        await expect(tab.button("Copy the answer")).to_be_attached()
        await expect(lines).to_have_count(42)
        assert await tab.page.evaluate("String(getSelection())") == "The last"
        assert await scroller.evaluate("(element) => element.scrollTop") == 0
        await tab.button("Go to the latest message").click()
        await expect(lines.last).to_be_in_viewport()
