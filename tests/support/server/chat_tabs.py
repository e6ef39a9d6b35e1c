"""A browser tab with the chat page, driven as a person would: by labels and roles."""

from playwright.async_api import expect

from tests.support.server.agent_servers import TOKEN

expect.set_options(timeout=30_000)
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
POLL_MS = 5000


class Profile:
    """A browser profile whose clock a test can move. `url` is set while a test uses it."""

    def __init__(self, context):
        self.context, self.url, self.faults = context, "", []
        context.on("weberror", lambda fault: self.faults.append(fault.error))
        context.on("console", lambda line: "Policy" in line.text and self.faults.append(line.text))

    @classmethod
    async def of(cls, browser, **device):
        context = await browser.new_context(reduced_motion="reduce", **device)
        await context.clock.install()
        return cls(context)

    async def first_tab(self, url):
        self.url = url
        page = self.context.pages[0] if self.context.pages else await self.context.new_page()
        await page.goto(url)
        return Tab(page, self)

    async def reset(self):
        """Leave one tab, with no page running and nothing stored."""
        await self.context.set_offline(False)
        for page in self.context.pages[1:]:
            await page.close()
        for page in self.context.pages:
            await page.unroute_all(behavior="ignoreErrors")
            if page.url.startswith("http"):
                await page.evaluate("localStorage.clear(), sessionStorage.clear()")
            await page.goto("about:blank")
        await self.context.clear_cookies()
        self.url, self.faults = "", []


class Tab:
    def __init__(self, page, profile=None):
        self.page, self._profile = page, profile
        self.log = page.get_by_role("log")
        self.box = page.locator("textarea")
        self.problem = page.get_by_role("alert")
        self.connection = page.get_by_role("status")
        self.token = page.get_by_label("Access token")
        self.mine = self.log.locator(".user p")
        self.answers = self.log.locator(".agent")
        self.steps = self.log.locator(".step > :first-child")
        self.question = self.log.get_by_role("article", name="Question")
        self.approval = self.log.get_by_role("article", name="Approval")
        self.failure = self.log.locator(".failure")
        self.conversations = page.locator("nav li a span[title]")
        self.waiting = page.get_by_role("list", name="Waiting for your approval").get_by_role(
            "link"
        )

    async def another(self, url=None):
        """A new tab of the same profile."""
        page = await self._profile.context.new_page()
        await page.goto(url or self._profile.url)
        return Tab(page, self._profile)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name)

    async def offer(self, token):
        await self.token.fill(token)
        await self.token.press("Enter")

    async def sign_in(self, token=TOKEN):
        await self.offer(token)
        await expect(self.log).to_be_visible()

    async def say(self, text):
        await self.box.fill(text)
        await expect(self.button("Send")).to_be_enabled()
        await self.box.press("Enter")

    async def ask(self, text):
        """Say something, and wait until its run has completed."""
        done = self.button("Copy the answer")
        before = await done.count()
        await self.say(text)
        await expect(done).to_have_count(before + 1)

    async def poll_until(self, locator):
        """Let the page's clock run ahead until it shows something."""
        # Each wait is longer, so that a slow request is not timed out again and again.
        for patience in (int(50 * 1.5**attempt) for attempt in range(15)):
            await self.page.clock.fast_forward(POLL_MS)
            try:
                return await expect(locator).to_be_visible(timeout=patience)
            except AssertionError:
                continue
        raise AssertionError(f"{locator} never showed")

    async def everything(self):
        """All that the tab shows or stores."""
        return await self.page.evaluate(
            """JSON.stringify([document.documentElement.outerHTML, location.href, history.state,
                localStorage, sessionStorage,
                [...document.querySelectorAll("input, textarea")].map((box) => box.value)])"""
        )
