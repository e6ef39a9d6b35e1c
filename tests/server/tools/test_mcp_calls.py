import asyncio
import json
import logging
import sys
import tracemalloc

import pytest

from agentfolder.folder.definition import StdioTransport
from agentfolder.folder.permissions import Permission
from agentfolder.folder.syntax.templates import VariableReference
from agentfolder.server.tools.base import MAX_MESSAGE_BYTES
from tests.support.mcp.sdk_server import HTTP_DIALECTS, server, stdio
from tests.support.server.agent_servers import until
from tests.support.server.loopback import proxy_to
from tests.support.server.toolboxes import SECRET, answer, failure, is_gone, template, toolbox

STDIO = [Permission.MCP_STDIO]


async def calls_are_checked_and_cut(tools):
    echo = tools.specs[0]
    assert (echo.name, echo.description) == ("peer__echo", "Repeats a text.")
    assert await answer(tools, "peer__echo", text="thé ", times=2) == "thé thé "
    assert "'text' is a required property" in await failure(tools, "peer__echo")
    assert "the shelf is empty" in await failure(tools, "peer__complain")
    assert await answer(tools, "peer__picture") == "a cat\n[file: image-2]"
    assert await answer(tools, "peer__echo", text=SECRET) == "[redacted]"
    long = await answer(tools, "peer__echo", text="x", times=2_000_000)
    assert long.endswith("[cut: 1,737,856 more characters]")


async def a_huge_answer_fails_its_call_and_is_never_held_whole(tools):
    tracemalloc.start()
    try:
        text = await failure(tools, "peer__echo", text="x", times=100_000_000)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert text == 'MCP server "peer" failed: its answer is larger than 8 MiB.'
    assert peak < 50_000_000
    assert await answer(tools, "peer__echo", text="still here") == "still here"


async def a_call_in_flight_outlives_another_that_is_too_large(tools):
    waiting = asyncio.create_task(answer(tools, "peer__wait"))
    await failure(tools, "peer__echo", text="x", times=MAX_MESSAGE_BYTES)
    assert not waiting.done()
    await answer(tools, "peer__release")
    assert await waiting == "released"


@pytest.mark.parametrize("dialect", [*HTTP_DIALECTS, "stdio"])
async def test_calls_over_each_transport(tmp_path, http_server, dialect):
    """One test, since a stdio server takes a second to start."""
    transport = stdio() if dialect == "stdio" else http_server.transport(dialect)
    async with toolbox(tmp_path, granted=STDIO, mcp_servers=[server(transport)]) as tools:
        await calls_are_checked_and_cut(tools)
        await a_huge_answer_fails_its_call_and_is_never_held_whole(tools)
        if dialect in ("sessions", "stdio"):
            await a_call_in_flight_outlives_another_that_is_too_large(tools)


async def test_headers_are_filled_from_variables(tmp_path, http_server):
    headers = {
        "Authorization": template("Bearer ", VariableReference("TOKEN")),
        "X-Team": template(VariableReference("TEAM", "books")),
    }
    servers = [server(http_server.transport(headers=headers))]
    async with toolbox(tmp_path, environment={"TOKEN": "abc\n"}, mcp_servers=servers) as tools:
        assert await answer(tools, "peer__header", name="authorization") == "Bearer abc"
        assert await answer(tools, "peer__header", name="x-team") == "books"


async def test_other_hosts_are_reached_through_the_proxy_and_this_one_directly(
    tmp_path, http_server, monkeypatch
):
    far = http_server.transport()._replace(url=template("http://search.test/stateless/mcp"))
    servers = [server(far, "far"), server(http_server.transport(), "near")]
    async with (
        proxy_to(http_server.port, monkeypatch) as seen,
        toolbox(tmp_path, granted=[Permission.MCP_INSECURE], mcp_servers=servers) as tools,
    ):
        assert await answer(tools, "far__header", name="host") == "search.test"
        assert await answer(tools, "near__echo", text="hi") == "hi"
    assert set(seen) == {"POST http://search.test/stateless/mcp HTTP/1.1"}


async def test_a_child_gets_a_short_environment_and_ends_with_the_toolbox(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    own = {"GREETING": template("hello ", VariableReference("WHO"))}
    servers = [
        server(stdio(template(VariableReference("MODEL_API_KEY")), env=own), "plain"),
        server(stdio(inherits_environment=True), "heir"),
    ]
    environment = {"WHO": "Ada", "HOME": "/home/ada"}
    async with toolbox(tmp_path, granted=STDIO, environment=environment, mcp_servers=servers) as t:
        plain = json.loads(await answer(t, "plain__process"))
        heir = json.loads(await answer(t, "heir__process"))
        await until(lambda: 'MCP server "plain": started with [redacted]' in caplog.text)
    assert set(plain["environment"]) == {"PATH", "HOME", "GREETING"}
    assert plain["environment"]["GREETING"] == "hello Ada"
    assert set(heir["environment"]) == {"PATH", "HOME", "WHO"}
    assert plain["cwd"] == str(tmp_path)
    assert is_gone(plain["pid"]) and is_gone(heir["pid"])
    assert SECRET not in caplog.text


async def test_the_demo_server_searches_despite_a_banner_on_its_output(tmp_path, pytestconfig):
    demo = pytestconfig.rootpath / "hack/demo_mcp_server.py"
    words = ["-c", 'echo Welcome; exec "$@"', "sh", sys.executable, str(demo), "--stdio"]
    servers = [server(StdioTransport(template("sh"), tuple(map(template, words))), "search")]
    async with toolbox(tmp_path, granted=STDIO, mcp_servers=servers) as tools:
        found = await answer(tools, "search__web_search", query="green tea")
        assert "80 degrees" in await answer(tools, "search__fetch", url=found.splitlines()[1])
