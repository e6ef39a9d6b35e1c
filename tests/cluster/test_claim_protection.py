"""A claim tells Argo CD to neither prune it nor count it as out of sync."""

import pytest

from agentfolder.plan.names import APPLIED, labels_for
from tests.support.inputs.manifests import BROKEN, agent, key_ref, secret

CLAIM = "PersistentVolumeClaim"
PROTECTION = {
    "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
    "argocd.argoproj.io/compare-options": "IgnoreExtraneous",
}
UNPROTECTED = {
    "apiVersion": "v1",
    "kind": CLAIM,
    "metadata": {"name": "desk", "labels": labels_for("desk"), "annotations": {APPLIED: "0"}},
    "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
}
AGENTS = {
    "RollingOut": agent(storage={}),
    "FolderInvalid": agent(storage={}, files={"instructions.md": BROKEN}),
    "ApplyRejected": agent(storage={"size": "1Mi"}),
    "Suspended": agent(database={"urlSecretRef": key_ref("db", "uri")}, suspend=True),
}


def is_protected(claim):
    return PROTECTION.items() <= claim["metadata"]["annotations"].items()


def after_a_pass(ns, operator, label):
    operator.after_a_pass(lambda: ns.patch("Agent", "desk", {"metadata": {"labels": {label: "1"}}}))
    return ns.get(CLAIM)


def test_a_new_claim(ns):
    ns.apply(agent(storage={}))
    assert is_protected(ns.wait(CLAIM))


@pytest.mark.parametrize("reason", AGENTS)
def test_a_claim_of_an_earlier_release_whatever_its_agents_state(ns, operator, reason):
    assert ns.try_apply(UNPROTECTED, fieldManager="agentfolder").is_success

    ns.apply(secret("db", uri="postgresql://db/runs"), AGENTS[reason])

    ns.status(reason)
    first, second = (after_a_pass(ns, operator, label) for label in "ab")
    assert is_protected(first)
    assert second == first
