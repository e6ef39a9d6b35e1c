"""The server's view of `mcp.servers`, against MCP servers on loopback."""

import json

import pytest
import yaml

from agentfolder.server.codes import StartupError
from hack import demo_mcp_server
from tests.support.mcp.sdk_server import HttpSdkServer
from tests.support.server.agent_servers import ServerProcess, answer_of, instructions, serve
from tests.support.server.loopback import closed_port, serving

SEARCH = '/call docs__web_search {"query": "zebra"}'


@pytest.fixture(scope="module")
def sdk_server():
    with HttpSdkServer() as server:
        yield server


def folder(frontmatter="", **docs):
    mcp_file = json.dumps({"mcpServers": {"docs": docs}})
    return {"instructions.md": instructions(frontmatter), "mcp.json": mcp_file}


def changing(**docs):
    return {"mcp": {"servers": {"docs": docs}}}


def url_at(port, path="mcp"):
    return f"http://127.0.0.1:{port}/{path}"


def demanding(token):
    return serving(demo_mcp_server.guarded(demo_mcp_server.server.streamable_http_app(), token))


async def header_sent(agent, name):
    return answer_of(await agent.send(f'/call docs__header {{"name": "{name}"}}'))


async def test_a_refusal_says_how_to_give_a_token_and_that_works(environment, tmp_path):
    async with demanding("kiwi-4471") as port:
        variables = environment(folder(type="http", url=url_at(port)), DOCS="kiwi-4471")
        with ServerProcess(variables, tmp_path) as server:
            assert await server.exit_code() == 69
        assert "spec.mcp.servers.docs.headers" in server.stdout

        spec = tmp_path / "spec.yaml"
        spec.write_text(yaml.dump(changing(headers={"Authorization": "Bearer ${DOCS}"})))
        with ServerProcess(variables, tmp_path, "--values", spec) as server:
            assert "No results." in answer_of(await (await server.ready()).send(SEARCH))
        assert "needs a cluster" not in server.stdout


async def test_optional_decides_whether_a_server_that_is_down_stops_the_agent(environment):
    with closed_port() as port:
        required = environment(folder(type="http", url=url_at(port)))
        async with serve(required, values=changing(optional=True)) as agent:
            assert answer_of(await agent.send("Hello"))
        optional = environment(folder(type="http", url=url_at(port), optional=True))
        with pytest.raises(StartupError, match="is unavailable"):
            async with serve(optional, values=changing(optional=False)):
                pass


async def test_a_disabled_server_is_not_started_even_if_tools_selects_from_it(environment, model):
    files = folder("tools: [ask_user, docs__search, '*_lookup']", command="${ABSENT}")
    async with serve(environment(files), values=changing(disabled=True)) as agent:
        await agent.send("Hello")
    assert list(model.requests[0].tools) == ["ask_user"]


async def test_a_subagents_process_moves_to_an_address(environment, model, sdk_server):
    files = {"instructions.md": instructions()}
    subagent = folder("tools: [docs__echo]", command="absent")
    files |= {f"subagents/helper/{path}": text for path, text in subagent.items()}
    values = changing(url=url_at(sdk_server.port, "stateless/mcp"))
    async with serve(environment(files), values=values) as agent:
        await agent.send('/call helper {"message": "Hello"}')
    assert "docs__echo" in model.requests[1].tools


@pytest.mark.parametrize("is_same_host", [True, False])
async def test_the_folders_headers_stay_with_its_host(environment, sdk_server, is_same_host):
    origin = url_at(sdk_server.port, "old") if is_same_host else url_at(1)
    files = folder(type="http", url=origin, headers={"X-Team": "ants", "X-Site": "north"})
    values = changing(url=url_at(sdk_server.port, "stateless/mcp"), headers={"x-site": "south"})
    async with serve(environment(files), values=values) as agent:
        assert ("ants" in await header_sent(agent, "x-team")) == is_same_host
        site = await header_sent(agent, "x-site")
    assert "south" in site and "north" not in site


@pytest.mark.parametrize("value", ["Bearer ${DOCS}", "Bearer plum-9921"])
async def test_a_token_of_the_spec_is_redacted(environment, sdk_server, caplog, value):
    files = folder(type="http", url=url_at(sdk_server.port, "stateless/mcp"))
    values = changing(headers={"Authorization": value})
    async with serve(environment(files, DOCS="kiwi-4471"), values=values) as agent:
        assert "Bearer [redacted]" in await header_sent(agent, "authorization")
    logged = repr([vars(record) for record in caplog.records])
    assert "kiwi" not in logged and "plum" not in logged
