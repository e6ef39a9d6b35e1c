"""A browser finds the page, or is told how to turn it on. API clients get what they got."""

import re

import pytest
from playwright.async_api import expect

from tests.support.server.agent_servers import TOKEN, AgentClient, ServerProcess, serve, until
from tests.support.server.gateway import gateway_to

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_a_served_folder_has_the_page_with_my_own_tokens(environment, visit, tmp_path):
    variables = environment(ADAM_AGENT_DIR=None, PUBLIC_URL=None)
    with ServerProcess(variables, tmp_path, tmp_path / "agent") as process:
        printed = await until(
            lambda: re.search(r"(http://\S+/)ui/", process.stdout + process.stderr)
        )
        async with visit(AgentClient(printed[1]), TOKEN) as tab:
            await tab.ask("Hello.")


async def test_a_page_that_is_off_says_how_to_turn_it_on(environment, visit):
    async with serve(environment()) as server, visit(server, token=None) as tab:
        await expect(tab.page.get_by_role("heading")).to_have_text("The chat page is off")
        await expect(tab.page.locator("code")).to_contain_text(["a2a.ui", "AGENT_UI=true"])
        assert (await server.http.get("ui/api/overview")).status_code == 404


async def test_the_root_leads_only_a_browser_to_the_page(agent, visit):
    async with agent() as server, gateway_to(server.url) as gateway, visit(gateway, None) as tab:
        await tab.page.goto(gateway.url)
        await expect(tab.page).to_have_url(f"{gateway.url}ui/")
        stranger, html = AgentClient(server.url, "wrong").http, {"Accept": "text/html"}
        for response in (await stranger.get(""), await stranger.post("", headers=html)):
            assert (response.status_code, response.json()["error"]["code"]) == (401, -32000)
        assert (await server.http.get("")).status_code == 405
        assert (await server.http.get("", headers=html)).headers["Location"] == "ui/"
