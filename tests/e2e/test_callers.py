"""Named callers and a ServiceAccount are let in, and one is revoked without a rollout."""

import json

from tests.support.e2e.node import agent, eventually, instructions, shell
from tests.support.e2e.service_client import Client
from tests.support.inputs.manifests import caller, secret

TOKENS = {name: f"token-of-{name}" for name in ("alice", "bob", "carol")}


def test_a_caller_is_revoked_during_a_bad_edit_and_the_owner_finds_its_run(ns):
    def service_account_token(audience):
        return ns.kubectl("create", "token", "runner", f"--audience={audience}").strip()

    ci = {"name": "ci", "serviceAccount": {"namespace": ns.name, "name": "runner"}}
    callers = [*map(caller, TOKENS), ci]
    ns.kubectl("create", "serviceaccount", "runner")
    ns.apply(
        secret("callers", **TOKENS),
        agent("helper", {"files": instructions("You are good.")}, a2a={"callers": callers}),
    )
    ns.wait("helper")
    pod, url = ns.pod("helper"), ns.client("helper").url
    tokens = TOKENS | {"ci": service_account_token(f"agentfolder.dev/{ns.name}/helper")}
    clients = {name: Client(url, token) for name, token in tokens.items()}

    # The cluster's keys may have reached the Secret after the pod mounted it.
    eventually(lambda: clients["ci"].call("ListTasks").is_success)
    tasks = {name: client.send(f"I am {name}.")["id"] for name, client in clients.items()}
    for_another = Client(url, service_account_token(f"agentfolder.dev/{ns.name}/other"))
    assert for_another.post("Hello").status_code == 401
    assert ns.exec("helper", "ls", "/etc/agentfolder/callers").split() == ["callers.json"]

    broken = {"files": instructions("You are broken.", "ask_usr")}
    ns.apply(agent("helper", broken, a2a={"callers": callers[1:]}))
    ns.wait("helper", "FolderInvalid")
    revoked = clients.pop("alice")
    eventually(lambda: revoked.call("ListTasks").status_code == 401)

    for name, client in clients.items():
        listed = client.call("ListTasks").json()["result"]["tasks"]
        assert [task["id"] for task in listed] == [tasks[name]]
        assert "error" in client.call("GetTask", id=tasks["alice"]).json()
    assert (ns.pod("helper"), ns.revision("helper")) == (pod, 1)

    runs = json.loads(shell("agentfolder", "runs", "helper", "-n", ns.name, "-o", "json").stdout)
    assert {run["caller"]: run["id"] for run in runs} == tasks
    log = [json.loads(line)["fields"] for line in ns.kubectl("logs", pod).splitlines()]
    assert {line["caller"]: line["task"] for line in log if line["message"] == "audit"} == tasks
