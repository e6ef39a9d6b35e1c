"""Behind a proxy that signs people in by OpenID Connect, the page asks for no token."""

import asyncio

import pytest
from aiohttp import web
from oidc_provider_mock import run_server_in_thread
from playwright.async_api import expect

from tests.support.server.agent_servers import serve, until
from tests.support.server.chat_tabs import POLL_MS
from tests.support.server.gateway import gateway_to
from tests.support.server.issuers import log_in

pytestmark = pytest.mark.asyncio(loop_scope="session")


class CookieSignIn:
    """Passes on the ID token of a cookie's session. Whoever has none is signed in as `subject`."""

    def __init__(self, issuer):
        self.issuer, self.subject, self.sessions = issuer, "alice", {}

    async def __call__(self, request, headers):
        if request.path == "/sign-in":
            self.sessions[self.subject] = await asyncio.to_thread(log_in, self.issuer, self.subject)
            # A real sign-in has a page of its own, and so loses the address's fragment.
            back = {"Refresh": f"0; url={request.query['back']}"}
            response = web.Response(headers=back, content_type="text/html")
            response.set_cookie("session", self.subject)
            return response
        if token := self.sessions.get(request.cookies.get("session")):
            headers["Authorization"] = f"Bearer {token}"
            return None
        return web.Response(status=302, headers={"Location": f"/sign-in?back={request.path}"})


async def test_the_proxys_session_is_the_sign_in(environment, visit):
    with run_server_in_thread() as provider:
        issuer = f"http://localhost:{provider.server_port}"
        callers = [{"name": "staff", "oidc": {"issuer": issuer, "audience": "agents"}}]
        async with (
            serve(environment(AGENT_UI="true"), values={"a2a": {"callers": callers}}) as server,
            gateway_to(server.url) as gateway,
        ):
            gateway.admit = proxy = CookieSignIn(issuer)
            async with visit(gateway, token=None) as tab:
                await tab.ask("A secret message.")
                await expect(tab.page.get_by_role("navigation")).to_contain_text("staff:alice")
                await expect(tab.button("Sign out")).to_be_hidden()

                await tab.box.fill("A secret draft.")
                proxy.sessions.clear()
                await tab.page.clock.fast_forward(POLL_MS)
                await until(lambda: proxy.sessions)
                await expect(tab.mine).to_have_text("A secret message.")
                await expect(tab.box).to_have_value("A secret draft.")

                # Someone else signs in, in another tab of this browser.
                proxy.subject = "bob"
                await tab.page.context.clear_cookies()
                await tab.page.context.request.get(gateway.url)
                await tab.poll_until(tab.page.get_by_text("staff:bob"))
                assert "secret" not in await tab.everything()
