"""Enter sends, unless it starts a line or ends a composition."""

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_enter_sends_only_a_finished_text(agent, visit):
    async with agent() as server, visit(server) as tab:
        await tab.page.keyboard.press("Enter")
        await tab.page.keyboard.type("One")
        await tab.page.keyboard.press("Shift+Enter")
        keyboard = await tab.page.context.new_cdp_session(tab.page)
        composition = {"text": "にほん", "selectionStart": 3, "selectionEnd": 3}
        await keyboard.send("Input.imeSetComposition", composition)
        await keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
        await keyboard.send("Input.insertText", {"text": "日本"})
        await tab.page.evaluate(r"document.execCommand('insertText', false, '\ud83d')")
        await tab.page.keyboard.press("Enter")
        await expect(tab.answers).to_be_visible()
        assert await tab.mine.all_inner_texts() == ["One\n日本\ufffd"]
        await expect(tab.box).to_be_focused()


async def test_a_long_text_is_still_shown_once_it_is_answered(agent, visit):
    text = "word" * 5000
    async with agent() as server, visit(server) as tab:
        await tab.box.fill(text)
        await tab.page.keyboard.press("Enter")
        await expect(tab.answers).to_be_visible()
        assert await tab.mine.all_inner_texts() == [text]
