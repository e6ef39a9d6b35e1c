"""`status` without a name lists Agents, worst first. The tests write the statuses themselves."""

import json

import pytest

from agentfolder.folder.findings import error, warning
from agentfolder.plan.reasons import STALLED_REASONS, Reason
from agentfolder.plan.status.conditions import ReasonAndMessage, conditions
from agentfolder.plan.status.findings import finding_json, summary
from tests.support.cli.command_line import run
from tests.support.cli.revisions import TIME, revision
from tests.support.cluster.namespace import Namespace
from tests.support.inputs.manifests import agent

TYPO = error("UnknownTool", "instructions.md", 4, "no such tool")
QUEUED = warning("RolloutQueued", "spec", None, "it waits")
UNUSED = warning("UnusedFile", "notes.md", None, "not read")
SERVING = [revision(3, "Serving")]


def add(ns, name, reason, *findings, pods=1, history=SERVING, **spec):
    """An Agent with a status, whose last error gives the reason."""
    stored = ns.apply(agent(name, **spec))
    errors = [finding for finding in findings if finding.severity == "error"]
    message = summary(errors[-1]) if errors else "as it is"
    ready = ReasonAndMessage(Reason(reason), message, reason in STALLED_REASONS)
    status = {
        "observedGeneration": stored["metadata"]["generation"],
        "conditions": conditions(stored, ready, None, pods, TIME),
        "findings": [finding_json(finding) for finding in findings],
        "errors": len(errors),
        "warnings": len(findings) - len(errors),
        "replicas": pods,
        "readyReplicas": pods,
        "history": history,
    }
    ns.patch("Agent", name, {"status": status}, "status")


def show(ns, *flags, status=0, **variables):
    where = () if "-A" in flags else ("-n", ns.name)
    env = {"KUBECONFIG": str(ns.control_plane.kubeconfig), **variables}
    return run("status", *where, *flags, env=env, status=status)


def rows(result):
    """Each row without its age."""
    cells = (line.split(maxsplit=5) for line in result.stdout.splitlines())
    return [" ".join(row[:4] + row[5:]) for row in cells]


def test_the_worst_come_first_over_all_pages(unwatched, monkeypatch):
    ns = unwatched
    add(ns, "a", "Suspended", UNUSED, pods=0, suspend=True)
    add(ns, "b", "Ready", pinRevision=3)
    add(ns, "c", "Ready", pods=0, replicas=0)
    add(ns, "d", "Ready", history=None)  # As 0.1.0 wrote it.
    add(ns, "e", "Ready", UNUSED, QUEUED)
    add(ns, "f", "Ready", pods=0)
    add(ns, "g", "RollingOut", UNUSED, history=[revision(4, "RollingOut"), *SERVING])
    ns.apply(agent("h"))
    add(ns, "i", "Ready", QUEUED)
    ns.apply(agent("i", replicas=0))
    add(ns, "j", "SecretNotFound", error("SecretNotFound", "spec.env", None, "gone"))
    add(ns, "k", "ProfileViolation", TYPO, error("Locked", "spec.model", None, "locked"))
    add(ns, "l", "CrashLoop", error("CrashLoop", "pod", None, "stops"), pods=0, history=None)
    monkeypatch.setattr("agentfolder.cli.cluster.client.PAGE_SIZE", 5)

    result = show(ns, status=1)

    unseen = "the operator has not seen this version yet"
    assert [row.partition(";")[0] for row in rows(result)] == [
        "NAME REASON REVISION PODS FINDING",
        "l CrashLoop - 0/0 [CrashLoop] pod: stops",
        "k ProfileViolation 3 1/1 [Locked] spec.model: locked",
        "j SecretNotFound 3 1/1 [SecretNotFound] spec.env: gone",
        f"h NotObserved - 0/0 {unseen}",
        f"i NotObserved 3 1/1 {unseen}",
        "g RollingOut 3->4 1/1 as it is",
        "f Ready 3 0/0",
        "e Ready 3 1/1 [RolloutQueued] spec: it waits",
        "b Ready 3,pinned 1/1",
        "c Ready 3 0/0",
        "d Ready - 1/1",
        "a Suspended 3 0/0 [UnusedFile] notes.md: not read",
    ]
    assert result.stderr.startswith("12 Agents: 1 CrashLoop, 1 ProfileViolation, ")
    for entry in json.loads(show(ns, "-o", "json", status=1).stdout):
        assert entry["ready"] == (entry["name"] <= "f")
        show(ns, entry["name"], status=0 if entry["ready"] else 1)


def test_all_namespaces_as_json(unwatched):
    add(unwatched, "desk", "Ready")
    with Namespace(unwatched.control_plane, f"{unwatched.name}-b") as other:
        add(other, "desk", "FolderInvalid", TYPO)
        show(unwatched)
        assert show(unwatched, "-A", status=1).stdout.splitlines()[1].startswith(f"{other.name} ")
        worst, best = json.loads(show(unwatched, "-A", "-o", "json", status=1).stdout)
        assert worst == json.loads(show(other, "desk", "-o", "json", status=1).stdout)
        assert worst == {
            "namespace": other.name,
            "name": "desk",
            "ready": False,
            "stalled": True,
            "reason": "FolderInvalid",
            "message": "instructions.md:4: no such tool",
            "since": TIME,
            "created": other.get("Agent")["metadata"]["creationTimestamp"],
            "revision": 3,
            "nextRevision": None,
            "pinnedRevision": None,
            "replicas": 1,
            "readyReplicas": 1,
            "errors": 1,
            "warnings": 0,
            "finding": TYPO._asdict(),
        }
    assert (best["namespace"], best["finding"]) == (unwatched.name, None)


def test_a_finding_is_one_harmless_line_that_only_a_terminal_cuts(unwatched, monkeypatch):
    message = "one\ntwo\t\x1b[2J\u2028" + "x" * 200
    add(unwatched, "desk", "FolderInvalid", error("Odd", "a\rb", None, message))
    escaped = r"[Odd] a\rb: one\ntwo\t\u001b[2J\u2028xxx"

    _, piped = show(unwatched, status=1, COLUMNS="60").stdout.splitlines()
    assert escaped in piped and piped.endswith("x" * 200)

    monkeypatch.setattr("agentfolder.cli.commands.status.is_terminal", lambda: True)
    _, wide = show(unwatched, status=1, COLUMNS="120").stdout.splitlines()
    assert wide == f"{piped[:117]}..."
    _, row, below = show(unwatched, status=1, COLUMNS="60").stdout.splitlines()
    assert piped.startswith(row) and below.startswith(f"  {escaped}") and len(below) == 60


def test_no_agents_is_no_failure(unwatched):
    result = show(unwatched)
    assert result.stdout == "" and f'No Agents in namespace "{unwatched.name}"' in result.stderr
    assert "No Agents in any namespace" in show(unwatched, "-A").stderr
    assert json.loads(show(unwatched, "-o", "json").stdout) == []


def test_a_tenant_is_told_to_list_one_namespace(unwatched, tmp_path):
    ns = unwatched
    ns.kubectl("create", "serviceaccount", "tenant")
    token = ns.kubectl("create", "token", "tenant").stdout.strip()
    login = ns.control_plane.write_kubeconfig(tmp_path / "config", token)
    result = show(ns, "-A", "--kubeconfig", login, status=1)
    assert "at the cluster scope" in result.stderr and "one namespace with -n" in result.stderr


def test_a_cluster_without_the_crd_is_not_taken_for_an_empty_one(unwatched, monkeypatch):
    monkeypatch.setattr("agentfolder.cli.cluster.client.AGENTS_API", "/apis/absent.example.com/v1")
    assert "install the agentfolder chart" in show(unwatched, "-A", status=1).stderr


@pytest.mark.parametrize("more", [["desk"], ["-n", "shop"]])
def test_all_namespaces_takes_no_name_or_namespace(more):
    assert "-A" in run("status", "-A", *more, status=2).stderr.splitlines()[-1]
