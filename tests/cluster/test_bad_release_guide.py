"""The commands of docs/guides/bad-release.md undo a bad edit, a bad commit and a bad upgrade."""

import json
import re
import shlex
from contextlib import contextmanager

import pytest
import yaml

from tests.support.cli.command_line import ROOT, run, run_script
from tests.support.cluster.control_plane import eventually
from tests.support.cluster.fake_kubelet import ended
from tests.support.cluster.namespace import Namespace
from tests.support.cluster.operator_process import Operator
from tests.support.inputs.chart import CHART
from tests.support.inputs.manifests import MODEL, agent, instructions

PAGE = (ROOT / "docs/guides/bad-release.md").read_text()
PIN, RELEASE, REVERT, ROLL_BACK_CHART = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
[FLEET] = re.findall(r"```text\n\$ agentfolder status -A\n(.*?)```", PAGE, re.DOTALL)
GIT = {"GIT_CONFIG_GLOBAL": "/dev/null", "EMAIL": "a@example.com"}
GIT |= {"GIT_AUTHOR_NAME": "A", "GIT_COMMITTER_NAME": "A"}


@pytest.fixture
def agents(control_plane, operator_kubeconfig):
    with Namespace(control_plane, "agents") as namespace:
        yield namespace


@pytest.fixture
def shell(agents, control_plane, tmp_path):
    """Runs lines of commands, those of agentfolder in this process, which saves its start."""
    cluster = {"KUBECONFIG": str(control_plane.kubeconfig), "KUBECACHEDIR": str(tmp_path)}

    def run_line(line):
        program, *arguments = shlex.split(line, comments=True)
        if program == "agentfolder":
            return run(*arguments, env=cluster).stdout
        if line.startswith("kubectl wait"):
            agents.finish_rollout("researcher")
        result = run_script(line, tmp_path, **cluster, **GIT)
        assert result.returncode == 0, line + result.stdout + result.stderr
        return result.stdout

    return lambda script: "".join(map(run_line, script.splitlines()))


@pytest.fixture
def released_operator(shell, operator_kubeconfig, tmp_path):
    """Starts the operator with the release's image and profiles, as its pod would."""

    @contextmanager
    def start():
        objects = yaml.safe_load_all(shell("helm get manifest agentfolder -n agentfolder"))
        by_kind = {each["kind"]: each for each in objects}
        [container] = by_kind["Deployment"]["spec"]["template"]["spec"]["containers"]
        wanted = ("--agent-image", "--namespace", "--max-concurrent-rollouts")
        flags = [flag for flag in container["args"] if flag.startswith(wanted)]
        profiles = yaml.safe_load(by_kind["ConfigMap"]["data"]["profiles.yaml"])
        with Operator(tmp_path / "operator", operator_kubeconfig, *flags, profiles=profiles):
            yield

    return start


def upgrade_chart(shell, tag, model):
    values = {
        "image": {"tag": tag},
        "profiles": {"default": {"defaults": {"model": MODEL | {"name": model, "check": True}}}},
        "maxConcurrentRollouts": 1,
        "watchNamespaces": ["agents"],
        "crds": {"install": False},
    }
    flags = "--install --create-namespace -n agentfolder -f -"
    shell(f"helm upgrade agentfolder {CHART} {flags} <<< '{json.dumps(values)}'")


def researcher(prompt):
    return agent("researcher", {"instructions.md": instructions(prompt)}, model=None)


def prompt_of(agents):
    return agents.mounted_folder("researcher").files["instructions.md"].decode().splitlines()[-1]


def roll_out(agents, manifest):
    agents.apply(manifest)
    return agents.finish_rollout(manifest["metadata"]["name"])["rollout"]["revision"]


def fleet(agents):
    login = {"KUBECONFIG": str(agents.control_plane.kubeconfig)}
    return run("status", "-A", env=login, status=None)


def without_names_and_ages(table):
    """Which of the Agents gets the one place is chance."""
    return [[*row[2:5], *row[6:7]] for row in map(str.split, table.splitlines())]


def start_a_refused_pod(agents, name):
    """Write what the controllers and a kubelet would, while the old pod goes on serving."""
    deployment = agents.get("Deployment", name)
    template, selector = deployment["spec"]["template"], deployment["spec"]["selector"]
    metadata = template["metadata"] | {"name": "refused"}
    replica_set = {"metadata": metadata, "spec": {"selector": selector, "template": template}}
    agents.create({"apiVersion": "apps/v1", "kind": "ReplicaSet", **replica_set})
    pod = agents.create({"apiVersion": "v1", "kind": "Pod", **template, "metadata": metadata})
    agents.patch("Pod", "refused", {"status": ended(pod, "Running", 77, "")}, "status")
    status = {"observedGeneration": deployment["metadata"]["generation"], "replicas": 2}
    agents.patch("Deployment", name, {"status": status}, "status")


def test_each_way_back(agents, shell, released_operator, tmp_path):
    upgrade_chart(shell, "good", MODEL["name"])
    with released_operator():
        roll_out(agents, agent("writer", model=None))
        roll_out(agents, researcher("Good."))
    templates = {name: agents.template(name) for name in ("researcher", "writer")}

    upgrade_chart(shell, "bad", "misspelt")
    with released_operator():
        [failed] = eventually(lambda: [n for n in templates if agents.template(n) != templates[n]])
        start_a_refused_pod(agents, failed)
        shown = without_names_and_ages(FLEET)
        eventually(
            lambda: without_names_and_ages(fleet(agents).stdout) == shown,
            lambda: fleet(agents).output,
        )
        assert fleet(agents).exit_code == 1

    shell(ROLL_BACK_CHART)
    with released_operator():
        agents.wait(
            "Deployment", lambda body: body["spec"]["template"] == templates[failed], failed
        )
        agents.delete("Pod", "refused")
        agents.finish_rollout(failed)
        eventually(lambda: "RolloutQueued" not in fleet(agents).stdout, "an empty queue")
        assert fleet(agents).exit_code == 0
        assert {name: agents.template(name) for name in templates} == templates
        pin_and_release(agents, shell)
        revert_a_commit(agents, shell, tmp_path)


def pin_and_release(agents, shell):
    roll_out(agents, researcher("Bad."))
    assert "-Good.\n+Bad.\n" in shell(PIN)
    agents.apply(researcher("Fixed."))
    agents.status("Ready", "researcher")
    assert prompt_of(agents) == "Good."
    shell(RELEASE)
    assert prompt_of(agents) == "Fixed."


def revert_a_commit(agents, shell, directory):
    def sync():
        return roll_out(agents, json.loads(shell("git -C remote.git show main:agent.json")))

    shell("git init --bare -b main remote.git; git init -b main; git remote add origin remote.git")
    revisions = []
    for prompt in ("Better.", "Worse."):
        (directory / "agent.json").write_text(json.dumps(researcher(prompt)))
        shell("git add agent.json; git commit -m Edit; git push -u origin main")
        revisions.append(sync())
    shell(REVERT)
    assert (sync(), prompt_of(agents)) == (revisions[0], "Better.")
