"""Additions to a bare control plane: controllers, a second API server and a fake kubelet."""

import os
import socket
import subprocess
import threading
from contextlib import contextmanager

import httpx

from tests.support.cluster.control_plane import KINDS, eventually

CRASH = "Crash at start."
"""Pods whose folder says this do not become ready."""


@contextmanager
def controllers(plane):
    """Runs the real controllers, for rollouts and garbage collection."""
    command = [
        "kube-controller-manager",
        f"--kubeconfig={plane.kubeconfig}",
        "--controllers=deployment,replicaset,garbagecollector",
        *("--leader-elect=false", "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=200"),
    ]
    with (plane.directory / "controllers.log").open("ab") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        yield
    finally:
        process.kill()
        process.wait()


class SecondApiServer:
    """An API server on the same etcd, so that the cluster goes on changing while it is down."""

    def __init__(self, plane):
        self._plane = plane
        pid = (plane.directory / "apiserver.pid").read_text().strip()
        first = subprocess.check_output(["ps", "-ww", "-o", "args=", "-p", pid], text=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self._command = [*first.split(), f"--secure-port={port}"]
        self.url = f"https://127.0.0.1:{port}"

    def __enter__(self):
        self.launch()
        return self

    def __exit__(self, *_):
        self.kill()

    def launch(self):
        with (self._plane.directory / "second-apiserver.log").open("ab") as log:
            # Start-up spends much of its time collecting garbage.
            environment = os.environ | {"GOGC": "200"}
            self._process = subprocess.Popen(self._command, stdout=log, stderr=log, env=environment)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def wait_until_ready(self):
        eventually(self._is_ready, "the second API server", timeout=120)

    def _is_ready(self):
        assert self._process.poll() is None, f"see the logs in {self._plane.directory}"
        try:
            return self._plane.http.get(f"{self.url}/readyz").is_success
        except httpx.TransportError:
            return False


class Kubelet:
    """A fake kubelet, which marks a pod ready once its folder exists, and ends deleted ones."""

    def __init__(self, ns, history):
        self._ns, self._history = ns, history
        self.crashes = True
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()

    def _run(self):
        while not self._stopping.wait(0.15):
            for pod in self._history.current("Pod").values():
                self._sync_pod(pod)

    def _sync_pod(self, pod):
        """A call that fails has lost a race, and the next round sees the outcome."""
        http, name = self._ns.control_plane.http, pod["metadata"]["name"]
        path = KINDS["Pod"].path(self._ns.name, name)
        if "deletionTimestamp" in pod["metadata"]:
            http.delete(path, params={"gracePeriodSeconds": 0})
        elif "nodeName" not in pod["spec"]:
            # Only a pod on a node lingers after its deletion.
            http.post(f"{path}/binding", json={"metadata": {"name": name}, "target": {"name": "n"}})
        elif pod["status"]["phase"] == "Pending" and self._can_start(pod):
            status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
            headers = {"Content-Type": "application/merge-patch+json"}
            http.patch(f"{path}/status", headers=headers, json={"status": status})

    def _can_start(self, pod):
        parts = [self._history.current("ConfigMap").get(name) for name in mounted_by(pod)]
        return all(part and not (self.crashes and CRASH in str(part["data"])) for part in parts)


def mounted_by(holder):
    """The ConfigMaps of the folder, for a pod, a ReplicaSet or a Deployment."""
    pod = holder["spec"].get("template", holder)
    return [each["configMap"]["name"] for each in pod["spec"]["volumes"][0]["projected"]["sources"]]
