"""A fake kubelet, whose pods start, crash, pass or fail by what their folder and model say."""

import json
import threading
import time
import zlib

from tests.support.cluster.control_plane import KINDS
from tests.support.cluster.pod_contents import end_of, is_test, revision_in, threshold_in

CRASH = "Crash at start."
"""Pods whose folder says this do not become ready, until the kubelet has healed."""
OUTAGE = "Meet an outage."
"""Nor can the tests of such a folder run."""
WRONG, HALF_RIGHT = "Answer wrongly.", "Answer half of it."
WEAK_MODEL, MISSPELT_MODEL = "weak", "larg"
GRADER = "evals/greeting/graders/greets.md"


def passes(text, model, threshold):
    """The verdict on a folder's instructions and a model."""
    score = 0 if WRONG in text else 0.5 if HALF_RIGHT in text or model == WEAK_MODEL else 1
    return score >= threshold


class Kubelet:
    """Starts a pod once its folder exists, ends test pods, and removes deleted ones."""

    def __init__(self, ns, history):
        self._ns, self._history = ns, history
        self.is_healed = False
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
        elif status := self._next_status(pod):
            # With the version, so that a container ends only once.
            metadata = {"resourceVersion": pod["metadata"]["resourceVersion"]}
            headers = {"Content-Type": "application/merge-patch+json"}
            patch = {"metadata": metadata, "status": status}
            http.patch(f"{path}/status", headers=headers, json=patch)

    def _next_status(self, pod):
        revision = revision_in(pod)
        snapshot = self._history.current("ConfigMap").get(revision.snapshot)
        if pod["status"]["phase"] != "Pending" or end_of(pod) or not snapshot:
            return None
        text = snapshot["data"]["instructions.md"]
        if is_test(pod):
            return self._end_of_tests(pod, text, revision.model)
        if revision.model == MISSPELT_MODEL:
            return ended(pod, "Running", 77, _finding("ModelRejected", "spec.model.name", None))
        if CRASH in text and not self.is_healed:
            return None
        return {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}

    def _end_of_tests(self, pod, text, model):
        if OUTAGE in text and not self.is_healed:
            code, message = 69, _finding("ModelUnavailable", "spec.model", None)
        elif passes(text, model, threshold_in(pod)):
            code, message = 0, ""
        else:
            code, message = 1, _finding("GraderFailed", GRADER, 3)
        has_sidecar = zlib.crc32(pod["metadata"]["name"].encode()) % 3 == 0
        phase = "Running" if has_sidecar else "Failed" if code else "Succeeded"
        return ended(pod, phase, code, message)


def _finding(code, path, line):
    finding = {"severity": "error", "code": code, "path": path, "line": line, "message": "no"}
    return json.dumps({"findings": [finding]})


def ended(pod, phase, code, message):
    (container,) = pod["spec"]["containers"]
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    end = {"exitCode": code, "message": message, "startedAt": now, "finishedAt": now}
    status = {"name": container["name"], "image": container["image"], "imageID": ""}
    status |= {"ready": False, "started": False, "restartCount": 0, "state": {"terminated": end}}
    return {"phase": phase, "containerStatuses": [status]}
