"""The operator as a process of its own, started as a user would."""

import json
import os
import socket
import subprocess
import sys

import httpx
from prometheus_client.parser import text_string_to_metric_families

from agentfolder.controller.kinds import ALWAYS_WATCHED
from tests.support.cluster.control_plane import OPERATOR_NAMESPACE, eventually
from tests.support.cluster.faulty_proxy import FaultyProxy


class Operator:
    def __init__(self, directory, kubeconfig, *arguments, profiles=None, own=OPERATOR_NAMESPACE):
        directory.mkdir(parents=True, exist_ok=True)
        self._log = directory / "operator.log"
        self._kubeconfig = kubeconfig
        (directory / "profiles.json").write_text(json.dumps(profiles or {}))
        self._arguments = [*arguments, f"--profiles={directory}/profiles.json"]
        self._arguments += [f"--own-namespace={own}", "--log-level=debug"]
        self._http = httpx.Client(trust_env=False, timeout=30)
        self.process = None
        self.may_log_exceptions = False

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self._http.close()
        assert self.may_log_exceptions or '"exception"' not in self.log(), self.log()

    def launch(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._address = f"127.0.0.1:{probe.getsockname()[1]}"
        command = [sys.executable, "-m", "agentfolder", "operator", f"--listen={self._address}"]
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [*command, *self._arguments],
                env=os.environ | {"KUBECONFIG": str(self._kubeconfig)},
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    def start(self):
        self.launch()
        eventually(self._is_ready, self.log)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(timeout=30)

    def log(self):
        return self._log.read_text()

    def get(self, path):
        return self._http.get(f"http://{self._address}{path}")

    def metric(self, *names, **labels):
        """The sum of the matching samples of one scrape."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics").text)
            for sample in family.samples
            if sample.name in names and labels.items() <= sample.labels.items()
        )

    def passes(self):
        return self.metric("agentfolder_reconcile_total", result="success")

    def after_a_pass(self, action):
        """Run `action`, which must wake an Agent, and wait until the operator has dealt with it."""
        self.wait_until_idle()
        before = self.passes()
        action()
        eventually(lambda: self.passes() > before, "a pass")
        self.wait_until_idle()

    def wait_until_idle(self):
        work = ("agentfolder_queue_depth", "agentfolder_active_workers")
        eventually(lambda: self.metric(*work) == 0, "an empty queue")

    def _is_ready(self):
        assert self.process.poll() is None, self.log()
        try:
            return self.get("/readyz").is_success
        except httpx.TransportError:
            return False


class ReleasedOperator(Operator):
    """The operator of the Helm release "agentfolder", as its pod would start at this moment."""

    def __init__(self, directory, namespace):
        """`namespace` is the release's. The arguments, profiles and rights are the cluster's."""
        plane, pod = namespace.control_plane, namespace.template("agentfolder")["spec"]
        kubeconfig = directory / "kubeconfig"
        replaced = ("operator", "--listen", "--profiles")
        arguments = [each for each in pod["containers"][0]["args"] if not each.startswith(replaced)]
        super().__init__(directory, kubeconfig, *arguments, own=namespace.name)
        plane.write_kubeconfig(kubeconfig, plane.new_token(namespace.name))
        mounted = namespace.get("ConfigMap", pod["volumes"][0]["configMap"]["name"])
        (directory / "profiles.json").write_text(mounted["data"]["profiles.yaml"])


class ProxiedOperator(Operator):
    """An operator whose only way to the API server is a faulty proxy."""

    def __init__(self, directory, control_plane, token, *arguments, upstream=None, **options):
        super().__init__(directory, directory / "kubeconfig", *arguments, **options)
        self.proxy = FaultyProxy(control_plane, upstream)
        self._control_plane, self._token = control_plane, token

    def __enter__(self):
        """Launches it, and does not wait."""
        self.proxy.__enter__()
        self._control_plane.write_kubeconfig(self._kubeconfig, self._token, self.proxy.url)
        self.launch()
        return self

    def __exit__(self, *_):
        try:
            super().__exit__()
            assert self._token not in self.log(), "the operator has logged its own token"
            assert "Task was destroyed" not in self.log(), self.log()
        finally:
            self.proxy.__exit__()

    def leads(self):
        try:
            return self.metric("agentfolder_leader") == 1
        except httpx.TransportError:
            return False

    def heal(self):
        """End all faults, and wait for new watches."""
        self.proxy.fault = None
        self.proxy.cut()
        self.wait_until_watching()

    def wait_until_watching(self):
        eventually(self._is_ready, self.log)
        eventually(lambda: self.proxy.watches() == len(ALWAYS_WATCHED), "every watch")
