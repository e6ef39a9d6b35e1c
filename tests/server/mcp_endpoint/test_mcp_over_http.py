"""The HTTP around /mcp: paths, methods, origins, sign-in and traces."""

from tests.support.mcp.endpoint_clients import MCP, ask, mcp_client
from tests.support.server.agent_servers import AgentClient, serve
from tests.support.server.callers_files import mount_callers
from tests.support.server.issuers import fake_issuer
from tests.support.server.stored_runs import sql

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
METADATA = ".well-known/oauth-protected-resource/mcp"


async def post(agent, path="mcp", body=LIST, **headers):
    return await agent.http.post(path, json=body, headers=headers)


async def test_paths_methods_hosts_and_origins(environment):
    async with serve(environment(A2A_MAX_REQUEST_BYTES=2000), values=MCP) as agent:
        for path in ("mcp", "mcp/"):
            response = await post(agent, path, Host="desk.team.svc")
            assert '"name":"ask"' in response.text
            assert "mcp-session-id" not in response.headers
            assert (await post(agent, path, Origin="https://other.test")).status_code == 403
        assert (await post(agent, Host="desk.test", Origin="https://desk.test")).status_code == 200
        for method in ("GET", "DELETE"):
            response = await agent.http.request(method, "mcp")
            assert (response.status_code, response.headers["Allow"]) == (405, "POST")
        assert (await post(agent, body=LIST | {"id": "x" * 2000})).status_code == 413


async def test_a_401_names_metadata_only_while_there_is_an_issuer(environment, tmp_path):
    settings = environment(PUBLIC_URL="https://agents.test/desk/")
    async with (
        fake_issuer() as issuer,
        serve(settings, values=MCP, callers_file=mount_callers(tmp_path)) as agent,
    ):
        stranger = AgentClient(agent.url, "wrong")
        refusal = await post(stranger)
        assert refusal.status_code == 401
        assert refusal.headers["WWW-Authenticate"] == 'Bearer error="invalid_token"'
        del stranger.http.headers["Authorization"]
        assert (await post(stranger)).headers["WWW-Authenticate"] == "Bearer"
        assert (await stranger.http.get(METADATA)).status_code == 404

        mount_callers(tmp_path, issuer.entry())
        challenge = (await post(stranger, "mcp/")).headers["WWW-Authenticate"]
        assert challenge == f'Bearer resource_metadata="https://agents.test/desk/{METADATA}"'
        metadata = (await stranger.http.get(METADATA)).json()
        assert metadata["resource"] == "https://agents.test/desk/mcp"
        assert metadata["authorization_servers"] == [issuer.url]
        async with mcp_client(AgentClient(agent.url, issuer.token())) as client:
            assert (await ask(client, "Hello"))["status"] == "completed"


async def test_a_run_joins_the_trace_of_the_call_or_else_of_the_request(environment):
    of_request, of_call = (f"00-{digit * 32}-{digit * 16}-01" for digit in "12")
    settings = environment()
    async with (
        serve(settings, values=MCP) as agent,
        mcp_client(agent, headers={"traceparent": of_request}) as client,
    ):
        first = await ask(client, "Hello")
        second = await ask(client, "Hello", meta={"traceparent": of_call})
    stored = await sql(settings["DATABASE_URL"], "SELECT id, traceparent FROM agentfolder_runs")
    assert dict(stored) == {first["run"]: of_request, second["run"]: of_call}


async def test_an_endpoint_that_is_off_says_how_to_turn_it_on(environment):
    async with serve(environment()) as agent:
        for path, name in (("mcp", "mcp"), ("v1/chat/completions", "openai")):
            response = await post(agent, path)
            assert (response.status_code, f"endpoints.{name}" in response.text) == (404, True)
