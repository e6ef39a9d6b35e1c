"""`helm upgrade` from an earlier release keeps its Agents, their tokens and their conversations.

`make test-upgrade` runs this on a node of its own, with that release's chart, image and `pack`.
"""

import os
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.cli.command_line import documents, write_folder
from tests.support.e2e.node import (
    IMAGE,
    MODEL,
    NODE_ADDRESS,
    OPERATOR_NAMESPACE,
    AgentNamespace,
    Namespace,
    agent,
    condition,
    eventually,
    install_model,
    instructions,
    shell,
)
from tests.support.e2e.service_client import Client, text_of
from tests.support.inputs.chart import CHART
from tests.support.inputs.manifests import key_ref, secret
from tests.support.server.postgresql import started_postgresql

pytestmark = [
    pytest.mark.skipif("EARLIER_RELEASE" not in os.environ, reason="run make test-upgrade"),
    pytest.mark.timeout(900),
]
EARLIER = Path(os.environ.get("EARLIER_RELEASE", ""))
TOKENS = ("first-token-0123456789", "second-token-0123456789")
NAMES = ("on-claim", "on-postgresql", "pinned", "mistyped")


def helm(command, chart, *options):
    release = ("agentfolder", chart, "-n", OPERATOR_NAMESPACE)
    shell("helm", command, *release, *options, "--wait", "--timeout=3m")


def earlier_image():
    chart = yaml.safe_load((EARLIER / "helm/agentfolder/Chart.yaml").read_text())
    return f"localhost/agentfolder:{chart['appVersion']}"


def deploy(ns, name, directory, **spec):
    """As the earlier release packs it."""
    folder = write_folder(directory / name, instructions(f"You are {name}."))
    command = ("env", f"PYTHONPATH={EARLIER}/operator", sys.executable, "-m", "agentfolder")
    *configmaps, manifest = documents(shell(*command, "pack", folder, "--name", name).stdout)
    manifest["spec"] |= {"model": MODEL, **spec}
    ns.apply(*configmaps, manifest)


def has_only_ready_pods_of(ns, name, image):
    pods = ns.list("pods", "-l", f"app.kubernetes.io/instance={name}")
    states = {(pod["spec"]["containers"][0]["image"], is_ready(pod)) for pod in pods}
    return states == {(image, True)}


def is_ready(pod):
    return condition(pod, "Ready").get("status") == "True"


def uids(ns):
    owned = ns.list("agents,deployments,services,secrets,persistentvolumeclaims")
    return {(each["kind"], each["metadata"]["name"]): each["metadata"]["uid"] for each in owned}


class Caller:
    """One token's finished task and waiting question."""

    def __init__(self, client):
        self.client, self.words = client, f"/history of {client.token[:5]}"
        eventually(client.is_reachable)
        self.finished = client.send(self.words, contextId="chat")
        self.waiting = client.send('/call ask_user {"question": "Which colour?"}')
        assert self.waiting["status"]["state"] == "TASK_STATE_INPUT_REQUIRED"

    def check_that_all_goes_on(self):
        client = self.client
        eventually(client.is_reachable)
        listed = client.call("ListTasks").json()["result"]["tasks"]
        assert {task["id"] for task in listed} == {self.finished["id"], self.waiting["id"]}
        stored = client.call("GetTask", id=self.finished["id"]).json()["result"]
        assert text_of(stored) == self.words
        assert client.ask("/history", contextId="chat") == f"{self.words}\n/history"
        assert "Teal" in client.ask("Teal", taskId=self.waiting["id"])


@pytest.fixture
def ns():
    Namespace(OPERATOR_NAMESPACE).create()
    helm("install", EARLIER / "helm/agentfolder", "--set=replicas=2")
    install_model()
    with AgentNamespace("team") as namespace:
        yield namespace
        print(namespace.describe())  # Shown if the test has failed.


@pytest.fixture
def database_url():
    with started_postgresql(NODE_ADDRESS) as database:
        yield database.url("postgres")


def test_agents_tokens_and_conversations_are_kept(database_url, ns, tmp_path):
    ns.apply(secret("own", url=database_url, tokens=",".join(TOKENS)))
    on_postgresql = {
        "replicas": 2,
        "database": {"urlSecretRef": key_ref("own", "url")},
        "a2a": {"tokensSecretRef": key_ref("own", "tokens")},
    }
    deploy(ns, "on-claim", tmp_path, storage=ns.volume())
    deploy(ns, "on-postgresql", tmp_path, **on_postgresql)
    deploy(ns, "pinned", tmp_path, runtime={"image": earlier_image()})
    deploy(ns, "mistyped", tmp_path)
    for name in NAMES:
        ns.wait(name)
        assert has_only_ready_pods_of(ns, name, earlier_image())
    ns.apply(agent("mistyped", {"files": instructions("You are broken.", "ask_usr")}))
    ns.wait("mistyped", "FolderInvalid")
    url = ns.get("agent", "on-postgresql")["status"]["url"]
    clients = [ns.client("on-claim"), ns.client("pinned"), *(Client(url, each) for each in TOKENS)]
    callers, mistyped = [Caller(client) for client in clients], ns.client("mistyped")
    objects, pinned_pod = uids(ns), ns.pod("pinned")
    pinned_ready = condition(ns.get("agent", "pinned"), "Ready")

    helm("upgrade", CHART, "--reset-then-reuse-values")
    for name in ("on-claim", "on-postgresql", "mistyped"):
        eventually(lambda name=name: has_only_ready_pods_of(ns, name, IMAGE))
    ns.watch_again()

    for caller in callers:
        caller.check_that_all_goes_on()
    assert uids(ns) == objects
    assert (ns.pod("pinned"), ns.revision("pinned")) == (pinned_pod, 1)
    assert condition(ns.wait("pinned"), "Ready") == pinned_ready
    assert [ns.revision(name) for name in ("on-claim", "on-postgresql")] == [2, 2]
    for name in ("on-claim", "on-postgresql", "pinned"):
        assert ns.wait(name)["status"]["history"][0]["outcome"] == "Serving"

    ns.wait("mistyped", "FolderInvalid")
    eventually(mistyped.is_reachable)
    assert "You are mistyped." in mistyped.ask("Hello")
    ns.apply(agent("mistyped", {"files": instructions("You are mended.")}))
    ns.wait("mistyped")
    eventually(lambda: "You are mended." in mistyped.ask("Hello"))
