"""The server verifies the tokens of a real API server with the keys that it publishes."""

from agentfolder.api.callers import service_account_audience
from tests.support.server.callers_files import authenticator, mount_callers


async def test_a_token_for_this_agent_is_its_caller(control_plane, unwatched, tmp_path):
    def token(account, *flags):
        done = control_plane.kubectl("create", "token", account, "-n", unwatched.name, *flags)
        return done.stdout.strip()

    for account in ("runner", "other"):
        control_plane.kubectl("create", "serviceaccount", account, "-n", unwatched.name)
    audience = service_account_audience(unwatched.name, "helper")
    cluster = {
        "issuer": control_plane.http.get("/.well-known/openid-configuration").json()["issuer"],
        "audience": audience,
        "keys": control_plane.http.get("/openid/v1/jwks").json()["keys"],
    }
    entry = {"name": "ci", "serviceAccount": {"namespace": unwatched.name, "name": "runner"}}
    async with authenticator(mount_callers(tmp_path, entry, cluster=cluster)) as known:
        assert (await known.caller(token("runner", "--audience", audience))).id == "name:ci"
        assert await known.caller(token("runner")) is None
        assert await known.caller(token("runner", "--audience", f"{audience}-2")) is None
        assert await known.caller(token("other", "--audience", audience)) is None
