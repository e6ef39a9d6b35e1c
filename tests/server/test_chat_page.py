"""The chat page, in a real browser against the real server."""

import json
from contextlib import asynccontextmanager

import pytest
import pytest_asyncio
from playwright.async_api import expect

from hack.scripted_model import Blocked, Call, Hang, Say, ScriptedModel, in_turn
from tests.support.cli.guarded_agent import ALICE, guarded_agent, writing
from tests.support.server.agent_servers import (
    TOKEN,
    instructions,
    serve,
    server_environment,
    write_folder,
)
from tests.support.server.browser import chromium

pytestmark = pytest.mark.asyncio(loop_scope="module")
expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
CARD = f"card: {{name: '{MARKUP}', skills: [{{id: a, name: Search, description: '{MARKUP}'}}]}}"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with chromium() as launched:
        yield launched


@pytest.fixture
def model():
    with ScriptedModel() as running:
        yield running


@pytest.fixture
def chat(browser, model, tmp_path):
    folder = write_folder(tmp_path / "agent", {"instructions.md": instructions(CARD)})
    environment = server_environment(folder, model.url, tmp_path, AGENT_UI="true")

    # The server is opened by the test itself: its task groups must end in the task they began in.
    @asynccontextmanager
    async def opened(**guards):
        server = guarded_agent(environment, tmp_path, **guards) if guards else serve(environment)
        async with server as agent, await browser.new_context() as context:
            page, faults = await context.new_page(), []
            page.agent = agent
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
            await page.goto(f"{agent.url}ui")
            yield page
            assert faults == []

    return opened


async def connect(page, token=TOKEN):
    await page.get_by_label("Bearer token").fill(token)
    await page.keyboard.press("Enter")


async def say(page, text, label="Message"):
    await expect(page.get_by_role("button", name="Send")).to_be_enabled()
    await page.get_by_label(label).fill(text)
    await page.keyboard.press("Enter")


def said(page, kind=""):
    return page.get_by_role("log").locator(f".entry{kind} p")


async def test_a_conversation_keeps_its_history_until_a_new_one_starts(chat):
    async with chat() as page:
        await connect(page, "wrong")
        await expect(page.get_by_role("alert")).to_have_text(
            "The agent does not accept this token."
        )
        await connect(page, f" {TOKEN} ")
        await say(page, "/history one")
        await say(page, "/history two")
        both = ["/history one", "/history one /history two"]
        await expect(said(page, ".agent")).to_have_text(both)
        await expect(page.get_by_role("alert")).to_be_empty()
        assert TOKEN not in await page.evaluate("JSON.stringify([localStorage, sessionStorage])")

        await page.get_by_role("button", name="New conversation").click()
        await say(page, "/history three")
        await expect(said(page)).to_have_text(["/history three"] * 2)


async def test_a_question_is_answered_even_after_a_reload(chat):
    async with chat() as page:
        await connect(page)
        await say(page, "/history")
        await say(page, '/call ask_user {"question": "Which city?"}')
        await expect(said(page, ".question")).to_have_text("Which city?")
        before = await said(page).all_inner_texts()

        await page.reload()
        await connect(page)
        await expect(said(page)).to_have_text(before)
        await say(page, "Lisbon", label="Your answer")
        await expect(said(page)).to_have_text([*before, "Lisbon", "Lisbon"])


async def test_a_reload_catches_up_with_a_run(chat, model):
    model.script = in_turn(slow := Blocked("At last."))
    async with chat() as page:
        await connect(page)
        await say(page, "Think.")
        await expect(said(page)).to_have_text(["Think."])
        await page.reload()
        async with page.expect_response(lambda r: "Subscribe" in (r.request.post_data or "")):
            await connect(page)
        slow.release()
        await expect(said(page)).to_have_text(["Think.", "At last."])


async def test_an_answer_shows_as_it_comes_and_can_be_stopped(chat, model):
    model.script = in_turn(Say("Let me look.", [Call("ui_catalog")]), Hang())
    async with chat() as page:
        await connect(page)
        await say(page, "Ramble.")
        await expect(said(page, ".agent")).to_have_text("Let me look.")
        await page.get_by_role("button", name="Stop").click()
        await expect(said(page, ".failure")).to_have_text(["Stopped."])


async def test_markup_stays_text_and_the_policy_backs_that_up(chat, model):
    model.script = in_turn(MARKUP)
    async with chat() as page:
        await expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        await expect(page.get_by_role("listitem")).to_have_text(f"Search{MARKUP}")
        await connect(page)
        await say(page, MARKUP)
        await expect(said(page)).to_have_text([MARKUP] * 2)
        await expect(page.locator("img, b")).to_have_count(0)
        policy = (await page.request.get(page.url)).headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy


async def test_failures_are_shown_and_unsent_text_is_kept(chat):
    async with chat() as page:
        await connect(page)
        await say(page, "/status 400")
        await expect(said(page, ".failure")).to_contain_text("400")

        await page.context.set_offline(True)
        await say(page, "A long letter.")
        await expect(page.get_by_role("alert")).to_have_text("The agent cannot be reached.")
        await expect(page.get_by_label("Message")).to_have_value("A long letter.")


def button(page, name):
    return page.get_by_role("button", name=name)


async def test_each_call_is_approved_or_refused_by_a_button_even_after_a_reload(chat):
    async with chat(steps="names") as page:
        await connect(page, ALICE)
        await say(page, writing("a.txt", "b.txt", content=f"{MARKUP}\u202e"))
        await expect(said(page, ".approval")).to_contain_text(rf'"content": "{MARKUP}\u202e"')
        await page.get_by_label("Message").fill("yes")
        await page.keyboard.press("Enter")
        await expect(button(page, "Send")).to_be_disabled()
        await button(page, "Approve").click()
        await expect(said(page, ".approval")).to_contain_text(["a.txt", "b.txt"])
        await expect(page.locator(".step")).to_contain_text(["write · ok"])
        before = await said(page).all_inner_texts()

        await page.reload()
        await connect(page, ALICE)
        await expect(said(page)).to_have_text(before)
        await button(page, "Refuse").click()
        await expect(said(page, ".agent")).to_contain_text("Wrote")
        await expect(said(page, ".user")).to_contain_text(["write", "Approved.", "Refused."])
        await expect(button(page, "Approve")).to_be_hidden()
        assert page.agent.written == ["a.txt"]


async def test_a_button_answers_only_the_call_that_the_page_shows(chat):
    async with chat(steps="names") as page:
        await connect(page, ALICE)
        await say(page, writing("a.txt", "b.txt"))
        await expect(button(page, "Approve")).to_be_enabled()
        [run] = json.loads((await page.agent.command("runs", "-o", "json")).stdout)
        await page.agent.command("approve", run["id"], "--refuse", "No.")
        await button(page, "Approve").click()
        await expect(page.get_by_role("alert")).to_have_text("That call had already been answered.")
        await expect(said(page, ".approval")).to_contain_text(["a.txt", "b.txt"])
        assert page.agent.written == []


async def test_a_caller_who_may_not_approve_is_told_who_may(chat):
    async with chat(approvers=["lead"]) as page:
        await connect(page, ALICE)
        await say(page, writing("a.txt"))
        await button(page, "Approve").click()
        await expect(page.get_by_role("alert")).to_contain_text("lead")
        assert page.agent.written == []


async def test_text_before_a_tool_call_keeps_its_own_entry(chat, model):
    model.script = in_turn(Say("Let me look.", [Call("ls")]), "It is empty.")
    async with chat(steps="names") as page:
        await connect(page, ALICE)
        await say(page, "Look.")
        await expect(page.locator(".entry.agent p, .step")).to_contain_text(
            ["Let me look.", "ls · ok", "It is empty."]
        )
        await expect(said(page, ".agent")).to_have_count(2)


async def test_a_message_that_is_sent_again_after_a_lost_reply_runs_once(chat, model):
    async def lose_reply(route):
        await route.fetch()
        await route.abort()

    model.script = in_turn("Once.", "Twice.")
    async with chat() as page:
        await connect(page)
        await expect(button(page, "Send")).to_be_enabled()
        await page.route(page.agent.url, lose_reply, times=1)
        await say(page, "Count.")
        await expect(page.get_by_role("alert")).to_have_text("The agent cannot be reached.")
        await say(page, "Count.")
        await expect(said(page)).to_have_text(["Count.", "Once."])
