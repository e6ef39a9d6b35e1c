"""Where the token lives, and that nothing of one user is left for the next."""

import pytest
from playwright.async_api import expect

from tests.support.server.agent_servers import TOKEN, serve, until
from tests.support.server.callers_files import mount_callers, token_entry

pytestmark = pytest.mark.asyncio(loop_scope="session")

NOTES = {"name": "secret-notes.txt", "mimeType": "text/plain", "buffer": b"Notes"}


@pytest.fixture
def team(environment, tmp_path):
    file = mount_callers(tmp_path, token_entry("alice"), token_entry("bob"))
    return serve(environment(AGENT_UI="true"), callers_file=file)


async def leave_traces(tab):
    """Returns the conversation's id."""
    await tab.ask("A secret message.")
    await expect(tab.conversations).to_have_count(1)
    await tab.box.fill("A secret draft.")
    await tab.page.locator("[type=file]").set_input_files(NOTES)
    await expect(tab.button("Remove secret-notes.txt")).to_be_visible()
    return tab.page.url.partition("=")[2]


async def assert_no_trace(tab, conversation):
    everything = await tab.everything()
    assert [word for word in ("secret", "alice", conversation) if word in everything] == []


async def test_a_token_lasts_as_long_as_the_tab_unless_it_is_to_stay(agent, visit):
    async with agent() as server, visit(server, token=None) as tab:
        await tab.offer("wrong")
        await expect(tab.problem).to_have_text("The agent does not accept this token.")
        await tab.sign_in(f" {TOKEN} ")
        await tab.page.reload()
        await expect(tab.box).to_be_focused()

        second = await tab.another()
        await second.page.get_by_label("Stay signed in").check()
        await second.sign_in()
        await second.page.evaluate("sessionStorage.clear()")  # As in a tab that is opened later.
        await second.page.reload()
        await second.button("Sign out").click()
        for each in (tab, second):
            await expect(each.token).to_be_visible()
            assert TOKEN not in await each.everything()


async def test_a_tab_that_was_away_is_signed_out_too(team, visit):
    async with team as server, visit(server, "alice-token") as tab:
        conversation = await leave_traces(tab)
        await tab.page.goto(f"{server.url}healthz")
        second = await tab.another()
        await second.sign_in("alice-token")
        await second.button("Sign out").click()
        await tab.page.go_back()
        await expect(tab.token).to_be_visible()
        await assert_no_trace(tab, conversation)


async def test_a_revoked_token_leaves_nothing_for_the_next_user(team, visit, tmp_path):
    async with team as server, visit(server, "alice-token") as tab:
        conversation = await leave_traces(tab)
        await tab.link("New conversation").click()
        mount_callers(tmp_path, token_entry("bob"))
        await tab.poll_until(tab.token)
        await expect(tab.problem).to_contain_text("no longer accepts your token")
        await assert_no_trace(tab, conversation)

        await tab.sign_in("bob-token")
        await expect(tab.page.get_by_text("will be listed here")).to_be_visible()
        await tab.page.go_back()
        await tab.page.wait_for_function("() => !location.hash")
        await assert_no_trace(tab, conversation)


async def test_the_same_user_gets_the_draft_back_with_a_new_token(team, visit, tmp_path):
    async with team as server, visit(server, "alice-token") as tab:
        await leave_traces(tab)
        mount_callers(tmp_path, token_entry("alice", "renewed"))
        await tab.poll_until(tab.token)
        await tab.sign_in("renewed")
        await expect(tab.mine).to_have_text("A secret message.")
        await expect(tab.box).to_have_value("A secret draft.")
        await expect(tab.button("Remove secret-notes.txt")).to_be_visible()


async def test_signing_out_drops_even_the_replies_on_their_way(team, visit):
    async def hold(route):
        held.append((route, await route.fetch()))

    held = []
    async with team as server, visit(server, "alice-token") as tab:
        conversation = await leave_traces(tab)
        await tab.page.route("**/api/messages", hold)
        await tab.button("Send").click()
        await until(lambda: held)
        await tab.button("Sign out").click()
        await assert_no_trace(tab, conversation)
        await tab.sign_in("bob-token")
        [(route, reply)] = held
        await route.fulfill(response=reply)
        await expect(tab.page.get_by_text("will be listed here")).to_be_visible()
        await assert_no_trace(tab, conversation)
