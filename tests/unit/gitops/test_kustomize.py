import re
import shutil

import pytest
import yaml

from agentfolder.api.crd import crd
from agentfolder.folder.disk import read_directory
from tests.support.cli.command_line import (
    awkward_folder,
    documents,
    of_kind,
    run,
    unpacked,
    write_folder,
)
from tests.support.cli.example_manifests import KUSTOMIZATION, kustomized

CONFIGURATION = yaml.safe_load((KUSTOMIZATION / "name-references.yaml").read_text())
CONFIGURED = {
    field["path"]: target["kind"]
    for target in CONFIGURATION["nameReference"]
    for field in target["fieldSpecs"]
}
# Every other field that is called a name refers to an object.
NOT_REFERENCES = re.compile(
    r".*/(model|env|callers|serviceAccount|sidecars|ports|volumes|volumeMounts)/name"
    r"|.*/(containerName|sectionName)"
)


def fields(schema, path="spec"):
    """Each field's path as kustomize spells it, with its schema."""
    yield path, schema
    for name, inner in schema.get("items", schema).get("properties", {}).items():
        yield from fields(inner, f"{path}/{name}")


FIELDS = dict(
    fields(crd()["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"])
)


@pytest.fixture
def copy(tmp_path, monkeypatch):
    shutil.copytree(KUSTOMIZATION, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_example_is_valid_and_an_edit_changes_the_agent(copy):
    before = kustomized(copy)
    run("validate", "-f", "-", input=before)
    with (copy / "agent/instructions.md").open("a") as file:
        file.write("Smile.\n")
    after = documents(kustomized(copy))
    assert unpacked(after) == read_directory(copy / "agent")[0]
    assert of_kind("Agent", after) != of_kind("Agent", documents(before))


def test_the_generator_is_what_pack_writes(copy):
    written = run("pack", "agent", "--kustomize").stdout
    assert (copy / "kustomization.yaml").read_text().endswith(written)


def test_awkward_files_survive_the_generator(copy):
    folder = awkward_folder(copy / "odd")
    generator = run("pack", "odd", "--kustomize", "--name", "greeter").stdout
    head = "resources: [agent.yaml]\nconfigurations: [name-references.yaml]\n"
    write_folder(copy, {"kustomization.yaml": head + generator})
    assert unpacked(documents(kustomized(copy))) == read_directory(folder)[0]


def test_a_path_that_kustomize_cannot_read_is_refused(copy):
    write_folder(copy, {"agent/skills/first-day/a=b.txt": ""})
    assert (
        "rename agent/skills/first-day/a=b" in run("pack", "agent", "--kustomize", status=1).stderr
    )


def test_every_reference_in_the_crd_is_configured():
    names = {path for path in FIELDS if path.endswith(("/name", "Name"))}
    references = {path for path in names if not NOT_REFERENCES.fullmatch(path)}
    # A volume's other sources pass through the CRD without a schema.
    assert CONFIGURED.keys() == references | {"spec/pod/volumes/persistentVolumeClaim/claimName"}


def spec_with(value_for):
    spec = {}
    for path, kind in CONFIGURED.items():
        *parents, leaf = path.split("/")
        holder = spec
        for depth, step in enumerate(parents[1:], start=2):
            is_list = FIELDS.get("/".join(parents[:depth]), {}).get("type") == "array"
            holder = holder.setdefault(step, [{}])[0] if is_list else holder.setdefault(step, {})
        holder[leaf] = value_for(kind)
    return spec


def test_kustomize_renames_every_configured_reference(copy):
    [agent] = documents((copy / "agent.yaml").read_text())
    agent["spec"] = spec_with(str.lower)
    targets = [
        {"apiVersion": "v1", "kind": kind, "metadata": {"name": kind.lower()}}
        for kind in set(CONFIGURED.values())
    ]
    kustomization = "resources: [all.yaml]\nconfigurations: [name-references.yaml]\nnamePrefix: a-"
    files = {"all.yaml": yaml.dump_all([agent, *targets]), "kustomization.yaml": kustomization}
    [built] = of_kind("Agent", documents(kustomized(write_folder(copy, files))))
    assert built["spec"] == spec_with(lambda kind: f"a-{kind.lower()}")
