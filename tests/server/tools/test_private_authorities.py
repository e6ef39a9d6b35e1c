import ssl
import subprocess

import pytest

from agentfolder.folder.definition import HttpTransport, RemoteAgent
from hack import demo_mcp_server
from tests.support.mcp.sdk_server import server
from tests.support.server.loopback import serving
from tests.support.server.remote_agent import fake_remote_agent
from tests.support.server.toolboxes import answer, failure, refusal, template, toolbox


@pytest.fixture
def identity(tmp_path):
    files = {"ssl_keyfile": tmp_path / "key.pem", "ssl_certfile": tmp_path / "peer.pem"}
    command = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=peer -keyout key.pem -out peer.pem "
        "-addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    return files


@pytest.fixture
def trust(identity):
    return ssl.create_default_context(cafile=identity["ssl_certfile"])


async def test_an_mcp_server_is_trusted_only_with_its_authority(tmp_path, identity, trust):
    async with serving(demo_mcp_server.server.streamable_http_app(), **identity) as port:
        servers = [server(HttpTransport(template(f"https://127.0.0.1:{port}/mcp")))]
        assert "certificate is not trusted" in str(await refusal(tmp_path, mcp_servers=servers))
        async with toolbox(tmp_path, tls=trust, mcp_servers=servers) as tools:
            assert "Steep" in await answer(tools, "peer__web_search", query="tea")


async def test_a_remote_agent_is_trusted_only_with_its_authority(tmp_path, identity, trust):
    async with fake_remote_agent(**identity) as remote:
        agents = [RemoteAgent("expert", "", "expert.md", 1, remote.url)]
        async with toolbox(tmp_path, remote_agents=agents) as tools:
            assert "certificate is not trusted" in await failure(tools, "expert", message="hi")
        async with toolbox(tmp_path, tls=trust, remote_agents=agents) as tools:
            assert await answer(tools, "expert", message="hi") == "Done: hi"
