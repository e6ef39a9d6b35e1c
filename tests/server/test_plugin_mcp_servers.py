"""A plugin starts without the MCP servers that it cannot use, and `mcp.servers` supplies them."""

import json
import sys

import pytest

from agentfolder.server.codes import StartupError
from hack import demo_mcp_server
from tests.support.mcp.sdk_server import PROGRAM
from tests.support.server.agent_servers import answer_of, serve
from tests.support.server.loopback import serving

BEARER = {"Authorization": "Bearer ${DOCS}"}
SEARCH = '/call mcp__plugin_desk_my_docs__web_search {"query": "zebra"}'
PROCESS = "/call mcp__plugin_desk_my_docs__process {}"


@pytest.fixture
async def url():
    app = demo_mcp_server.guarded(demo_mcp_server.server.streamable_http_app(), "kiwi-4471")
    async with serving(app) as port:
        yield f"http://127.0.0.1:{port}/mcp"


def plugin(**server):
    servers = json.dumps({"my docs": server})
    return {".claude-plugin/plugin.json": '{"name": "desk"}', ".mcp.json": servers}


def changing(**fields):
    return {"mcp": {"servers": {"my docs": fields}}}


def logged(caplog):
    return repr([vars(record) for record in caplog.records])


@pytest.mark.parametrize("extra", [{}, {"oauth": {"clientId": "a"}}, {"headersHelper": "token"}])
async def test_a_sign_in_is_replaced_by_a_token(environment, model, caplog, url, extra):
    variables = environment(plugin(type="http", url=url, **extra), DOCS="kiwi-4471")
    async with serve(variables) as agent:
        assert answer_of(await agent.send("Hello"))
    assert not any(name.startswith("mcp__") for name in model.requests[0].tools)
    assert "spec.mcp.servers.my docs.headers" in logged(caplog)
    assert ("HTTP 401" in logged(caplog)) == (not extra)

    caplog.clear()
    async with serve(variables, values=changing(headers=BEARER)) as agent:
        assert "No results." in answer_of(await agent.send(SEARCH))
    assert "spec.mcp.servers" not in logged(caplog)


async def test_an_empty_address_is_filled_in_and_keeps_its_headers(environment, caplog, url):
    variables = environment(plugin(type="http", url="", headers=BEARER), DOCS="kiwi-4471")
    async with serve(variables, values=changing(url=url)) as agent:
        assert "No results." in answer_of(await agent.send(SEARCH))
    assert "spec.mcp.servers" not in logged(caplog)


async def test_a_required_server_must_have_an_address(environment):
    with pytest.raises(StartupError, match="is required, but cannot be used as it is; set its url"):
        async with serve(environment(plugin(type="http", url="")), values=changing(optional=False)):
            pass


async def test_a_process_starts_in_its_cwd_and_knows_its_plugin(environment, tmp_path):
    files = plugin(command=sys.executable, args=["-P", PROGRAM], cwd="${CLAUDE_PLUGIN_ROOT}/lib")
    async with serve(environment(files | {"lib/a.py": ""}, MCP_ALLOW_STDIO="true")) as agent:
        answer = answer_of(await agent.send(PROCESS))
    assert f'"cwd": "{tmp_path}/agent/lib"' in answer
    assert f'"CLAUDE_PLUGIN_ROOT": "{tmp_path}/agent"' in answer
