"""A stream ends once its token is revoked, but not when a JWT only expires."""

from agentfolder.server.caller import Caller
from agentfolder.server.web import auth
from hack.scripted_model import Blocked
from tests.support.server.agent_servers import AgentClient, message, serve, until
from tests.support.server.callers_files import authenticator, mount_callers, token_entry


async def test_a_revoked_caller_gets_no_further_event(environment, model, tmp_path, monkeypatch):
    monkeypatch.setattr(auth, "RECHECK_SECONDS", 0)
    held = Blocked("The secret")
    model.script = lambda _: held
    file = mount_callers(tmp_path, token_entry("alice"), token_entry("bob"))
    async with serve(environment(), callers_file=file) as agent:
        alice, bob = (
            AgentClient(agent.url, token).stream("SendStreamingMessage", message=message("Hi"))
            for token in ("alice-token", "bob-token")
        )
        await anext(alice), await anext(bob)
        await until(lambda: len(model.requests) == 2)
        mount_callers(tmp_path, token_entry("bob"))
        held.release()
        assert "secret" not in str([event async for event in alice])
        assert "secret" in str([event async for event in bob])


async def test_a_jwt_is_revoked_with_its_entry(tmp_path):
    staff = {"name": "staff", "oidc": {"issuer": "https://issuer.test", "audience": "agent"}}
    caller = Caller("oidc:carol", "carol", frozenset({"staff"}))
    async with authenticator(mount_callers(tmp_path, staff)) as known:
        assert not known.is_revoked(b"an.expired.token", caller)
        mount_callers(tmp_path)
        assert known.is_revoked(b"an.expired.token", caller)
