"""A namespace on the real node, driven as a user would: by kubectl, helm and agentfolder."""

import json
import os
import shutil
import subprocess
import threading
import time
from itertools import pairwise
from pathlib import Path

import yaml

from agentfolder import __version__
from tests.support.cli.command_line import documents, run
from tests.support.cluster import kstatus
from tests.support.e2e.service_client import Client
from tests.support.inputs import manifests
from tests.support.inputs.chart import CHART, ROOT

IMAGE = f"localhost/agentfolder:{__version__}"
TOOLS_IMAGE = f"localhost/agentfolder-mcp-servers:{__version__}"
"""The tools image, with the servers of tests/e2e/mcp_servers.Dockerfile in it."""
NODE_ADDRESS = "10.200.0.1"
OPERATOR_NAMESPACE = "agentfolder"
MODEL_NAMESPACE = "models"
MODEL = {"name": "scripted", "baseURL": f"http://scripted-model.{MODEL_NAMESPACE}.svc:8000/v1"}
PATIENCE = 120


def shell(*command, stdin="", status=0):
    result = subprocess.run(list(map(str, command)), input=stdin, capture_output=True, text=True)
    assert result.returncode == status, f"{command}\n{result.stdout}{result.stderr}"
    return result


def eventually(condition, interval=0.5):
    """The first true result."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still {result!r} after {PATIENCE} s"
        time.sleep(interval)
    return result


def condition(agent, kind):
    return kstatus.conditions_of(agent).get(kind, {})


def install_operator(*options):
    release = ("agentfolder", CHART, "-n", OPERATOR_NAMESPACE)
    profiles = '--set-json=profiles.unlocked={"limits": {"locked": []}}'
    inside = '--set-json=profiles.inside={"limits": {"hosts": ["*.svc"]}}'
    values = (profiles, inside, f"--set=toolsImage={TOOLS_IMAGE}", *options)
    shell("helm", "upgrade", "--install", *release, *values, "--wait", "--timeout=2m")


def install_model():
    models = Namespace(MODEL_NAMESPACE).create()
    models.run_script("scripted-model", "scripted_model.py", "hack/demo/scripted-model.yaml")


def operator_pods():
    return {pod["metadata"]["name"] for pod in Namespace(OPERATOR_NAMESPACE).list("pods")}


def replace_operator(*options):
    """Upgrade with options that change its pods, and wait until the old ones are gone."""
    before = operator_pods()
    install_operator(*options)
    eventually(lambda: not operator_pods() & before)


class Namespace:
    """A namespace that enforces Pod Security `restricted`."""

    def __init__(self, name):
        self.name = name

    def create(self):
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.apply(resource("Namespace", self.name, labels=labels))
        return self

    def kubectl(self, *arguments, **options):
        return shell("kubectl", "-n", self.name, *arguments, **options).stdout

    def apply(self, *objects):
        self.kubectl("apply", "-f", "-", stdin=yaml.dump_all(objects, Dumper=yaml.CSafeDumper))

    def patch(self, kind, name, patch):
        self.kubectl("patch", kind, name, "--type=merge", "--patch", json.dumps(patch))

    def get(self, kind, name):
        return json.loads(self.kubectl("get", kind, name, "-o", "json"))

    def list(self, kinds, *options):
        return json.loads(self.kubectl("get", kinds, *options, "-o", "json"))["items"]

    def run_commands(self, directory, script):
        """The output of shell commands, which have this namespace as their current one."""
        kubeconfig = shutil.copy(os.environ["KUBECONFIG"], directory)
        there = ("env", "-C", directory, f"KUBECONFIG={kubeconfig}")
        shell(*there, "kubectl", "config", "set-context", "--current", f"--namespace={self.name}")
        return shell(*there, "bash", "-euo", "pipefail", "-c", script).stdout

    def run_script(self, name, script, manifest):
        """Start a Deployment that takes a script of hack/ from the ConfigMap `name`."""
        deployment, service = documents((ROOT / manifest).read_text())
        deployment["spec"]["template"]["spec"]["containers"][0]["image"] = IMAGE
        source = {script: (ROOT / "hack" / script).read_text()}
        self.apply(manifests.configmap(name, source), deployment, service)
        self.kubectl("rollout", "status", f"deployment/{name}", f"--timeout={PATIENCE}s")


class AgentNamespace(Namespace):
    """A namespace that records every status that its Agents go through."""

    def __enter__(self):
        self.create()
        self._start_watch()
        return self

    def watch_again(self):
        """Start a new history, after a change of the CRD has ended every watch on Agents."""
        self._stop_watch()
        self._start_watch()

    def _start_watch(self):
        self.history = {}
        # From version 0, a watch does not wait for the API server's cache to be current.
        query = "watch=true&resourceVersion=0"
        path = f"/apis/agentfolder.dev/v1alpha1/namespaces/{self.name}/agents?{query}"
        self._watch = subprocess.Popen(["kubectl", "get", "--raw", path], stdout=subprocess.PIPE)
        self._recorder = threading.Thread(target=self._record, daemon=True)
        self._recorder.start()

    def _stop_watch(self):
        self._watch.terminate()
        self._recorder.join()
        self._watch.communicate()

    def _record(self):
        for line in self._watch.stdout:
            agent = json.loads(line)["object"]
            self.history.setdefault(agent["metadata"]["name"], []).append(agent)

    def __exit__(self, *_exception):
        self._stop_watch()
        self.kubectl("delete", "agents", "--all", "--wait=false")
        self.kubectl("delete", "namespace", self.name, "--wait=false")
        for versions in self.history.values():
            for previous, agent in pairwise(versions):
                kstatus.check_successor(agent, previous)

    def pack(self, name, folder, **spec):
        """The ConfigMaps and the Agent of `agentfolder pack`, with more in its spec."""
        *configmaps, agent = documents(run("pack", folder, "--name", name).stdout)
        agent["spec"] |= {k: v for k, v in ({"model": MODEL} | spec).items() if v is not None}
        return *configmaps, agent

    def deploy(self, name, folder, **spec):
        self.apply(*self.pack(name, folder, **spec))

    def deploy_example(self, name, folder=None, **spec):
        """With the example's own values."""
        example = ROOT / "examples" / name
        values = example / "values.yaml"
        spec = (yaml.safe_load(values.read_text()) if values.exists() else {}) | spec
        [own_folder] = [path for path in example.iterdir() if path.is_dir()]
        self.deploy(name, folder or own_folder, **spec)

    def wait(self, name, reason="Ready"):
        """The Agent, once its present spec has given `reason`."""
        generation = self.get("agent", name)["metadata"]["generation"]

        def reached():
            assert self._recorder.is_alive(), "the watch on Agents has ended"
            agent = self.history.get(name, [{"status": {}}])[-1]
            return (
                condition(agent, "Ready").get("reason") == reason
                and agent["status"]["observedGeneration"] >= generation
                and agent
            )

        return eventually(reached, interval=0.05)

    def reasons(self, name):
        return [condition(agent, "Ready").get("reason") for agent in self.history[name]]

    def pods(self, name):
        """Those that are not being deleted, and run no tests."""
        labels = f"app.kubernetes.io/instance={name},app.kubernetes.io/component!=test"
        pods = self.list("pods", "-l", labels)
        return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]

    def pod(self, name):
        [pod] = self.pods(name)
        return pod["metadata"]["name"]

    def replace_pod(self, name):
        old = self.pod(name)
        self.kubectl("delete", "pod", old)
        eventually(
            lambda: any(condition(p, "Ready").get("status") == "True" for p in self.pods(name))
        )

    def exec(self, name, *command):
        return self.kubectl("exec", self.pod(name), "-c", "agent", "--", *command)

    def mount_modes(self, name):
        """`ro` or `rw` for each mount of the agent's container, by its path."""
        mounts = [line.split() for line in self.exec(name, "cat", "/proc/mounts").splitlines()]
        return {path: options[:2] for _, path, _, options, *_ in mounts}

    def revision(self, name):
        """Kubernetes counts rollouts."""
        annotations = self.get("deployment", name)["metadata"]["annotations"]
        return int(annotations["deployment.kubernetes.io/revision"])

    def volume(self):
        """`spec.storage` for a claim that a new local volume will satisfy."""
        path = Path("/var/lib/volumes", self.name)
        path.mkdir(parents=True)
        anywhere = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}
        spec = {
            "capacity": {"storage": "1Gi"},
            "accessModes": ["ReadWriteOnce"],
            "storageClassName": self.name,
            "local": {"path": str(path)},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [anywhere]}},
        }
        self.apply(resource("PersistentVolume", self.name, spec=spec))
        return {"size": "1Gi", "storageClassName": self.name}

    def client(self, name):
        """Calls the address in the Agent's status with its generated token."""
        template = "go-template={{.data.token | base64decode}}"
        token = self.kubectl("get", "secret", f"{name}-token", "-o", template)
        client = Client(self.get("agent", name)["status"]["url"], token)
        eventually(client.is_reachable, interval=0.1)
        return client

    def ask(self, name, text):
        return self.client(name).ask(text)

    def describe(self):
        """What helps when a test has failed."""
        commands = (
            ("-n", self.name, "get", "agents,pods,events", "-o", "wide"),
            ("-n", self.name, "get", "agents", "-o", "jsonpath={.items[*].status}"),
            ("-n", self.name, "logs", "-l", "app.kubernetes.io/component=agent", "--tail=30"),
            ("-n", self.name, "logs", "-l", "app.kubernetes.io/component=test", "--tail=30"),
            ("-n", OPERATOR_NAMESPACE, "logs", "deployment/agentfolder", "--tail=15"),
        )
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return "\n".join(subprocess.run(["kubectl", *c], **options).stdout for c in commands)


def resource(kind, name, labels=None, **fields):
    metadata = {"name": name, "labels": labels or {}}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **fields}


def agent(name, folder, **spec):
    return manifests.agent(name, folder=folder, **{"model": MODEL, **spec})


def instructions(prompt, tools="ask_user"):
    """A folder's one file, with `tools` on line 4."""
    return {"instructions.md": manifests.instructions(prompt, extra=f"tools: [{tools}]\n")}
