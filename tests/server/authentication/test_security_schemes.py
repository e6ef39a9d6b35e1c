"""The card says how to authenticate."""

from a2a.client import A2ACardResolver
from a2a.compat.v0_3.types import AgentCard as OldAgentCard

from tests.support.server.agent_servers import serve
from tests.support.server.callers_files import mount_callers, token_entry
from tests.support.server.issuers import DISCOVERY

CARD = ".well-known/agent-card.json"


def entry(name, issuer):
    return {"name": name, "oidc": {"issuer": issuer, "audience": "agents"}}


async def test_it_follows_the_issuers_for_clients_of_both_versions(environment, tmp_path):
    file = mount_callers(tmp_path, token_entry("alice"))
    async with serve(environment(), callers_file=file) as agent:
        before = await agent.http.get(CARD)
        assert list(before.json()["securitySchemes"]) == ["bearer"]

        first, second = "https://a.test", "https://b.test/tenant"
        entries = entry("staff", first), entry("leads", first), entry("partners", f"{second}/")
        mount_callers(tmp_path, *entries)
        served = await agent.http.get(CARD, headers={"If-None-Match": before.headers["ETag"]})
        card = await A2ACardResolver(agent.http, agent.url).get_agent_card()
        old = OldAgentCard.model_validate(served.json())

        mount_callers(tmp_path)
        assert (await agent.http.get(CARD)).json() == before.json()

    assert [list(each.schemes) for each in card.security_requirements] == [
        ["bearer"],
        ["oidc"],
        ["oidc-2"],
    ]
    assert old.security == [{"bearer": []}, {"oidc": []}, {"oidc-2": []}]
    for name, issuer in [("oidc", first), ("oidc-2", second)]:
        scheme = card.security_schemes[name].open_id_connect_security_scheme
        assert scheme.open_id_connect_url == issuer + DISCOVERY
        assert old.security_schemes[name].root.open_id_connect_url == issuer + DISCOVERY
    assert "staff" not in served.text
