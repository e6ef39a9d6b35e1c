"""Additions to a bare control plane: controllers and a second API server."""

import os
import socket
import subprocess
from contextlib import contextmanager

import httpx

from tests.support.cluster.control_plane import eventually


@contextmanager
def controllers(plane):
    """Runs the real controllers, for rollouts, Jobs and garbage collection."""
    command = [
        "kube-controller-manager",
        f"--kubeconfig={plane.kubeconfig}",
        "--controllers=deployment,replicaset,job,garbagecollector",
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
