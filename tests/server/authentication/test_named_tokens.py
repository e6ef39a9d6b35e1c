"""Named tokens, which the server knows by their digests."""

import pytest

from agentfolder.server.caller import Caller
from tests.support.server.agent_servers import TOKEN, AgentClient, RpcError, ServerProcess, serve
from tests.support.server.callers_files import (
    LISTED,
    authenticator,
    digest,
    http_status,
    logged,
    mount_callers,
    token_entry,
)


async def test_each_token_is_its_caller(tmp_path):
    entries = token_entry("alice"), token_entry("admin"), token_entry("lead", admin=True)
    file = mount_callers(tmp_path, *entries, adminTokenDigest=digest("operators"))
    async with authenticator(file) as known:
        assert await known.caller("alice-token") == Caller("name:alice", "alice", {"alice"})
        assert await known.caller("admin-token") == Caller("name:admin", "admin", {"admin"})
        assert await known.caller("lead-token") == Caller("name:lead", "lead", {"lead"}, True)
        assert await known.caller("operators") == Caller("admin", "adminToken", admin=True)
        assert await known.caller(TOKEN) == LISTED
        for wrong in ("alice", "alice-token2", digest("alice-token")):
            assert await known.caller(wrong) is None


async def test_an_empty_token_is_nobody(tmp_path):
    async with authenticator(mount_callers(tmp_path, token_entry("alice", "\n"))) as known:
        assert await known.caller("") is None


@pytest.mark.parametrize("admin", [False, True])
async def test_a_listed_token_takes_a_name_but_is_never_an_admin(tmp_path, admin):
    file = mount_callers(tmp_path, token_entry("lead", TOKEN, admin=admin))
    async with authenticator(file) as known:
        assert await known.caller(TOKEN) == Caller("name:lead", "lead", {"lead"}, admin=False)
        mount_callers(tmp_path, adminTokenDigest=digest(TOKEN))
        assert await known.caller(TOKEN) == LISTED


async def test_callers_that_share_a_token_are_both_locked_out(tmp_path, caplog):
    entries = token_entry("alice", "same"), token_entry("bob", "same"), token_entry("carol")
    async with authenticator(mount_callers(tmp_path, *entries)) as known:
        assert await known.caller("same") is None
        assert (await known.caller("carol-token")).name == "carol"
    assert [each.caller for each in logged(caplog, "caller is locked out")] == ["alice, bob"]


async def test_runs_stay_with_the_name_through_rotation_and_revocation(environment, tmp_path):
    file = mount_callers(tmp_path, token_entry("alice"), token_entry("bob"))
    async with serve(environment(), callers_file=file) as agent:
        task = await AgentClient(agent.url, "alice-token").send("Hello")

        mount_callers(tmp_path, token_entry("bob"))
        assert await http_status(agent, "alice-token") == 401
        for other in (agent, AgentClient(agent.url, "bob-token")):
            with pytest.raises(RpcError) as refusal:
                await other.get(task)
            assert refusal.value.code == -32001

        mount_callers(tmp_path, token_entry("bob"), token_entry("alice", "thé"))
        rotated = AgentClient(agent.url)
        rotated.http.headers.encoding = "utf-8"
        rotated.http.headers["Authorization"] = "Bearer thé"
        assert (await rotated.get(task))["id"] == task["id"]


async def test_no_token_reaches_the_log_or_the_database(environment, tmp_path, issuer):
    file = mount_callers(tmp_path, token_entry("alice"), issuer.entry())
    accepted = ["alice-token", issuer.token()]
    refused = ["mistyped-token", "dotted.secret.token", issuer.token(aud="other")]
    with ServerProcess(environment(RUST_LOG="trace"), tmp_path, "--callers", file) as server:
        agent = await server.ready()
        for token in accepted:
            caller = AgentClient(agent.url, token)
            await caller.send("Hello")
            await caller.http.post("", json={"jsonrpc": "2.0", "id": 1, "method": "message/send"})
            await caller.http.post("api/agents", content="{")
        assert [await http_status(agent, token) for token in refused] == [401] * 3
        assert len(server.logged("JWT refused")) == 2

    stored = b"".join(path.read_bytes() for path in tmp_path.glob("runs.db*"))
    written = server.stdout + server.stderr + stored.decode("latin-1")
    assert "Hello" in written
    for token in accepted + refused:
        assert token[-20:] not in written
