"""The soak test's end state: how a namespace differs from what its Agents' specs lead to."""

import json
from collections import defaultdict

from agentfolder.api.callers import token_digest
from agentfolder.api.status import Revision
from agentfolder.plan.agent import DEFAULT_IMAGE, OperatorSettings
from agentfolder.plan.configmaps import values_of
from agentfolder.plan.names import CALLERS_KEY, HISTORY, READY_MARKERS, agent_of, annotation
from agentfolder.plan.objects.network_policy import egress_policy, network_policy
from agentfolder.plan.preview import preview
from agentfolder.plan.rendering import SecretState, render_decision
from agentfolder.plan.revisions.decision import Decision
from agentfolder.plan.revisions.history import History
from agentfolder.plan.revisions.ready_markers import ReadyMarkers
from tests.support.cluster import kstatus
from tests.support.cluster.control_plane import KINDS
from tests.support.cluster.expected_revision import ExpectedRevision
from tests.support.cluster.fake_kubelet import GRADER
from tests.support.cluster.pod_contents import end_of, is_test, revision_in

_OWNED = (
    *("ConfigMap", "Secret", "Deployment", "Service", "PersistentVolumeClaim"),
    *("PodDisruptionBudget", "NetworkPolicy", "Ingress", "Job", "Pod"),
)


def differences(ns):
    """How the namespace differs from what its Agents and their inputs render to."""
    agents = {body["metadata"]["name"]: body for body in ns.list("Agent")}
    inputs, outputs = [], defaultdict(dict)
    for body in (body for kind in _OWNED for body in ns.list(kind)):
        if owner := agent_of(body["metadata"]):
            outputs[owner][_key(body)] = body
        else:
            inputs.append(body)
    for owner in outputs.keys() - agents.keys():
        yield from (f"{key} is an orphan" for key in _without_claims(outputs[owner]))
    for name, agent in agents.items():
        yield from (f"{name}: {each}" for each in _agent_differences(agent, inputs, outputs[name]))


def _agent_differences(agent, inputs, live):
    if agent["status"]["observedGeneration"] != agent["metadata"]["generation"]:
        yield "the status is about an older spec"
        return
    asked = _preview(agent, agent["spec"], inputs)
    expected = ExpectedRevision(agent, asked, live)
    yield from _status_differences(agent, asked, expected, live)
    yield from _caller_differences(agent, inputs, live)
    yield from _job_differences(live)
    yield from _snapshot_differences(expected, live)
    if expected.running:
        yield from _running_differences(agent, inputs, expected, live)
    elif expected.deployed:
        yield from _access_differences(agent, asked, live)


def _status_differences(agent, asked, expected, live):
    status, report = agent["status"], asked.plan.folder.report
    if (reported := kstatus.conditions_of(agent)["Ready"]["reason"]) != expected.reason:
        yield f"the reason is {reported}, not {expected.reason}"
    elif reported == "TestsFailed" and status["findings"][0]["path"] != GRADER:
        yield "the findings do not name the grader"
    if report and status.get("folder", {}).get("digest") != report.digest:
        yield "the status is about an older folder"
    counts = live.get(("Deployment", agent["metadata"]["name"]), {}).get("status", {})
    if any(status[count] != counts.get(count, 0) for count in ("replicas", "readyReplicas")):
        yield "the status counts other pods than the Deployment"
    serving = [expected.entries[each].get("digest") for each in expected.served[:1]]
    if [status.get("servingDigest")] != (serving or [None]):
        yield "servingDigest is not that of the last revision that served"


def _caller_differences(agent, inputs, live):
    """Every generated Secret has today's callers, whether or not anything can be rendered."""
    (tokens,) = (values_of(body) for body in inputs if _key(body) == ("Secret", "shared"))
    names = [each["name"] for each in agent["spec"].get("a2a", {}).get("callers", ())]
    callers = [{"name": name, "tokenDigest": token_digest(tokens[name])} for name in names]
    for key in (key for key in live if key[0] == "Secret"):
        values = values_of(live[key])
        wanted = {"callers": callers, "adminTokenDigest": token_digest(values["adminToken"])}
        if json.loads(values[CALLERS_KEY]) != {"version": 1, **wanted}:
            yield f"{key} has other callers than the spec"


def _job_differences(live):
    jobs = [name for kind, name in live if kind == "Job"]
    pods = [body for (kind, _), body in live.items() if kind == "Pod" and is_test(body)]
    codes = [end_of(pod).get("exitCode") for pod in pods]
    if (len(jobs), codes) not in ((0, []), (1, [1])):
        yield f"more than one failed Job is left: {jobs}, whose pods have ended with {codes}"


def _snapshot_differences(expected, live):
    mounted = {revision_in(body).snapshot for (kind, _), body in live.items() if kind == "Pod"}
    stored = {name for kind, name in live if kind == "ConfigMap"}
    yield from (f"{name} is left over" for name in stored - mounted - expected.snapshots)


def _access_differences(agent, asked, live):
    """`allowFrom`, `allowTo` and `expose` follow the spec while the pods are left as they are."""
    name, spec = agent["metadata"]["name"], agent["spec"]
    policy = live.get(("NetworkPolicy", name), {}).get("spec")
    yield from _mismatches(
        (network_policy(asked.plan.workload) or {}).get("spec"), policy, "policy"
    )
    wanted = egress_policy(name, asked.plan.workload.agent.spec.allow_to) or {}
    policy = live.get(("NetworkPolicy", f"{name}.egress"), {})
    yield from _mismatches(wanted.get("spec"), policy.get("spec"), "egress policy")
    # A route is not opened to a Service that a user has deleted.
    is_in_doubt = "expose" in spec and ("Service", name) not in live
    if (("Ingress", name) in live) != ("expose" in spec) and not is_in_doubt:
        yield "the Ingress does not follow expose"


def _running_differences(agent, inputs, expected, live):
    running = expected.running
    is_recorded = running in expected.entries and ("ConfigMap", running.snapshot) in live
    if expected.deployed != running or not is_recorded:
        yield f"{expected.deployed} is deployed, and {running} should be, with its snapshot"
        return
    previewed = _preview(agent, _spec_of(agent, expected, live), inputs)
    if not agent["spec"].get("suspend"):
        if expected.served[:1] != [running]:
            yield "the revision that runs is not the last that served"
        if agent["status"].get("servingDigest") != previewed.plan.folder.report.digest:
            yield "servingDigest is not that of the folder that runs"
    yield from _object_differences(agent, previewed, expected.entries[running]["revision"], live)


def _spec_of(agent, expected, live):
    """The spec that would give the running revision, with no gate and no pin."""
    running, spec = expected.running, dict(agent["spec"])
    data = live["ConfigMap", running.snapshot]["data"]
    spec["folder"] = {"files": {key.replace("__", "/"): text for key, text in data.items()}}
    if spec.pop("pinRevision", None) or running != expected.wanted:
        spec.pop("tests", None)
        spec["model"] = expected.entries[running]["modelSpec"]
        spec["runtime"] = {} if running.image == DEFAULT_IMAGE else {"image": running.image}
    return spec


def _preview(agent, spec, inputs):
    metadata = {key: agent["metadata"][key] for key in ("name", "namespace", "uid")}
    manifest = {"apiVersion": KINDS["Agent"].api_version, "kind": "Agent", "metadata": metadata}
    return preview(manifest | {"spec": spec}, inputs, OperatorSettings())


def _object_differences(agent, previewed, number, live):
    plan, wanted = previewed.plan, set(map(_key, previewed.objects))
    others = {key for key in live if key[0] not in ("ConfigMap", "Job", "Pod")} - wanted
    if "allowFrom" in agent["spec"] and any(kind == "Job" for kind, _ in live):
        wanted.add(("NetworkPolicy", f"{agent['metadata']['name']}.test"))
    yield from (f"{key} is left over" for key in _without_claims(others - wanted))
    if missing := wanted - live.keys():
        yield f"{missing} is missing"
        return
    # With the stored values, the Secret and the fingerprint must match too.
    decision = Decision(plan, serve=plan, history=_history_of(agent), chosen=number)
    for body in render_decision(decision, _state_of(live["Secret", plan.workload.secret_name])):
        yield from _mismatches(body, live[_key(body)], body["kind"])


def _history_of(agent):
    revisions = tuple(map(Revision.model_validate, agent["status"]["history"]))
    return History(revisions, retest=agent["status"]["rollout"].get("retest", ""))


def _state_of(secret):
    markers = frozenset(annotation(secret, READY_MARKERS).split())
    values = {key: value for key, value in values_of(secret).items() if key not in markers}
    return SecretState(values, ReadyMarkers(markers, markers), annotation(secret, HISTORY))


def _mismatches(wanted, stored, path):
    """The API server adds defaults, and leaves out what is empty."""
    if isinstance(wanted, dict) and isinstance(stored, dict):
        for field, value in wanted.items():
            yield from _mismatches(value, stored.get(field), f"{path}.{field}")
    elif isinstance(wanted, list) and isinstance(stored, list) and len(wanted) == len(stored):
        for index, pair in enumerate(zip(wanted, stored, strict=True)):
            yield from _mismatches(*pair, f"{path}[{index}]")
    elif wanted != stored and (wanted or stored):
        yield f"{path} is {stored!r}, not {wanted!r}"


def _key(body):
    return body["kind"], body["metadata"]["name"]


def _without_claims(keys):
    return [key for key in keys if key[0] != "PersistentVolumeClaim"]
