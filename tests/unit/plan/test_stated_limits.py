"""A ProfileViolation states the limit that it met, but no secret and no other tenant."""

import pytest

from agentfolder.api.profile import load_profiles
from agentfolder.plan.agent import OperatorSettings
from agentfolder.plan.preview import preview as preview_manifests
from tests.support.cluster.memory_cluster import MemoryCluster
from tests.support.inputs.manifests import agent
from tests.support.inputs.previews import preview

SIDECAR = {"name": "s", "image": "ours/s"}
ACCOUNT = {"namespace": "acme-1", "name": "runner"}
STAFF = {"name": "acme-staff", "oidc": {"issuer": "https://acme.test", "audience": "agents"}}
TENANTS = {
    "default": {"limits": {"namespaces": []}},
    "shared": {},
    "acme": {
        "defaults": {
            "a2a": {"callers": [{"name": "acme", "serviceAccount": ACCOUNT}, STAFF]},
            "envFrom": [{"secretRef": {"name": "acme-keys"}}],
            "expose": {"host": "acme.test"},
            "model": {"name": "acme-large", "baseURL": "https://acme.test/v1"},
            "pod": {"volumes": [{"name": "agentfolder-acme"}]},
            "tools": {"deny": ["acme__*"]},
        },
        "limits": {"namespaces": ["lab-*", "acme-1"], "images": ["acme/*"], "hosts": ["acme.test"]},
    },
}


def messages(result):
    return "\n".join(each.message for each in result.findings if each.severity == "error")


@pytest.mark.parametrize(
    ("limits", "spec", "stated"),
    [
        ({"permissions": ["mcp.allowStdio"]}, {"allowShell": True}, "allows: mcp.allowStdio"),
        ({"permissions": []}, {"allowShell": True}, "limits.permissions allows: none"),
        ({"images": ["a", "b/*"]}, {"runtime": {"image": "c"}}, "limits.images allows: a, b/*"),
        ({"maxReplicas": 0}, {}, "limits.maxReplicas allows: 0"),
        ({"images": []}, {"env": [{"name": "PATH"}]}, "it refuses: PYTHON*, LD_*, PATH"),
        ({}, {"pod": {"serviceAccountName": "a"}}, "serviceAccountName, which it leaves unset"),
        (
            {},
            {"pod": {"sidecars": [SIDECAR | {"securityContext": {"privileged": True}}]}},
            "a sidecar may set: runAsUser",
        ),
        ({}, {"pod": {"annotations": {"agentfolder.dev/a": ""}}}, "reserves: agentfolder.dev/*"),
    ],
)
def test_the_limit_is_stated(limits, spec, stated):
    assert stated in messages(preview(agent(**spec), limits=limits))


@pytest.mark.parametrize(
    ("lock", "defaults", "shown"),
    [
        ("budget.dailyTokens", {"budget": {"dailyTokens": 500}}, "500"),
        ("tools.deny", {"tools": {"deny": ["*__delete_*"]}}, '["*__delete_*"]'),
        ("env", {"env": [{"name": "KEY", "value": "hunter22"}]}, '["KEY"]'),
        ("model.headers", {"model": {"headers": {"X-Key": "hunter22"}}}, '{"X-Key": "..."}'),
        (
            "model",
            {"model": {"baseURL": "https://llm/v1?hunter22"}},
            '{"baseURL": "https://llm/v1?',
        ),
        ("pod", {"pod": {"sidecars": [SIDECAR | {"args": ["hunter22"]}]}}, '{"sidecars": ["s"]}'),
        *(
            ("mcp.servers.a.url", {"mcp": {"servers": {"a": {"url": url}}}}, shown)
            for url, shown in [
                ("https://me:hunter22@shop/hunter22", '"https://shop/..."'),
                ("https://me:x/hunter22@shop", '"..."'),
                ("${URL:-hunter22}", '"..."'),
            ]
        ),
    ],
)
def test_a_locked_value_is_stated_without_its_secrets(lock, defaults, shown):
    found = messages(preview(agent(**defaults), defaults=defaults, limits={"locked": [lock]}))
    assert f"locks {lock} to {shown}" in found
    assert "hunter22" not in found


@pytest.mark.parametrize(
    ("profile", "stated"),
    [
        ("acm", 'there is no profile "acm"; choose'),
        ("sharde", 'did you mean "shared"?'),
        ("acme", "limits.namespaces allows: lab-*, 1 other namespace)"),
    ],
)
def test_other_tenants_stay_unnamed(profile, stated):
    manifest = agent(profile=profile, runtime={"image": "mine"})

    found = messages(preview_manifests(manifest, [], OperatorSettings(load_profiles(TENANTS))))

    assert stated in found
    assert found.lower().endswith("choose one of: shared")
    assert "acme" not in found.replace('profile "acme"', "")


def test_a_mistyped_profile_is_not_blamed_on_the_fields_that_it_would_fill():
    found = preview(agent(profile="typo", model=None)).findings
    assert [each.code for each in found] == ["ProfileUnknown"]


@pytest.mark.parametrize("spec", [{}, {"pinRevision": 1}])
async def test_the_status_has_nothing_of_another_tenants_profile(spec):
    cluster = await MemoryCluster().serve(runtime={"image": "mine"})
    url = cluster.status["url"]
    cluster.upgrade(**TENANTS["acme"])
    cluster.edit_spec(model=None, **spec)

    await cluster.reconcile()

    assert [each["code"] for each in cluster.errors] == ["NamespaceNotAllowed"]
    assert "acme" not in str(cluster.status)
    assert cluster.status["url"] == url
