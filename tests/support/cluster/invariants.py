"""The soak test's invariants: what holds at each moment of a history."""

from collections import defaultdict

from agentfolder.plan.names import LAST_GOOD, agent_of, annotation
from tests.support.cluster import kstatus
from tests.support.cluster.gate_invariants import GateChecker, VerdictChecker
from tests.support.cluster.pod_contents import is_test, mounted_by
from tests.support.cluster.random_edits import NAMES


class InvariantChecker:
    """Checks a history, event by event. `edits` tells what was the users' own doing."""

    def __init__(self, edits):
        self._edits = edits
        self._state = defaultdict(dict)
        self._first_owner = {}
        self._had_own_tokens = set()
        self._tokens = set()
        self._snapshots = {}
        self._lost = set()
        self._gates = {
            name: (GateChecker(name), VerdictChecker(name, edits.deleted)) for name in NAMES
        }

    def check(self, event):
        before = self._state[event.kind].pop(event.name, None)
        if event.type != "DELETED":
            self._state[event.kind][event.name] = event.body
        name = event.name if event.kind == "Agent" else agent_of(event.body["metadata"])
        for checker in self._gates.get(name, ()):
            checker.check(event, before)
        if event.kind == "Agent":
            self._agent(event, before)
        elif name and event.kind not in ("ReplicaSet", "Job", "Pod"):
            (owner,) = event.body["metadata"]["ownerReferences"]
            self._first_owner.setdefault(event.uid, owner["uid"])
            checks = {"Secret": self._secret, "ConfigMap": self._snapshot}
            checks.get(event.kind, self._deployment)(event, before)

    def _agent(self, event, before):
        kstatus.check_successor(event.body, before or event.body)
        if "tokensSecretRef" in event.body["spec"].get("a2a", {}):
            self._had_own_tokens.add(event.name)

    def _secret(self, event, before):
        if not event.name.endswith("-token"):
            return
        token = event.body["data"]["token"]
        if event.type == "DELETED":
            unwanted = event.name.removesuffix("-token") in self._had_own_tokens
            assert unwanted or self._was_asked_for(event), f"a token was lost: {event}"
        elif before and token != before["data"]["token"]:
            assert token in self._edits.tokens - self._tokens, f"a token was replaced: {event}"
        self._tokens.add(token)

    def _snapshot(self, event, _):
        self._snapshots[event.name] = event.body["data"]["instructions.md"]
        self._lost.discard(event.name)
        if event.type == "DELETED" and self._was_asked_for(event):
            self._lost.add(event.name)
        elif event.type == "DELETED":
            users = self._users_of(event.name)
            assert not users, f"a snapshot was deleted while {users} used it: {event}"

    def _deployment(self, event, before):
        (name,) = mounted_by(event.body)
        assert self._snapshots.get(name) in self._edits.valid_texts, f"invalid folder: {event}"
        if event.type != "DELETED" and not (before and mounted_by(before) == [name]):
            exists = name in self._state["ConfigMap"] or name in self._lost
            assert exists, f"the snapshot {name} is gone, and yet: {event}"

    def _was_asked_for(self, deletion):
        """A user deleted the object, or the Agent that it was made for."""
        agents = {body["metadata"]["uid"] for body in self._state["Agent"].values()}
        return deletion.uid in self._edits.deleted or self._first_owner[deletion.uid] not in agents

    def _users_of(self, snapshot):
        deployments = self._state["Deployment"].values()
        holders = [
            *deployments,
            *(each for each in self._state["ReplicaSet"].values() if self._makes_pods(each)),
            *(pod for pod in self._state["Pod"].values() if _serves(pod)),
        ]
        users = [each for each in holders if snapshot in mounted_by(each)]
        users += [each for each in deployments if _last_good_name(each) == snapshot]
        return [f"{each['kind']} {each['metadata']['name']}" for each in users]

    def _makes_pods(self, replica_set):
        """A deleted Deployment's controller may still make one, which is collected at once."""
        deployments = {each["metadata"]["uid"] for each in self._state["Deployment"].values()}
        owners = {owner["uid"] for owner in replica_set["metadata"].get("ownerReferences", ())}
        return replica_set["spec"]["replicas"] and owners & deployments


def _serves(pod):
    return pod["status"]["phase"] == "Running" and not is_test(pod)


def _last_good_name(deployment):
    return f"{deployment['metadata']['name']}-{annotation(deployment, LAST_GOOD)}-1"
