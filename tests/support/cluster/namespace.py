"""One namespace of a control plane, seen as its user sees it."""

import copy
import json
from base64 import b64encode

from agentfolder.controller.kube.decoding import decode
from agentfolder.folder.files import Folder
from agentfolder.plan.configmaps import values_of
from agentfolder.plan.drift import MANAGER
from tests.support.cluster import kstatus
from tests.support.cluster.control_plane import KINDS, eventually
from tests.support.inputs import manifests


class Namespace:
    """A client for one namespace.

    On leaving, every status that its Agents ever had is held to the kstatus rules.
    """

    def __init__(self, control_plane, name):
        self.control_plane, self.name = control_plane, name
        self._http = control_plane.http

    def __enter__(self):
        self.control_plane.create_namespace(self.name)
        self._since = self._call("GET", "Agent")["metadata"]["resourceVersion"]
        return self

    def __exit__(self, *_):
        # The marker ends the replay of the namespace's history.
        self.apply(manifests.agent("end-of-test", folder=manifests.from_configmaps("none")))
        try:
            self._check_history()
        finally:
            self._call("DELETE", "Agent")

    def apply(self, *bodies):
        """As a GitOps tool would: fields that a body leaves out are removed."""
        for body in bodies:
            stored = self.try_apply(body)
            assert stored.is_success, stored.text
        return stored.json()

    def try_apply(self, body, **query):
        body = copy.deepcopy(body)
        if values := body.pop("stringData", None):
            body["data"] = {key: b64encode(text.encode()).decode() for key, text in values.items()}
        return self._http.patch(
            KINDS[body["kind"]].path(self.name, body["metadata"]["name"]),
            params={"fieldManager": "user", "force": "true", **query},
            headers={"Content-Type": "application/apply-patch+yaml"},
            content=json.dumps(body, ensure_ascii=False),
        )

    def create(self, body):
        return self._call("POST", body["kind"], json=body)

    def get(self, kind, name="desk"):
        response = self._http.get(KINDS[kind].path(self.name, name))
        return None if response.status_code == 404 else response.raise_for_status().json()

    def list(self, kind):
        defaults = {"kind": kind, "apiVersion": KINDS[kind].api_version}
        return [defaults | body for body in self._call("GET", kind)["items"]]

    def event_reasons(self):
        """The reasons of the operator's Events. The API server posts some too, about Services."""
        ours = (each for each in self.list("Event") if each["source"] == {"component": MANAGER})
        return sorted(event["reason"] for event in ours)

    def patch(self, kind, name, patch, subresource=""):
        media_type = "json-patch" if isinstance(patch, list) else "merge-patch"
        headers = {"Content-Type": f"application/{media_type}+json"}
        return self._call("PATCH", kind, name, subresource, headers=headers, json=patch)

    def delete(self, kind, name="desk"):
        self._call("DELETE", kind, name)

    def kubectl(self, *arguments, **options):
        return self.control_plane.kubectl("-n", self.name, *arguments, **options)

    def wait(self, kind, holds=bool, name="desk"):
        def probe():
            body = self.get(kind, name)
            return body if body and holds(body) else None

        return eventually(probe, lambda: f"{kind} {name}: {self.get(kind, name)}")

    def wait_gone(self, kind, name="desk"):
        eventually(lambda: self.get(kind, name) is None, f"the deletion of {kind} {name}")

    def status(self, reason, name="desk", holds=bool):
        """The status once it is about the current spec and has this reason."""

        def is_there(agent):
            status, ready = agent["status"], kstatus.conditions_of(agent).get("Ready", {})
            current = status["observedGeneration"] == agent["metadata"]["generation"]
            return current and ready["reason"] == reason and holds(status)

        return self.wait("Agent", is_there, name)["status"]

    def finish_rollout(self, name="desk"):
        """Write what the Deployment controller does once a kubelet has started the pods."""
        self.status("RollingOut", name)
        deployment = self.get("Deployment", name)
        counts = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
        status = dict.fromkeys(counts, deployment["spec"]["replicas"])
        status["observedGeneration"] = deployment["metadata"]["generation"]
        self.patch("Deployment", name, {"status": status}, "status")
        return self.status("Ready", name)

    def observe_deployment(self, name="desk"):
        """Write what the Deployment controller does once it has seen the spec: no pod is ready."""
        generation = self.get("Deployment", name)["metadata"]["generation"]
        status = {"observedGeneration": generation, "updatedReplicas": 0}
        self.patch("Deployment", name, {"status": status}, "status")

    def template(self, name="desk"):
        return self.wait("Deployment", name=name)["spec"]["template"]

    def wait_for_new_template(self, old, name="desk"):
        changed = self.wait("Deployment", lambda body: body["spec"]["template"] != old, name)
        return changed["spec"]["template"]

    def mounted_folder(self, name="desk"):
        """The folder that the Deployment's pods would find."""
        sources = self.template(name)["spec"]["volumes"][0]["projected"]["sources"]
        files, executable = {}, set()
        for source in (each["configMap"] for each in sources):
            values = values_of(self.get("ConfigMap", source["name"]))
            files |= {item["path"]: values[item["key"]] for item in source["items"]}
            executable |= {item["path"] for item in source["items"] if item.get("mode", 0) & 0o111}
        return Folder(files, frozenset(executable))

    def snapshots(self):
        return {
            body["metadata"]["name"] for body in self.list("ConfigMap") if body.get("immutable")
        }

    def _call(self, method, kind, name="", subresource="", **options):
        path = KINDS[kind].path(self.name, name) + (f"/{subresource}" if subresource else "")
        response = self._http.request(method, path, **options)
        assert response.is_success, response.text
        return response.json()

    def _check_history(self):
        latest = {}
        query = {"watch": "true", "resourceVersion": self._since}
        with self._http.stream("GET", KINDS["Agent"].path(self.name), params=query) as stream:
            for event in map(decode, _lines(stream.iter_bytes())):
                assert event["type"] != "ERROR", event
                agent = event["object"]
                if agent["metadata"]["name"] == "end-of-test":
                    return
                uid = agent["metadata"]["uid"]
                kstatus.check_successor(agent, latest.get(uid, agent))
                latest[uid] = agent


def _lines(chunks):
    """Split at line feeds alone: a JSON string may hold other line ends."""
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines


def codes(status, severity="error"):
    return [each["code"] for each in status.get("findings", []) if each["severity"] == severity]


def condition(status, kind):
    return kstatus.conditions_of({"status": status})[kind]
