"""A page of a list is bounded in bytes, however large its objects are."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from aiohttp import test_utils, web
from kopf import OperatorSettings
from kopf._cogs.clients import auth, watching
from kopf._cogs.structs.credentials import AiohttpSession, Vault
from kopf._cogs.structs.references import Resource
from kubernetes.aio.client import Configuration

from agentfolder.controller.kinds import POD
from agentfolder.controller.kube import list_pages
from agentfolder.controller.kube.client import Client
from agentfolder.controller.kube.connection import Connection
from agentfolder.controller.kube.list_pages import MOST_OBJECTS

MOST_BYTES = 50_000


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(list_pages, "_MOST_BYTES", MOST_BYTES)


@asynccontextmanager
async def api_server(listing):
    """A session with a server that lists pods, and its address."""
    application = web.Application()
    application.router.add_get(POD.path("team"), listing)
    async with test_utils.TestServer(application) as server:
        connection = Connection(Configuration(host=str(server.make_url("/"))), reload=None)
        async with connection.session() as session:
            yield session, connection.server


async def pages_of(items):
    """The pages that the client has taken."""
    pages = {}

    async def listing(request):
        start = int(request.query.get("continue", 0))
        end = start + int(request.query["limit"])
        pages[start] = items[start:end]
        metadata = {"continue": str(end)} if end < len(items) else {}
        return web.json_response({"items": pages[start], "metadata": metadata})

    async with api_server(listing) as (session, url):
        assert await Client(session, url, "").list_all(POD, "team", "", lambda _, x: x) == items
    return list(pages.values())


async def test_pages_shrink_for_large_objects_and_grow_again():
    pages = await pages_of([*range(250), *["x" * 10_000] * 40, *range(1000)])

    assert max(len(json.dumps(page)) for page in pages) <= MOST_BYTES
    assert len(pages[0]) == len(pages[-2]) == MOST_OBJECTS


async def test_an_object_that_is_larger_than_a_page_comes_alone():
    assert len(await pages_of(["x" * 2 * MOST_BYTES] * 2)) == 2


async def test_kopf_starts_a_list_again_that_expires_between_two_pages():
    async def listing(request):
        if "continue" in request.query:
            return web.json_response({"kind": "Status", "code": 410}, status=410)
        return web.json_response({"items": [{}], "metadata": {"continue": "1"}})

    settings = OperatorSettings()
    settings.watching.chunk_size, settings.watching.reconnect_backoff = MOST_OBJECTS, 0
    async with api_server(listing) as (session, url), asyncio.timeout(30):
        auth.vault_var.set(Vault({"ours": AiohttpSession(server=url, aiohttp_session=session)}))
        pods = Resource("", "v1", "pods", namespaced=True)
        events = watching.infinite_watch(
            settings=settings, resource=pods, namespace="team", _iterations=2
        )

        assert [event async for event in events] == [{"type": None, "object": {}}] * 2
