"""The operator's API client over a dictionary, for unit tests that need no API server.

It keeps what the operator relies on: resource versions, uids, generations and preconditions.
It merges no fields, so drift and defaults are left to the tests in tests/cluster.
"""

import copy
import itertools
from datetime import UTC, datetime

from agentfolder.controller.kinds import BY_NAME
from agentfolder.controller.kube.client import ConflictError, NotFoundError
from agentfolder.controller.kube.resources import Key, key_of
from agentfolder.plan.names import annotation
from agentfolder.plan.status.diagnosis import REVISION

# An empty set of fields reads as managing the whole object.
APPLIED_BY_US = {"manager": "agentfolder", "operation": "Apply", "fieldsV1": {}}


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class MemoryClient:
    def __init__(self):
        self.objects = {}
        self.writes = []
        """Each attempt, as `verb Kind`."""
        self.reads = []
        self.failures = {}
        """What a call raises, by its `verb Kind`."""
        self.documents = {}
        """What is served at paths that are no resource's."""
        self._versions = itertools.count(2)

    def put(self, manifest, namespace="team"):
        """Store an object as someone other than the operator would. Returns its key."""
        body = manifest | {"metadata": {"namespace": namespace} | manifest["metadata"]}
        key = key_of(BY_NAME[body["kind"]], body)
        self._store(key, body)
        return key

    async def get(self, key):
        self._attempt(self.reads, "get", key.kind)
        return copy.deepcopy(self.objects.get(key))

    async def list(self, kind, namespace, **_):
        self._attempt(self.reads, "list", kind)
        wanted = (kind, namespace)
        return [copy.deepcopy(body) for key, body in self.objects.items() if key[:2] == wanted]

    async def list_all(self, kind, namespace, _selector, trim):
        return [trim(kind, body) for body in await self.list(kind, namespace)]

    async def document(self, path, _media_type):
        self.reads.append(f"get {path}")
        if isinstance(answer := self.documents[path], Exception):
            raise answer
        return copy.deepcopy(answer)

    async def create(self, kind, body):
        self._attempt(self.writes, "create", kind)
        metadata = body["metadata"]
        name = metadata.get("name") or f"{metadata['generateName']}{len(self.objects)}"
        key = Key(kind, metadata["namespace"], name)
        if key in self.objects:
            raise ConflictError(409, "already exists")
        return self._store(key, body)

    async def replace(self, key, body):
        self._attempt(self.writes, "replace", key.kind)
        self._matching(key, body["metadata"])
        return self._store(key, body)

    async def apply(self, key, body):
        self._attempt(self.writes, "apply", key.kind)
        stored = self._matching(key, body["metadata"]) if key in self.objects else {}
        metadata = body["metadata"] | {"managedFields": [APPLIED_BY_US]}
        if revision := annotation(stored, REVISION):  # The Deployment controller's.
            metadata["annotations"] = metadata["annotations"] | {REVISION: revision}
        if stored.get("spec", {}).get("paused"):  # A person's field, which an apply leaves alone.
            body = body | {"spec": body["spec"] | {"paused": True}}
        return self._store(key, stored | body | {"metadata": metadata})

    async def merge(self, key, patch, subresource=""):
        self._attempt(self.writes, subresource or "merge", key.kind)
        return self._store(key, _merged(self._matching(key, patch["metadata"]), patch))

    async def set_field(self, key, version, field, value, subresource=""):
        self._attempt(self.writes, subresource or "set", key.kind)
        body = holder = copy.deepcopy(self._matching(key, {"resourceVersion": version}))
        *parents, name = field.split("/")[1:]
        for parent in parents:
            holder = holder[parent]
        holder[name] = value
        return self._store(key, body)

    async def delete(self, key, uid):
        self._attempt(self.writes, "delete", key.kind)
        self._matching(key, {"uid": uid})
        del self.objects[key]

    def _attempt(self, calls, verb, kind):
        calls.append(f"{verb} {kind.name}")
        if failure := self.failures.get(calls[-1]):
            raise failure

    def _matching(self, key, metadata):
        if key not in self.objects:
            raise NotFoundError(404, "not found")
        stored = self.objects[key]
        for field in metadata.keys() & {"resourceVersion", "uid"}:
            if metadata[field] != stored["metadata"][field]:
                raise ConflictError(409, f"its {field} has changed")
        return stored

    def _store(self, key, body):
        version = next(self._versions)
        before = self.objects.get(key, {"metadata": {"uid": f"uid-{version}", "generation": 0}})
        generation = before["metadata"]["generation"] + (body.get("spec", {}) != before.get("spec"))
        assigned = {
            "uid": before["metadata"]["uid"],
            "generation": generation,
            "creationTimestamp": before["metadata"].get("creationTimestamp", now()),
            "resourceVersion": str(version),
        }
        self.objects[key] = copy.deepcopy(body | {"metadata": body["metadata"] | assigned})
        return copy.deepcopy(self.objects[key])


def _merged(stored, patch):
    if not (isinstance(stored, dict) and isinstance(patch, dict)):
        return patch
    return stored | {name: _merged(stored.get(name), value) for name, value in patch.items()}
