"""How an issuer's keys are fetched, and how long they are kept."""

import asyncio
import subprocess
from types import SimpleNamespace

import pytest
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from agentfolder.server.authentication import discovery, issuer_keys
from agentfolder.server.authentication.issuer_urls import url_problem
from agentfolder.server.boot.command_line import ServeArguments
from agentfolder.server.boot.startup import prepare
from agentfolder.server.codes import StartupError
from tests.support.server.agent_servers import TOKEN, serve, until
from tests.support.server.callers_files import authenticator, http_status, logged, mount_callers
from tests.support.server.issuers import DISCOVERY, FakeIssuer, SigningKey, fake_issuer
from tests.support.server.loopback import closed_port, proxy_to


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(seconds=0)
    monkeypatch.setattr(issuer_keys, "monotonic", lambda: clock.seconds)
    return clock


@pytest.fixture
async def known(tmp_path, issuer):
    async with authenticator(mount_callers(tmp_path, issuer.entry())) as opened:
        yield opened


@pytest.fixture
async def tls_issuer(tmp_path):
    """An https issuer, whose authority is its `certificate`."""
    command = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=issuer -keyout key.pem -out ca.pem "
        "-addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    certificate = tmp_path / "ca.pem"
    async with fake_issuer(ssl_keyfile=tmp_path / "key.pem", ssl_certfile=certificate) as started:
        started.certificate = certificate
        yield started


def last_failure(caplog):
    return logged(caplog, "issuer unavailable")[-1].error


async def test_a_new_key_is_fetched_at_most_every_30_seconds(issuer, known, clock):
    assert await known.caller(issuer.token())
    issuer.keys.insert(0, SigningKey("second"))
    clock.seconds = 29
    assert await known.caller(issuer.token()) is None
    clock.seconds = 30
    assert all(await asyncio.gather(*(known.caller(issuer.token()) for _ in range(20))))
    assert issuer.fetches == 2


async def test_a_withdrawn_key_stops_working_within_five_minutes(issuer, known, clock):
    assert await known.caller(token := issuer.token())
    issuer.keys = []
    clock.seconds = 299
    assert await known.caller(token)
    assert issuer.fetches == 1
    clock.seconds = 300
    assert await known.caller(token) is None


async def test_keys_last_through_a_day_of_outage(issuer, known, clock):
    assert await known.caller(token := issuer.token())
    issuer.responses[DISCOVERY] = Response(status_code=503)
    clock.seconds = 300
    assert await known.caller(token)

    issuer.awake.clear()
    clock.seconds = 24 * 3600 - 1
    assert await known.caller(token)
    assert issuer.fetches == 2  # It did not wait for the third.
    issuer.awake.set()
    clock.seconds += 1
    assert await known.caller(token) is None

    issuer.responses.clear()
    clock.seconds += 30
    assert await known.caller(token)


async def test_a_silent_issuer_delays_nobody_else(environment, tmp_path, issuer, monkeypatch):
    monkeypatch.setattr(discovery, "FETCH_SECONDS", 600)
    async with fake_issuer() as silent:
        silent.awake.clear()
        file = mount_callers(tmp_path, silent.entry("partners"), issuer.entry())
        async with serve(environment(), callers_file=file) as agent:
            waiting = asyncio.create_task(http_status(agent, silent.token()))
            await until(lambda: silent.fetches)
            assert await http_status(agent, issuer.token()) == 200
            assert await http_status(agent, TOKEN) == 200
            assert not waiting.done()
            silent.awake.set()
            assert await waiting == 200


async def test_a_request_that_gives_up_leaves_the_fetch_to_the_others(issuer, known):
    issuer.awake.clear()
    first, second = (asyncio.create_task(known.caller(issuer.token())) for _ in range(2))
    await until(lambda: issuer.fetches)
    first.cancel()
    issuer.awake.set()
    assert await second


async def test_a_fetch_has_a_deadline(issuer, known, caplog, monkeypatch):
    monkeypatch.setattr(discovery, "FETCH_SECONDS", 0.05)
    issuer.awake.clear()
    assert await known.caller(issuer.token()) is None
    assert "did not answer within" in last_failure(caplog)


async def test_an_unreachable_issuer_is_named(tmp_path, caplog):
    with closed_port() as port:
        gone = FakeIssuer()
        gone.url = f"http://127.0.0.1:{port}"
        async with authenticator(mount_callers(tmp_path, gone.entry())) as known:
            assert [await known.caller(gone.token()) for _ in range(3)] == [None] * 3
    [failure], [refusal] = logged(caplog, "issuer unavailable"), logged(caplog, "JWT refused")
    assert failure.issuer == gone.url
    assert "it cannot be reached" in failure.error
    assert failure.error in refusal.reason


@pytest.mark.parametrize(
    ("path", "response", "words"),
    [
        (DISCOVERY, Response(status_code=404), "its discovery document answered HTTP 404"),
        (DISCOVERY, HTMLResponse("<h1>Log in</h1>"), "its discovery document is not a JSON object"),
        (DISCOVERY, JSONResponse({"issuer": "other"}), 'names the issuer "other"'),
        (DISCOVERY, RedirectResponse("/moved"), "redirects to an address that is not https"),
        ("/keys", JSONResponse({"keys": {}}), "holds no list of keys"),
        ("/keys", Response("[" * 5000), "its jwks_uri is not a JSON object"),
        ("/keys", Response(" " * 300_000), "more than 256 KiB"),
    ],
)
async def test_a_wrong_answer_is_named(issuer, known, caplog, path, response, words):
    issuer.responses[path] = response
    assert await known.caller(issuer.token()) is None
    assert words in last_failure(caplog)


async def test_an_issuer_may_end_in_a_slash(tmp_path, issuer):
    issuer.url += "/"
    async with authenticator(mount_callers(tmp_path, issuer.entry())) as known:
        assert await known.caller(issuer.token())


async def test_the_control_plane_trusts_the_ca_bundle(
    environment, tmp_path, tls_issuer, postgresql, caplog
):
    file = mount_callers(tmp_path, tls_issuer.entry())
    role = {"ROLE": "control-plane", "DATABASE_URL": postgresql.new_database()}
    for bundle, status in [(None, 401), (tls_issuer.certificate, 200)]:
        async with serve(environment(**role, AGENT_CA_BUNDLE=bundle), callers_file=file) as agent:
            assert await http_status(agent, tls_issuer.token()) == status
    assert "certificate is not trusted" in last_failure(caplog)


async def test_an_https_issuer_never_leads_to_plain_http(
    environment, tmp_path, tls_issuer, issuer, clock, caplog
):
    plain = f"{issuer.url}/keys"
    configuration = JSONResponse({"issuer": tls_issuer.url, "jwks_uri": plain})
    file = mount_callers(tmp_path, tls_issuer.entry())
    variables = environment(AGENT_CA_BUNDLE=tls_issuer.certificate)
    async with serve(variables, callers_file=file) as agent:
        for tls_issuer.responses, words in [
            ({DISCOVERY: configuration}, "its jwks_uri is plain http"),
            ({"/keys": RedirectResponse(plain)}, "not https"),
            ({"/keys": RedirectResponse("/keys")}, "redirects more than 3 times"),
        ]:
            assert await http_status(agent, tls_issuer.token()) == 401
            assert words in last_failure(caplog)
            clock.seconds += 30
        tls_issuer.responses = {"/keys": RedirectResponse("/moved")}
        assert await http_status(agent, tls_issuer.token()) == 200
    assert issuer.requests == []


async def test_a_proxy_is_used(tmp_path, issuer, monkeypatch):
    issuer.url = "http://dex.login.svc"
    async with (
        proxy_to(issuer.port, monkeypatch) as seen,
        authenticator(mount_callers(tmp_path, issuer.entry())) as known,
    ):
        assert await known.caller(issuer.token())
    assert seen == [f"GET {issuer.url}{path} HTTP/1.1" for path in (DISCOVERY, "/keys")]


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [
        ("https://id.test/realms/staff", True),
        ("http://localhost:5556", True),
        ("http://[::1]:5556", True),
        ("http://dex.login.svc:5556/dex", True),
        ("http://dex.login.svc.cluster.local.", True),
        ("http://dex.svc.id.test", False),
        ("http://id.test/.svc", False),
        ("http://dex", False),
        ("https://user:password@id.test", False),
        ("file:///keys", False),
    ],
)
def test_plain_http_is_only_for_loopback_and_services(url, is_allowed):
    assert (url_problem(url) is None) == is_allowed


def test_a_plain_http_issuer_in_values_stops_the_start(environment):
    caller = {"name": "staff", "oidc": {"issuer": "http://id.test", "audience": "agents"}}
    with pytest.raises(StartupError, match=r"a2a.callers\[0\].oidc.issuer is plain http"):
        prepare(environment(), ServeArguments().with_values({"a2a": {"callers": [caller]}}))
