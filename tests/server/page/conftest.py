"""The chat page in a real browser. Its tests share that browser, and so its event loop."""

from contextlib import asynccontextmanager

import pytest
import pytest_asyncio

from tests.support.cli.guarded_agent import guarded_agent
from tests.support.server.agent_servers import TOKEN, serve
from tests.support.server.browser import chromium
from tests.support.server.chat_tabs import Profile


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


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def desktop(browser):
    """Shared, since a new one takes longer than most tests."""
    return await Profile.of(browser)


@pytest.fixture
def visit(browser, desktop):
    """Opens the page, which must log no script error and no breach of its policy.

    A second visit at the same time, or one with a `device`, has a profile of its own.
    """

    @asynccontextmanager
    async def opened(server, token=TOKEN, **device):
        is_shared = not (device or desktop.url)
        profile = desktop if is_shared else await Profile.of(browser, **device)
        try:
            tab = await profile.first_tab(f"{server.url}ui")
            if token:
                await tab.sign_in(token)
            yield tab
            assert profile.faults == []
        finally:
            await (profile.reset() if is_shared else profile.context.close())

    return opened
