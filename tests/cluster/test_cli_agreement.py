"""`validate -f`, `render` and `pack` agree with the operator and the API server."""

import json
import random

import yaml

from agentfolder.cli.manifests.packing import agent_for, configmaps_for
from agentfolder.cli.manifests.reading import MAX_CONFIGMAP_BYTES
from agentfolder.folder.disk import read_directory
from agentfolder.folder.files import Folder
from tests.support.cli.command_line import (
    EXAMPLES,
    MODEL,
    awkward_folder,
    documents,
    of_kind,
    run,
    write_folder,
)
from tests.support.cli.example_manifests import FOLDERS, kustomized, packed, templated
from tests.support.inputs.folder_cases import CASES, files_of
from tests.support.inputs.folder_reports import as_bytes
from tests.support.inputs.manifests import agent, from_configmaps, secret

PROFILES = {
    "strict": {
        "defaults": {"storage": {"size": "2Gi"}},
        "limits": {"permissions": [], "maxReplicas": 1},
    }
}


def examples():
    texts = [*map(packed, FOLDERS), kustomized(), templated()]
    texts.append((EXAMPLES / "inline/agent.yaml").read_text())
    return [item for text in texts for item in documents(text)]


def cases():
    for number, case in enumerate(CASES):
        folder = Folder({path: as_bytes(content) for path, content in files_of(case).items()})
        if max(map(len, folder.files.values()), default=0) > MAX_CONFIGMAP_BYTES:
            continue  # The API server refuses it, so the operator never sees it.
        name = f"case{number}"
        yield from (configmaps := configmaps_for(folder, name, None))
        references = [{"name": each["metadata"]["name"]} for each in configmaps]
        yield agent_for(
            name, None, references, folder.digest(), {"model": agent()["spec"]["model"]}
        )


def test_findings_are_the_same_for_all_examples_and_cases(ns, tmp_path):
    manifests = [
        secret("llm", other="x"),
        secret("search", token="x"),
        secret("echo-bootstrap", token="x"),
        *examples(),
        *cases(),
        agent("limited", profile="strict", allowShell=True, replicas=2),
        agent("unknown-profile", profile="none"),
        agent("waiting", folder=from_configmaps("absent")),
    ]
    ns.apply(*manifests)
    (tmp_path / "profiles.yaml").write_text(yaml.dump({"profiles": PROFILES}))
    flags = ("-n", ns.name, "--profiles", tmp_path / "profiles.yaml", "-o", "json")
    text = yaml.dump_all(manifests, Dumper=yaml.CSafeDumper)

    verdicts = json.loads(run("validate", "-f", "-", *flags, input=text, status=1).stdout)

    assert len(verdicts) == len(of_kind("Agent", manifests)) > len(CASES)
    for verdict in verdicts:
        expected = [{k: v for k, v in f.items() if v is not None} for f in verdict["findings"]]
        ns.wait(
            "Agent",
            lambda body, expected=expected: (
                body["status"]["observedGeneration"] == 1
                and body["status"].get("findings", []) == expected[:50]
            ),
            verdict["subject"].partition("/")[2],
        )


def test_render_shows_the_pods_and_objects_that_the_operator_makes(ns):
    manifests = packed("ollie", "-n", ns.name)
    ns.kubectl("apply", "-f", "-", stdin=manifests)
    ns.status("RollingOut", "planner")
    rendered = documents(run("render", "-f", "-", input=manifests).stdout)
    assert all(ns.get(item["kind"], item["metadata"]["name"]) for item in rendered)
    [deployment] = of_kind("Deployment", rendered)
    stored = ns.try_apply(deployment, dryRun="All").json()
    assert stored["spec"]["template"]["spec"] == ns.template("planner")["spec"]


def test_a_large_awkward_folder_arrives_through_a_plain_apply(ns, tmp_path):
    files = {f".data/{n}.bin": random.Random(n).randbytes(100_000) for n in range(4)}
    files |= {f".data/{n}.html": '<a href="&">\n' * 6000 for n in range(4)}
    folder = write_folder(awkward_folder(tmp_path), files)
    result = run("pack", folder, *MODEL)
    assert result.stderr == ""

    ns.kubectl("apply", "-f", "-", stdin=result.stdout)

    ns.status("RollingOut", "helper")
    assert ns.mounted_folder("helper") == read_directory(folder)[0]
