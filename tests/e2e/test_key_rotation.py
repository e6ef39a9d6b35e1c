"""Pods follow the values that they read, even during a bad edit, and nothing else."""

from tests.support.e2e.node import MODEL, agent, eventually, instructions
from tests.support.inputs.manifests import configmap, from_configmaps, secret


def test_a_rotated_key_reaches_the_pods_during_a_bad_edit(ns):
    model = MODEL | {"apiKeySecretRef": {"name": "llm", "key": "apiKey"}}
    ns.apply(
        secret("llm", apiKey="first-key", unused="first"),
        configmap("folder", instructions("You are good.")),
        agent("helper", from_configmaps("folder"), model=model),
    )
    ns.wait("helper")
    original, deployed = ns.pod("helper"), ns.get("deployment", "helper")["spec"]

    # The pass that reports the bad edit has read the changed Secret too.
    ns.apply(secret("llm", apiKey="first-key", unused="second"))
    ns.apply(configmap("folder", instructions("You are broken.", "ask_usr")))
    ns.wait("helper", "FolderInvalid")
    assert ns.get("deployment", "helper")["spec"] == deployed

    ns.apply(secret("llm", apiKey="second-key", unused="second"))
    eventually(lambda: original not in [pod["metadata"]["name"] for pod in ns.pods("helper")])
    assert ns.exec("helper", "printenv", "MODEL_API_KEY") == "second-key\n"
    assert "You are good." in ns.ask("helper", "Hello")
    assert ns.revision("helper") == 2
    assert ns.reasons("helper")[-1] == "FolderInvalid"
