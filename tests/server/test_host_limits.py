"""A running server sends nothing to a host outside `limits.hosts`, whoever points it there.

`localhost` is listed, and stands for the same machine as 127.0.0.1, which is not.
"""

import re
from contextlib import asynccontextmanager

import pytest
import yaml
from starlette.responses import JSONResponse, RedirectResponse, Response

from agentfolder.server.authentication.discovery import DiscoveryError, fetch_keys
from agentfolder.server.boot.command_line import ServeArguments
from agentfolder.server.boot.startup import prepare
from agentfolder.server.codes import StartupError
from agentfolder.server.models import ModelEndpoint, ModelError, open_model
from tests.support.cli.command_line import run
from tests.support.mcp.recording_server import note, recording_server
from tests.support.server.agent_servers import answer_of, instructions, serve, state_of, until
from tests.support.server.issuers import DISCOVERY, fake_issuer
from tests.support.server.loopback import serving
from tests.support.server.model_calls import HELLO
from tests.support.server.remote_agent import fake_remote_agent

VALUES = {"limits": {"hosts": ["localhost"]}}
REFUSAL = "a host that limits.hosts does not allow (it allows: localhost)"


def listed(url):
    return url.replace("127.0.0.1", "localhost")


@pytest.fixture
def limited(environment, model):
    def make(files=None, **changes):
        variables = {"MODEL_BASE_URL": listed(model.url), "MCP_ALLOW_URL_VARS": "true"} | changes
        return environment({"instructions.md": instructions(), **(files or {})}, **variables)

    return make


@asynccontextmanager
async def answering(response):
    """A server that gives one answer. Yields its URL and the paths that it was asked for."""
    asked = []

    async def app(scope, receive, send):
        asked.append(scope["path"])
        await response(scope, receive, send)

    async with serving(app, lifespan="off", interface="asgi3") as port:
        yield f"http://127.0.0.1:{port}/", asked


def mcp(url, kind="http", **fields):
    return {"mcp.json": {"mcpServers": {"ledger": {"type": kind, "url": url, **fields}}}}


def remote(url):
    return {"subagents/expert.md": f"---\ndescription: Knows.\na2a: {url}\n---\n"}


async def refusal_of(variables):
    with pytest.raises(StartupError) as caught:
        async with serve(variables, values=VALUES):
            pass
    return "\n".join(map(str, caught.value.findings))


async def test_listed_hosts_are_called(limited):
    async with recording_server() as ledger:
        url = listed(ledger.mcp_json["mcpServers"]["ledger"]["url"])
        async with serve(limited(mcp(url)), values=VALUES) as agent:
            answer_of(await agent.send(note("one")))
    assert ledger.notes == ["one"]


@pytest.mark.parametrize("name", ["MODEL_BASE_URL", "https_proxy", "OTEL_EXPORTER_OTLP_ENDPOINT"])
async def test_a_variable_that_has_changed_stops_the_start(limited, name):
    async with answering(Response()) as (other, asked):
        refusal = await refusal_of(limited(**{name: other}))
    assert refusal.endswith(f"{name} names {REFUSAL}")
    assert asked == []


async def test_so_does_one_in_a_servers_url(limited):
    async with answering(Response()) as (other, asked):
        assert REFUSAL in await refusal_of(limited(mcp("${URL}"), URL=other))
    assert asked == []


async def test_a_folders_own_model_is_checked(environment):
    provider = 'providers "p" {\napi_key = "k"\nbase_url = env("URL")\nmodels "m" {}\n}'
    files = {"agent.acl": f'default_model = "p/m"\n{provider}', "instructions.md": "Answer."}
    assert REFUSAL in await refusal_of(environment(files, MODEL=None, URL="http://127.0.0.1:9"))


async def test_each_call_to_the_model_is_checked_too(limited, model):
    execution = prepare(limited(), ServeArguments().with_values(VALUES)).execution
    client = open_model(ModelEndpoint("openai", model.url, ""), execution)
    with pytest.raises(ModelError, match=re.escape(REFUSAL)):
        await client.complete(HELLO)
    await client.aclose()
    assert model.requests == []


async def test_a_host_header_is_a_host(limited):
    async with answering(Response()) as (url, asked):
        assert REFUSAL in await refusal_of(limited(mcp(listed(url), headers={"Host": "other"})))
    assert asked == []


@pytest.mark.parametrize("status", [302, 307])
async def test_no_redirect_leaves_the_list(limited, status):
    async with (
        answering(Response()) as (other, asked),
        answering(RedirectResponse(other, status)) as (url, redirected),
    ):
        url = listed(url)
        assert "ledger" in await refusal_of(limited(mcp(url)))
        variables = limited({"mcp.json": {"mcpServers": {}}} | remote(url))
        async with serve(variables, values=VALUES) as agent:
            assert "failed" in answer_of(await agent.send('/call expert {"message": "Hi"}'))
        variables = limited(MODEL_BASE_URL=f"{url}v1", OTEL_EXPORTER_OTLP_ENDPOINT=url)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
            patch.setenv("OTEL_BSP_SCHEDULE_DELAY", "10")
            async with serve(variables, values=VALUES) as agent:
                assert state_of(await agent.send("Hello")) == "FAILED"
                await until(lambda: "/v1/traces" in redirected)
    assert set(redirected) == {
        "/",
        "/.well-known/agent-card.json",
        "/v1/chat/completions",
        "/v1/traces",
    }
    assert asked == []


@pytest.mark.parametrize(("values", "leaves"), [({}, True), (VALUES, False)])
async def test_a_card_does_not_lead_elsewhere(limited, values, leaves):
    async with fake_remote_agent() as expert, fake_remote_agent() as other:
        expert.advertise(other.url)
        async with serve(limited(remote(listed(expert.url))), values=values) as agent:
            assert "Done: Hi" in answer_of(await agent.send('/call expert {"message": "Hi"}'))
    assert bool(other.authorizations) == leaves


async def test_an_issuer_does_not_lead_elsewhere(limited):
    outbound = prepare(limited(), ServeArguments().with_values(VALUES)).settings.outbound
    async with fake_issuer() as issuer:
        elsewhere, issuer.url = issuer.url, listed(issuer.url)
        await fetch_keys(issuer.url, outbound)
        for answer in (
            JSONResponse({"issuer": issuer.url, "jwks_uri": f"{elsewhere}/keys"}),
            RedirectResponse(elsewhere.replace("http:", "https:")),
        ):
            issuer.responses, issuer.requests = {DISCOVERY: answer}, []
            with pytest.raises(DiscoveryError, match=r"limits\.hosts does not allow"):
                await fetch_keys(issuer.url, outbound)
            assert issuer.requests == [DISCOVERY]


@pytest.mark.parametrize("command", ["serve", "test"])
@pytest.mark.parametrize(
    ("limits", "words"),
    [({"hosts": ["a:1"]}, "limits.hosts[0]: must be a host"), ({"images": []}, "nothing else")],
)
def test_a_wrong_list_is_a_usage_error(tmp_path, command, limits, words):
    (values := tmp_path / "values.yaml").write_text(yaml.safe_dump({"limits": limits}))
    assert words in run(command, tmp_path, "--values", values, status=2).stderr
