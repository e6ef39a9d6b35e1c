"""Pods roll when a value that they read changes, and only then."""

import pytest

from tests.support.inputs.manifests import (
    MODEL,
    agent,
    configmap,
    from_configmaps,
    from_secret,
    instructions,
    key_ref,
    secret,
)

PROFILES = {"default": {"limits": {"locked": []}}}
USED = key_ref("source", "used")
SIDECAR = {"name": "docs", "image": "docs:1", "env": [from_secret("KEY", "source", "used")]}
ITEMS = [{"key": "used", "path": "used"}]
REFERENCES = {
    "model": ("Secret", {"model": MODEL | {"apiKeySecretRef": USED}}),
    "tokens": ("Secret", {"a2a": {"tokensSecretRef": USED}}),
    "database": ("Secret", {"database": {"urlSecretRef": USED}}),
    "env-secret": ("Secret", {"env": [from_secret("KEY", "source", "used")]}),
    "env-configmap": (
        "ConfigMap",
        {"env": [{"name": "KEY", "valueFrom": {"configMapKeyRef": USED}}]},
    ),
    "env-from-less-what-env-overrides": (
        "Secret",
        {"envFrom": [{"secretRef": {"name": "source"}}], "env": [{"name": "unused", "value": "x"}]},
    ),
    "ca-bundle": ("ConfigMap", {"caBundle": {"configMapKeyRef": USED}}),
    "sidecar": ("Secret", {"pod": {"sidecars": [SIDECAR]}}),
    "volume": (
        "Secret",
        {"pod": {"volumes": [{"name": "v", "secret": {"secretName": "source", "items": ITEMS}}]}},
    ),
}


def source(kind, used, unused):
    values = {"used": f"postgresql://db/{used}", "unused": unused}
    return secret("source", **values) if kind == "Secret" else configmap("source", values)


def generation(ns):
    return ns.get("Deployment")["metadata"]["generation"]


@pytest.mark.parametrize(("kind", "spec"), REFERENCES.values(), ids=REFERENCES)
def test_a_used_key_rolls_once_and_an_unused_one_never(ns, operator, kind, spec):
    ns.apply(source(kind, "a", "a"), agent(**spec))
    template = ns.template()

    operator.after_a_pass(lambda: ns.apply(source(kind, "a", "b")))
    assert generation(ns) == 1

    ns.apply(source(kind, "b", "b"))
    ns.wait_for_new_template(template)
    operator.wait_until_idle()
    assert generation(ns) == 2


def test_labels_and_the_split_over_configmaps_roll_nothing(ns, operator):
    files = {"instructions.md": instructions(), "instructions__tone.md": "Be kind."}
    ns.apply(configmap("all", files), agent(folder=from_configmaps("all")))
    ns.status("RollingOut")

    label = {"metadata": {"labels": {"team": "a"}}}
    operator.after_a_pass(lambda: ns.patch("ConfigMap", "all", label))
    operator.after_a_pass(lambda: ns.patch("Agent", "desk", label))
    split = {"configMaps": [{"name": "parts", "path": "instructions"}]}
    split["files"] = {"instructions.md": instructions()}
    ns.apply(configmap("parts", {"tone.md": "Be kind."}), agent(folder=split))
    ns.status("RollingOut")

    assert generation(ns) == 1


def test_editing_the_generated_token_rotates_it(ns):
    ns.apply(agent())
    template = ns.template()

    ns.patch("Secret", "desk-token", {"stringData": {"token": "chosen"}})

    ns.wait_for_new_template(template)
    assert ns.get("Secret", "desk-token")["data"]["token"] == "Y2hvc2Vu"


def test_equal_secrets_give_unrelated_fingerprints(ns):
    own_tokens = {"tokensSecretRef": key_ref("tokens", "all")}
    ns.apply(
        secret("tokens", all="guessable"), agent("a", a2a=own_tokens), agent("b", a2a=own_tokens)
    )

    first, second = (ns.template(name)["metadata"]["annotations"] for name in "ab")

    assert first["agentfolder.dev/fingerprint"] != second["agentfolder.dev/fingerprint"]
