"""ServiceAccounts' tokens, which are verified with the keys in the callers file."""

from agentfolder.server.caller import Caller
from tests.support.server.callers_files import authenticator, logged, mount_callers
from tests.support.server.issuers import SigningKey

AUDIENCE = "agentfolder.dev/shop/helper"
SUBJECT = "system:serviceaccount:build:runner"
CI = {"name": "ci", "serviceAccount": {"namespace": "build", "name": "runner"}}


def cluster(issuer):
    return {"issuer": issuer.url, "audience": AUDIENCE, "keys": [key.jwk for key in issuer.keys]}


async def test_only_the_named_account_with_this_agents_audience(tmp_path, issuer, caplog):
    async with authenticator(mount_callers(tmp_path, CI, cluster=cluster(issuer))) as known:
        caller = await known.caller(issuer.token(sub=SUBJECT, aud=[AUDIENCE]))
        assert caller == Caller("name:ci", "ci", {"ci"})
        for changes, words in [
            ({"sub": "system:serviceaccount:other:runner"}, "not among the callers"),
            ({"aud": ["agentfolder.dev/shop/other"]}, f'must hold "{AUDIENCE}"'),
            ({"iss": "kubernetes/serviceaccount"}, "its issuer"),
            ({"exp": 1}, "expired"),
        ]:
            token = issuer.token(**{"sub": SUBJECT, "aud": [AUDIENCE], **changes})
            assert await known.caller(token) is None
            assert words in logged(caplog, "JWT refused")[-1].reason
    assert issuer.requests == []


async def test_keys_and_accounts_follow_the_file(tmp_path, issuer):
    async with authenticator(mount_callers(tmp_path, CI, cluster=cluster(issuer))) as known:
        old = issuer.token(sub=SUBJECT, aud=[AUDIENCE])
        issuer.keys = [SigningKey("second")]
        new = issuer.token(sub=SUBJECT, aud=[AUDIENCE])
        assert await known.caller(new) is None

        mount_callers(tmp_path, CI, cluster=cluster(issuer))
        assert await known.caller(new)
        assert await known.caller(old) is None

        mount_callers(tmp_path, cluster=cluster(issuer))
        assert await known.caller(new) is None


async def test_an_account_keeps_its_name_when_the_cluster_is_an_oidc_issuer_too(tmp_path, issuer):
    everyone = issuer.entry("accounts", audience=AUDIENCE)
    file = mount_callers(tmp_path, everyone, CI, cluster=cluster(issuer))
    async with authenticator(file) as known:
        caller = await known.caller(issuer.token(sub=SUBJECT, aud=[AUDIENCE]))
    assert caller == Caller("name:ci", "ci", {"ci", "accounts"})
