"""An unlisted host reaches no pod: not by an edit, a Secret, a pin or the callers file."""

from tests.support.cluster.memory_cluster import MemoryCluster
from tests.support.inputs.manifests import MODEL, from_secret, instructions, mcp_json, secret

LIMITS = {"hosts": ["*.example.com"]}
OTHER = "https://other.test/v1"


def oidc(name, issuer):
    return {"name": name, "oidc": {"issuer": issuer, "audience": "agents"}}


async def test_the_last_good_folder_goes_on_serving():
    cluster = await MemoryCluster(limits=LIMITS).serve()
    before = cluster.template
    cluster.edit_folder(instructions(), **{"mcp.json": mcp_json(type="http", url=OTHER)})
    await cluster.settle()
    assert cluster.ready["reason"] == "ProfileViolation"
    assert cluster.ready["message"].startswith("mcp.json:5: ")
    assert cluster.template == before


async def test_a_secret_that_is_changed_is_checked_again():
    cluster = MemoryCluster(limits=LIMITS)
    cluster.client.put(secret("net", proxy="http://proxy.example.com"))
    await cluster.serve(env=[from_secret("HTTPS_PROXY", "net", "proxy")])
    before = cluster.template
    cluster.client.put(secret("net", proxy=OTHER))
    await cluster.settle()
    assert cluster.ready["reason"] == "ProfileViolation"
    assert "other.test" not in repr(cluster.status)
    assert cluster.template == before


async def test_a_pin_brings_back_no_host_that_has_left_the_list():
    cluster = await MemoryCluster().serve(model=MODEL | {"baseURL": OTHER})
    await cluster.serve()
    cluster.upgrade(limits=LIMITS)
    await cluster.settle()
    before = cluster.template
    cluster.edit_spec(pinRevision=1)
    await cluster.settle()
    assert cluster.ready["reason"] == "ProfileViolation"
    assert cluster.template == before


async def test_an_unlisted_issuer_is_not_let_in():
    staff = oidc("staff", "https://id.example.com")
    cluster = await MemoryCluster(limits=LIMITS).serve(a2a={"callers": [staff]})
    cluster.edit_spec(a2a={"callers": [staff, oidc("guests", OTHER)]})
    await cluster.settle()
    assert cluster.ready["reason"] == "ProfileViolation"
    assert list(cluster.callers()) == ["staff"]


async def test_a_new_list_locks_nobody_out():
    cluster = await MemoryCluster().serve(a2a={"callers": [oidc("guests", OTHER)]})
    cluster.upgrade(limits=LIMITS)
    await cluster.settle()
    assert cluster.ready["reason"] == "ProfileViolation"
    assert list(cluster.callers()) == ["guests"]
