"""The chat page in a real browser. Its tests share that browser, and so its event loop."""

from contextlib import asynccontextmanager

import pytest
import pytest_asyncio

from tests.support.cli.guarded_agent import guarded_agent
from tests.support.server.agent_servers import TOKEN, serve
from tests.support.server.browser import chromium
from tests.support.server.chat_tabs import Tab


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def browser():
    async with chromium() as launched:
        yield launched


@pytest.fixture
def agent(environment, tmp_path):
    """Starts a server with the page on. With guards, it is a `guarded_agent`."""

    def start(files=None, variables=(), **guards):
        settings = environment(files, AGENT_UI="true", **dict(variables))
        return guarded_agent(settings, tmp_path, **guards) if guards else serve(settings)

    return start


@pytest.fixture
def visit(browser):
    """Opens the page in a new profile, which must log no script error or breach of the policy.

    The tab's `another()` opens a second tab of that profile.
    """

    @asynccontextmanager
    async def opened(server, token=TOKEN, **device):
        async def another(address=f"{server.url}ui"):
            tab = Tab(await context.new_page())
            tab.another = another
            tab.page.on("pageerror", lambda error: faults.append(error))
            tab.page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
            await tab.page.goto(address)
            return tab

        faults = []
        async with await browser.new_context(reduced_motion="reduce", **device) as context:
            await context.clock.install()
            tab = await another()
            if token:
                await tab.sign_in(token)
            yield tab
        assert faults == []

    return opened
