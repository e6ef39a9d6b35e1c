"""An Agent from its first apply, through a bad edit and its fix, to its deletion."""

from tests.support.e2e.node import agent, condition, eventually, instructions
from tests.support.e2e.service_client import Client
from tests.support.inputs.manifests import configmap, from_configmaps

KINDS = "configmaps,secrets,services,deployments,replicasets,pods,poddisruptionbudgets"


def test_apply_break_fix_delete(ns):
    ns.apply(agent("helper", from_configmaps("folder")))
    ns.wait("helper", "ConfigMapNotFound")

    ns.apply(configmap("folder", instructions("You are the first.")))
    first = ns.wait("helper")["status"]
    assert first["url"] == f"http://helper.{ns.name}.svc:8080/"
    assert "You are the first." in ns.ask("helper", "Hello")
    assert Client(first["url"], token=None).post("Hello").status_code == 401
    assert Client(first["url"], token="wrong").post("Hello").status_code == 401

    ns.apply(configmap("folder", instructions("You are broken.", "ask_usr")))
    broken = ns.wait("helper", "FolderInvalid")
    finding = broken["status"]["findings"][0]
    assert (finding["code"], finding["path"], finding["line"]) == (
        "UnknownTool",
        "instructions.md",
        4,
    )
    assert condition(broken, "Ready")["message"].startswith("instructions.md:4: ")
    assert condition(broken, "Available")["status"] == "True"
    assert broken["status"]["servingDigest"] == first["servingDigest"]

    ns.replace_pod("helper")
    assert "You are the first." in ns.ask("helper", "Hello")
    assert ns.revision("helper") == 1

    ns.apply(configmap("folder", instructions("You are the second.")))
    assert ns.wait("helper")["status"]["servingDigest"] != first["servingDigest"]
    assert "You are the second." in ns.ask("helper", "Hello")
    assert ns.revision("helper") == 2

    ns.kubectl("delete", "agent", "helper")
    users = {"configmap/folder", "configmap/kube-root-ca.crt"}
    eventually(lambda: set(ns.kubectl("get", KINDS, "-o", "name").split()) == users)
