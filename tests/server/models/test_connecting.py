import gzip
import os
import socket
import ssl
import subprocess
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from agentfolder.server.models import ModelError
from hack.scripted_model import ScriptedModel, Status
from tests.support.server.model_calls import HELLO

AMBIENT = [
    *(f"OPENAI_{name}" for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID")),
    *(f"ANTHROPIC_{name}" for name in ("API_KEY", "AUTH_TOKEN", "PROFILE")),
]


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize("suffix", ["", "/", "/v1", "/v1/"])
async def test_v1_is_optional(server, connect, suffix):
    reply = await connect(f"http://127.0.0.1:{server.port}{suffix}").complete(HELLO)
    assert "scripted model" in reply.message.text


@pytest.mark.parametrize(("key", "authorization"), [("mine\n", "Bearer mine"), ("", None)])
async def test_only_the_given_key_is_sent(api, server, connect, monkeypatch, key, authorization):
    for name in AMBIENT:
        monkeypatch.setenv(name, "ambient")
    monkeypatch.setenv(
        f"{api.partition('-')[0].upper()}_CUSTOM_HEADERS", "Authorization: ambient\nX-Key: ambient"
    )
    await connect(key=key).complete(HELLO)
    headers = server.requests[0].headers
    assert headers.get("authorization") == authorization
    assert headers.get("x-api-key") == ("mine" if key and api == "anthropic" else None)
    assert "ambient" not in str(headers)


@pytest.mark.parametrize("api", ["anthropic"])
@pytest.mark.parametrize("header", ["authorization", "x-api-key"])
async def test_a_server_that_takes_the_key_in_one_header_alone(server, connect, header):
    def one_header(request):
        given = request.headers.keys() & {"authorization", "x-api-key"}
        return "Fine." if given == {header} else Status(401)

    server.script = one_header
    model = connect()
    await model.complete(HELLO)
    server.requests.clear()
    await model.complete(HELLO)
    assert len(server.requests) == 1


@pytest.mark.parametrize("api", ["openai"])
async def test_azure_gets_its_query_and_its_header(server, connect):
    url = f"http://127.0.0.1:{server.port}/openai/deployments/desk?api-version=2024-10-21"
    await connect(url, key="mine").complete(HELLO)
    [sent] = server.requests
    assert sent.path == "/openai/deployments/desk/chat/completions?api-version=2024-10-21"
    assert sent.headers["api-key"] == "mine"


@pytest.mark.parametrize("query", ["", "?team=a%20b"])
async def test_the_only_query_is_that_of_the_address(server, connect, query):
    await connect(server.url + query).complete(HELLO)
    assert "".join(server.requests[0].path.partition("?")[1:]) == query


async def test_the_given_headers_are_sent(server, connect):
    await connect(headers={"X-Team": "shop/desk", "User-Agent": "desk"}).complete(HELLO)
    headers = server.requests[0].headers
    assert (headers["x-team"], headers["user-agent"]) == ("shop/desk", "desk")


async def test_a_password_in_the_url_is_sent(server, connect):
    await connect(server.url.replace("//", "//a:b@"), key="").complete(HELLO)
    assert server.requests[0].headers["authorization"] == "Basic YTpi"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"url": "llm:8000"}, "base URL"),
        ({"url": "http://127.0.0.1:port"}, "base URL"),
        ({"url": "http://127.0.0.1:99999"}, "base URL"),
        ({"key": "two\nlines"}, "API key"),
    ],
)
async def test_unusable_settings_fail_at_once(connect, options, words):
    with pytest.raises(ModelError, match=words):
        connect(**options)


async def test_only_the_given_authorities_are_trusted(connect, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=model"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(certificate, key)
    with ScriptedModel(tls=serving) as secure:
        with pytest.raises(ModelError, match="certificate is not trusted"):
            await connect(secure.url).complete(HELLO)
        await connect(secure.url, tls=ssl.create_default_context(cafile=certificate)).complete(
            HELLO
        )
    assert len(secure.requests) == 1


async def test_proxy_variables_are_honoured_except_for_a_sidecar(server, connect, monkeypatch):
    with ScriptedModel() as proxy, socket.socket() as closed:
        closed.bind(("127.0.0.2", 0))
        elsewhere = f"http://127.0.0.2:{closed.getsockname()[1]}"
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.port}")
        await connect(elsewhere).complete(HELLO)
        await connect().complete(HELLO)
        assert (len(proxy.requests), len(server.requests)) == (1, 1)

        monkeypatch.setenv("NO_PROXY", "127.0.0.2,.svc,10.0.0.0/8,fd00::/8")
        with pytest.raises(ModelError, match="connection to the model failed"):
            await connect(elsewhere).complete(HELLO)
        assert len(proxy.requests) == 1


async def test_an_unusable_proxy_is_named(connect, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "gopher://127.0.0.1")
    with pytest.raises(ModelError, match="HTTPS_PROXY"):
        connect()


async def test_the_size_cap_counts_decompressed_bytes(connect):
    async def compressed(_request):
        return web.Response(body=gzip.compress(b" " * 50_000), headers={"Content-Encoding": "gzip"})

    async with RawTestServer(compressed) as peer:
        with pytest.raises(ModelError, match="cut off"):
            await connect(str(peer.make_url("/")), max_response_bytes=10_000).complete(HELLO)


def test_no_sdk_is_imported_before_it_is_used():
    check = "import sys, agentfolder.server.models; print({'openai', 'anthropic'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "set()\n"
