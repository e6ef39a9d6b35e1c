"""Who the subject of an OpenID Connect issuer is as a caller."""

import hashlib
import subprocess
import sys

import pytest
from oidc_provider_mock import User, run_server_in_thread

from tests.support.server.agent_servers import AgentClient, answer_of, serve
from tests.support.server.callers_files import authenticator, http_status, mount_callers
from tests.support.server.issuers import SigningKey, fake_issuer, log_in


async def test_an_issuer_that_is_not_ours(environment):
    groups = {"alice": ["support"], "bob": ["support"], "carol": ["sales"]}
    users = [User(sub=name, claims={"groups": each}) for name, each in groups.items()]
    with run_server_in_thread(user_claims=users) as provider:
        url = f"http://localhost:{provider.server_port}"
        oidc = {"issuer": url, "audience": "agents", "groups": ["support"]}
        values = {"a2a": {"callers": [{"name": "staff", "oidc": oidc}]}}
        async with serve(environment(), values=values) as agent:
            task = await AgentClient(agent.url, log_in(url, "alice")).send("Hello")
            assert answer_of(task)
            [mine] = await AgentClient(agent.url, log_in(url, "alice")).tasks()
            assert mine["id"] == task["id"]
            assert await AgentClient(agent.url, log_in(url, "bob")).tasks() == []
            assert await http_status(agent, log_in(url, "carol")) == 401
            assert await http_status(agent, log_in(url, "alice", client="wiki")) == 401


async def test_several_entries_make_one_caller(tmp_path, issuer):
    entries = [
        issuer.entry("staff"),
        issuer.entry("leads", admin=True, groups=["leads", "owners"]),
        issuer.entry("wiki", admin=True, audience="wiki"),
    ]
    async with authenticator(mount_callers(tmp_path, *entries)) as known:
        plain = await known.caller(issuer.token(groups=["support"]))
        assert plain[1:] == ("staff:alice", {"staff"}, False)
        lead = await known.caller(issuer.token(groups=["owners"]))
        assert lead == (plain.id, "leads:alice", {"leads", "staff"}, True)
        mount_callers(tmp_path, *reversed(entries))
        assert await known.caller(issuer.token(groups=["owners"])) == lead
    assert issuer.fetches == 1


@pytest.mark.parametrize(
    ("groups", "is_let_in"),
    [
        (["sales", "support"], True),
        ("support", True),
        ([{}, 1, "support"], True),
        ("support-alumni", False),
        (["Support"], False),
        ({"support": False}, False),
        ([], False),
        (None, False),
    ],
)
async def test_a_group_must_match_whole(tmp_path, issuer, groups, is_let_in):
    async with authenticator(mount_callers(tmp_path, issuer.entry(groups=["support"]))) as known:
        assert bool(await known.caller(issuer.token(groups=groups))) == is_let_in


async def test_the_id_is_of_the_issuer_and_the_subject_alone(tmp_path, issuer):
    async with fake_issuer() as other:
        file = mount_callers(tmp_path, issuer.entry(), other.entry("partners"))
        async with authenticator(file) as known:
            alice = await known.caller(issuer.token())
            assert (await known.caller(other.token())).id != alice.id
            assert await known.caller(other.token(iss=issuer.url)) is None
    # Runs are stored under it, so a later release must make the same.
    pair = f'["{issuer.url}", "alice"]'
    assert alice.id == f"oidc:{hashlib.sha256(pair.encode()).hexdigest()}"


async def test_a_subject_may_hold_anything(tmp_path, issuer):
    subjects = ["é", "a\0", "a\\x00", "a\n\x1b[2J", "\ud800", "\u202e", "x" * 999, "x" * 1000]
    async with authenticator(mount_callers(tmp_path, issuer.entry())) as known:
        callers = [await known.caller(issuer.token(sub=subject)) for subject in subjects]
    assert len({caller.id for caller in callers}) == len(subjects)
    assert all(each.name.isprintable() and len(each.name) <= 261 for each in callers)
    assert callers[0].name == "staff:é"


@pytest.mark.parametrize("algorithm", ["RS256", "ES256", "ES384", "ES512"])
async def test_each_algorithm_with_and_without_a_key_id(tmp_path, issuer, algorithm):
    issuer.keys.append(key := SigningKey("second", algorithm))
    async with authenticator(mount_callers(tmp_path, issuer.entry())) as known:
        assert await known.caller(key.sign(issuer.claims(aud=["account", "agents"])))
        assert await known.caller(key.sign(issuer.claims(), kid=None))


def test_the_libraries_are_not_loaded_for_an_agent_without_jwt_callers_or_mcp():
    program = "import sys, agentfolder.server.boot.process; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"jwt", "cryptography", "mcp"}.isdisjoint(loaded)
