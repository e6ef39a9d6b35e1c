"""A page of a list is bounded in bytes, however large its objects are."""

import json

import aiohttp
import pytest
from aiohttp import test_utils, web

from agentfolder.controller.kube import list_pages
from agentfolder.controller.kube.list_pages import MOST_OBJECTS, PageLimiter, PageResponse

MOST_BYTES = 50_000


async def pages_of(items):
    async def listing(request):
        start = int(request.query["continue"])
        return web.json_response(items[start : start + int(request.query["limit"])])

    application = web.Application()
    application.router.add_get("/", listing)
    pages = []
    async with (
        test_utils.TestServer(application) as server,
        aiohttp.ClientSession(middlewares=[PageLimiter()], response_class=PageResponse) as session,
    ):
        while (start := sum(map(len, pages))) < len(items):
            query = {"limit": MOST_OBJECTS, "continue": start}
            async with session.get(server.make_url("/"), params=query) as response:
                pages.append(json.loads(await response.read()))
    assert [item for page in pages for item in page] == items
    return pages


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(list_pages, "_MOST_BYTES", MOST_BYTES)


async def test_pages_shrink_for_large_objects_and_grow_again():
    pages = await pages_of([*range(250), *["x" * 10_000] * 40, *range(1000)])

    assert max(len(json.dumps(page)) for page in pages) <= MOST_BYTES
    assert len(pages[0]) == len(pages[-2]) == MOST_OBJECTS


async def test_an_object_that_is_larger_than_a_page_comes_alone():
    assert len(await pages_of(["x" * 2 * MOST_BYTES] * 2)) == 2
