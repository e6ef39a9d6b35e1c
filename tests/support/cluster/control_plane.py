"""A real etcd and kube-apiserver, with the chart's CRD and roles, and a plain client for them."""

import json
import os
import re
import ssl
import subprocess
import time
from pathlib import Path

import httpx
import yaml

from agentfolder.controller import kinds
from agentfolder.controller.kube.lease import LEASE

ROOT = Path(__file__).parents[3]
OPERATOR_NAMESPACE = "agentfolder-system"
KINDS = kinds.BY_NAME | {"Event": kinds.EVENT, "Lease": LEASE}
_WRITES = re.compile(
    r'^apiserver_request_total\{.*,resource="(\w+)",'
    r'.*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)',
    re.MULTILINE,
)


def eventually(probe, what="the condition", timeout=60):
    """The first truthy result of `probe`."""
    deadline = time.monotonic() + timeout
    while not (result := probe()):
        assert time.monotonic() < deadline, (
            f"timed out waiting for {what() if callable(what) else what}"
        )
        time.sleep(0.03)
    return result


class ControlPlane:
    """An etcd and an API server. No controller or kubelet runs, so no pod appears by itself."""

    def __init__(self, directory):
        self.directory = Path(directory)
        self.kubeconfig = self.directory / "kubeconfig"

    def __enter__(self):
        self.start()
        config = yaml.safe_load(self.kubeconfig.read_text())
        self.server = config["clusters"][0]["cluster"]["server"]
        self.token = config["users"][0]["user"]["token"]
        self.tls = ssl.create_default_context(cafile=self.directory / "tls.crt")
        self.http = httpx.Client(
            base_url=self.server,
            verify=self.tls,
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=60,
            trust_env=False,
        )
        return self

    def __exit__(self, *_):
        self.http.close()
        self._script("down")

    def start(self):
        """Starts whatever is not running, on the same ports and data."""
        self._script("up")

    def kubectl(self, *arguments, stdin=None, check=True):
        environment = {"KUBECONFIG": str(self.kubeconfig), "KUBECACHEDIR": str(self.directory)}
        done = subprocess.run(
            ["kubectl", *arguments],
            input=stdin,
            capture_output=True,
            text=True,
            env=os.environ | environment,
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def helm(self, *arguments, stdin=None, check=True):
        command = ["helm", f"--kubeconfig={self.kubeconfig}", *map(str, arguments)]
        environment = os.environ | {"KUBECACHEDIR": str(self.directory)}
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, env=environment)
        assert not check or done.returncode == 0, done.stderr
        return done

    def create_namespace(self, name):
        self.http.post("/api/v1/namespaces", json={"metadata": {"name": name}}).raise_for_status()

    def install_chart(self, namespace=OPERATOR_NAMESPACE, *settings):
        """Applies the CRD and the roles, and returns a token of the operator's service account."""
        self.create_namespace(namespace)
        chart = ["agentfolder", str(ROOT / "helm/agentfolder"), "--namespace", namespace]
        values = [word for setting in settings for word in ("--set", setting)]
        rendered = subprocess.check_output(["helm", "template", *chart, *values], text=True)
        wanted = [
            body
            for body in yaml.safe_load_all(rendered)
            if body and re.search("Role|ServiceAccount|CustomResourceDefinition", body["kind"])
        ]
        self.kubectl("apply", "-f", "-", stdin=yaml.safe_dump_all(wanted))
        eventually(lambda: self.http.get(kinds.AGENT.path(None)).is_success, "the CRD")
        return self.new_token(namespace)

    def new_token(self, namespace=OPERATOR_NAMESPACE):
        return self.kubectl("create", "token", "agentfolder", "-n", namespace).stdout.strip()

    def write_kubeconfig(self, path, token, server=None):
        config = yaml.safe_load(self.kubeconfig.read_text())
        config["users"][0]["user"]["token"] = token
        config["clusters"][0]["cluster"]["server"] = server or self.server
        path.write_text(json.dumps(config))
        return path

    def writes(self):
        """The API server's own count of writes to what the operator could write, Leases aside."""
        plurals = {kind.plural for kind in KINDS.values()} - {"leases"}
        counts = _WRITES.findall(self.http.get("/metrics").text)
        return sum(float(count) for plural, count in counts if plural in plurals)

    def _script(self, verb):
        command = ["bash", str(ROOT / "hack/controlplane.sh"), verb, str(self.directory)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
