"""Optional MCP servers that hang or want a sign-in cost the start one time-out at most."""

import asyncio
import socket
import time

import pytest
from starlette.responses import PlainTextResponse

from agentfolder.folder.definition import HttpTransport
from agentfolder.folder.syntax.templates import VariableReference
from tests.support.mcp.scripted_server import scripted_server, tool
from tests.support.mcp.sdk_server import server, stdio
from tests.support.server.loopback import serving
from tests.support.server.toolboxes import names, template, toolbox


def at(port, **fields):
    return HttpTransport(template(f"http://127.0.0.1:{port}/mcp"), **fields)


@pytest.mark.parametrize("status", [401, 403])
@pytest.mark.parametrize("legacy_sse", [False, True])
async def test_a_refusal_is_logged_with_the_way_to_give_a_token(
    tmp_path, caplog, status, legacy_sse
):
    async with serving(PlainTextResponse("Sign in.", status), lifespan="off") as port:
        servers = [server(at(port, legacy_sse=legacy_sse), "my docs", optional=True)]
        async with toolbox(tmp_path, mcp_servers=servers) as tools:
            assert names(tools) == []
    assert f"HTTP {status}" in caplog.text and "spec.mcp.servers.my docs.headers" in caplog.text


async def test_many_that_hang_wait_together(tmp_path, caplog):
    async def never_answer(scope, receive, send):
        while (await receive())["type"] != "http.disconnect":
            await asyncio.sleep(0)

    def intercept(message):
        return never_answer if message["method"] == "tools/list" else None

    with socket.create_server(("127.0.0.1", 0), backlog=64) as silent:
        async with (
            scripted_server("http", intercept=intercept) as without_list,
            scripted_server("http", tools=[tool("stock")]) as working,
        ):
            hanging = [at(silent.getsockname()[1]), without_list] * 8
            servers = [
                server(transport, f"s{index}", optional=True, connect_seconds=3)
                for index, transport in enumerate([working, *hanging])
            ]
            started = time.monotonic()
            async with toolbox(tmp_path, mcp_servers=servers) as tools:
                assert time.monotonic() - started < 6
                assert names(tools) == ["s0__stock"]
    assert caplog.text.count("did not answer within 3 s") == 16
    assert "token" not in caplog.text


async def test_a_missing_directory_is_named_as_the_cause(tmp_path, caplog):
    servers = [server(stdio(directory=template("absent")), optional=True)]
    async with toolbox(tmp_path, granted=["mcp.allowStdio"], mcp_servers=servers) as tools:
        assert names(tools) == []
    assert "its cwd is no directory" in caplog.text


async def test_an_address_whose_default_is_empty_is_skipped(tmp_path, caplog):
    transport = HttpTransport(template(VariableReference("DOCS_URL", "")))
    servers = [server(transport, optional=True)]
    async with toolbox(tmp_path, granted=["mcp.allowURLVars"], mcp_servers=servers) as tools:
        assert names(tools) == []
    assert "URL that is empty" in caplog.text
