import gzip
import socket
import subprocess
import sys

import pytest
from starlette.responses import HTMLResponse, RedirectResponse, Response

from agentfolder.folder.definition import HttpTransport, StdioTransport
from agentfolder.folder.permissions import Permission
from agentfolder.folder.syntax.templates import VariableReference
from hack import demo_mcp_server
from tests.support.mcp.scripted_server import scripted_program, tool
from tests.support.mcp.sdk_server import server, stdio
from tests.support.server.loopback import closed_port, serving
from tests.support.server.toolboxes import (
    answer,
    definition,
    failure,
    names,
    refusal,
    template,
    toolbox,
)

VARIABLE = template(VariableReference("VALUE"))
STDIO = [Permission.MCP_STDIO]
URL_VARS = [Permission.MCP_URL_VARS]
COMPRESSED = {"Content-Type": "application/json", "Content-Encoding": "gzip"}


def at(port, scheme="http", **fields):
    return HttpTransport(template(f"{scheme}://127.0.0.1:{port}/mcp"), **fields)


def verdict(error):
    [finding] = error.findings
    return error.exit_code, finding.code, finding.place


def demo_app(token=""):
    return demo_mcp_server.guarded(demo_mcp_server.server.streamable_http_app(), token)


async def test_the_allow_list_and_the_selection_narrow_the_tools(tmp_path, http_server):
    servers = [
        server(http_server.transport(), "a", allowed_tools=("picture", "echo", "wait")),
        server(http_server.transport(), "b"),
        server(http_server.transport(), "c", allowed_tools=()),
    ]
    async with toolbox(
        tmp_path,
        mcp_servers=servers,
        builtin_tools=("ask_user", "show"),
        tool_selection=("ask_user", "*__echo", "a__p*", "plan_work"),
    ) as tools:
        assert names(tools) == ["ask_user", "a__picture", "a__echo", "b__echo"]


async def test_an_allowed_tool_must_exist_unless_the_definition_says_otherwise(
    tmp_path, http_server
):
    strict = server(http_server.transport(), allowed_tools=("echo", "ecko"), tool_prefix="")
    error = await refusal(tmp_path, mcp_servers=[strict])
    assert verdict(error) == (78, "McpToolMissing", "mcp.json:3")
    assert "has no tool ecko; it has: echo, complain" in str(error)
    assert str(error).endswith('did you mean "echo"?')

    lenient = strict._replace(allowed_tools_must_exist=False)
    async with toolbox(tmp_path, mcp_servers=[lenient]) as tools:
        assert names(tools) == ["echo"]


@pytest.mark.parametrize("selected", ["peer__ecko", "peer__x*", "*ecko", "peer__ech?"])
async def test_a_selected_tool_must_exist(tmp_path, http_server, selected):
    error = await refusal(
        tmp_path,
        mcp_servers=[server(http_server.transport())],
        tool_selection=(selected,),
        tool_selection_place=("instructions.md", 4),
    )
    assert verdict(error) == (78, "McpToolMissing", "instructions.md:4")


@pytest.mark.parametrize("rival", ["server", "subagent"])
async def test_two_tools_cannot_share_a_name(tmp_path, http_server, rival):
    bare = server(http_server.transport(), tool_prefix="", allowed_tools=("echo",))
    if rival == "server":
        error = await refusal(tmp_path, mcp_servers=[bare._replace(name="other", line=9), bare])
    else:
        error = await refusal(tmp_path, mcp_servers=[bare], subagents=[definition("echo")])
    assert verdict(error) == (78, "ToolNameClash", "mcp.json:3")


@pytest.mark.parametrize(
    ("transport", "granted", "value", "reason"),
    [
        (stdio(), [], "", "needs mcp.allowStdio (MCP_ALLOW_STDIO=true)"),
        (StdioTransport(VARIABLE), [Permission.MCP_STDIO], "", "empty command"),
        (HttpTransport(VARIABLE), [], "https://hidden.test/", "needs mcp.allowURLVars"),
        (HttpTransport(VARIABLE), URL_VARS, "http://hidden.test/", "needs mcp.allowInsecure"),
        (HttpTransport(VARIABLE), URL_VARS, "http://localhost.hidden.test", "mcp.allowInsecure"),
        (HttpTransport(VARIABLE), URL_VARS, "https://me:hidden@a.test/", "user name or password"),
        (HttpTransport(VARIABLE), URL_VARS, "ftp://hidden.test/", "not an http or https URL"),
        (HttpTransport(VARIABLE), URL_VARS, "https://a.test:hidden/", "not an http or https URL"),
        (HttpTransport(VARIABLE), URL_VARS, "https://a.test:99999/", "not an http or https URL"),
        (at("PORT", headers={"X-Key": VARIABLE}), [], "hidden\r\nHost: b", "control character"),
        (at("PORT", headers={"X Key": VARIABLE}), [], "hidden", "name HTTP does not allow"),
        (at("PORT", headers={"Accept": VARIABLE}), [], "hidden", "belongs to the protocol"),
    ],
)
async def test_policy_is_held_against_expanded_values(
    tmp_path, http_server, monkeypatch, transport, granted, value, reason
):
    if getattr(transport, "headers", None):
        transport = transport._replace(url=http_server.transport().url)
    with closed_port() as port:
        # Should a guard fail, the call goes no further than this machine.
        monkeypatch.setenv("all_proxy", f"http://127.0.0.1:{port}")
        error = await refusal(
            tmp_path,
            granted=granted,
            environment={"VALUE": value},
            mcp_servers=[server(transport, optional=True)],
        )
    assert verdict(error) == (78, "McpMisconfigured", "mcp.json:3")
    assert reason in str(error) and "hidden" not in str(error)


@pytest.mark.parametrize("legacy_sse", [False, True])
async def test_a_server_that_is_down_is_unavailable(tmp_path, legacy_sse):
    with closed_port() as port:
        error = await refusal(tmp_path, mcp_servers=[server(at(port, legacy_sse=legacy_sse))])
    assert verdict(error) == (69, "McpUnavailable", "mcp.json:3")
    assert "cannot be reached (Connection refused)" in str(error)


async def test_a_program_that_exits_unless_it_is_greeted_first_is_started_again(tmp_path):
    strict = scripted_program(tools=[tool("stock")], initialize_first=True, calls=1)
    async with toolbox(tmp_path, granted=STDIO, mcp_servers=[server(strict)]) as tools:
        assert await answer(tools, "peer__stock") == "stock {}"
        assert "its process ended" in await failure(tools, "peer__stock")
        assert await answer(tools, "peer__stock") == "stock {}"


async def test_a_silent_server_is_unavailable(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        servers = [server(at(silent.getsockname()[1]), connect_seconds=0.2)]
        error = await refusal(tmp_path, mcp_servers=servers)
    assert error.exit_code == 69 and "did not answer within 0.2 s" in str(error)


@pytest.mark.parametrize(
    ("command", "reason"),
    [("./absent", "cannot be started (No such file or directory)"), ("true", "process ended")],
)
async def test_a_command_that_fails_is_unavailable(tmp_path, command, reason):
    servers = [server(StdioTransport(template(command)))]
    error = await refusal(tmp_path, granted=[Permission.MCP_STDIO], mcp_servers=servers)
    assert error.exit_code == 69 and reason in str(error)


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (HTMLResponse("<h1>Hello</h1>"), "text/html"),
        (Response(status_code=503), "HTTP 503"),
        (RedirectResponse("/login", 302), "HTTP 302"),
        (Response(b"x", headers=COMPRESSED), "cannot be unpacked"),
        (Response(gzip.compress(b" " * 9_000_000), headers=COMPRESSED), "larger than 8 MiB"),
    ],
)
async def test_something_else_at_the_address_is_unavailable(tmp_path, response, reason):
    async with serving(response, lifespan="off") as port:
        error = await refusal(tmp_path, mcp_servers=[server(at(port))])
    assert error.exit_code == 69 and reason in str(error)


async def test_a_wrong_credential_is_named_as_the_cause(tmp_path):
    async with serving(demo_app("right")) as port:
        servers = [server(at(port, headers={"Authorization": VARIABLE}))]
        error = await refusal(tmp_path, environment={"VALUE": "Bearer wrong"}, mcp_servers=servers)
        assert error.exit_code == 69 and "HTTP 401; check the credential" in str(error)

        right = {"VALUE": "Bearer right"}
        async with toolbox(tmp_path, environment=right, mcp_servers=servers) as tools:
            assert await answer(tools, "peer__web_search", query="zebra") == "No results."


async def test_optional_servers_are_skipped_with_a_warning(tmp_path, http_server, caplog):
    with closed_port() as port:
        servers = [
            server(at(port), "down", optional=True),
            server(http_server.transport(headers={"X-Key": VARIABLE}), "keyless", optional=True),
            server(http_server.transport(), "lacking", optional=True, allowed_tools=("ecko",)),
            server(http_server.transport(), "fine", optional=True, allowed_tools=("echo",)),
        ]
        selection = ("down__search", "fine__*")
        async with toolbox(tmp_path, mcp_servers=servers, tool_selection=selection) as tools:
            assert names(tools) == ["fine__echo"]
    for warning in ('"down" is unavailable', '"keyless" needs a value for VALUE', '"lacking" has'):
        assert warning in caplog.text


def test_protocol_libraries_are_imported_only_when_used():
    program = (
        "import sys, agentfolder.server.tools;"
        "print({'mcp', 'a2a', 'quickjs', 'httpx2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
