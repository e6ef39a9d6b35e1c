"""A ProfileViolation states the limit that it met, but no secret and no other tenant."""

import pytest

from agentfolder.api.profile import load_profiles
from agentfolder.plan.agent import OperatorSettings
from agentfolder.plan.preview import preview as preview_manifests
from tests.support.cluster.memory_cluster import MemoryCluster
from tests.support.inputs.manifests import agent
from tests.support.inputs.previews import preview

SIDECAR = {"name": "s", "image": "ours/s"}
TENANTS = {
    "default": {"limits": {"namespaces": []}},
    "shared": {},
    "acme": {
        "defaults": {"envFrom": [{"secretRef": {"name": "acme-keys"}}]},
        "limits": {"namespaces": ["lab-*", "acme-1"], "images": ["acme/*"], "hosts": ["acme.test"]},
    },
}


def messages(result):
    return "\n".join(each.message for each in result.findings if each.severity == "error")


@pytest.mark.parametrize(
    ("limits", "spec", "stated"),
    [
        ({"permissions": ["mcp.allowStdio"]}, {"allowShell": True}, "it allows: mcp.allowStdio"),
        ({"permissions": []}, {"allowShell": True}, "it allows: none"),
        ({"images": ["a/*", "b/*"]}, {"runtime": {"image": "c"}}, "it allows: a/*, b/*"),
        ({"maxReplicas": 0}, {}, "at most 0 replicas"),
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
    [("typo", "there is no profile"), ("acme", "limits.namespaces allows: lab-*, 1 by name")],
)
def test_other_tenants_stay_unnamed(profile, stated):
    manifest = agent(profile=profile, runtime={"image": "mine"})

    found = messages(preview_manifests(manifest, [], OperatorSettings(load_profiles(TENANTS))))

    assert stated in found
    assert found.endswith("choose one of: shared")
    assert "acme" not in found.replace('profile "acme"', "")


async def test_a_pin_gets_no_more_out_of_another_tenants_profile():
    cluster = await MemoryCluster().serve(runtime={"image": "mine"})
    cluster.upgrade(**TENANTS["acme"])
    cluster.edit_spec(pinRevision=1)

    await cluster.reconcile()

    assert [each["code"] for each in cluster.errors] == ["NamespaceNotAllowed"]
    assert "acme" not in str(cluster.status["findings"])
