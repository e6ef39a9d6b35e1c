"""A shared directory is packed into ConfigMaps that are the same for every agent."""

import json
from pathlib import Path

import pytest

from tests.support.cli.command_line import (
    INSTRUCTIONS,
    MODEL,
    documents,
    of_kind,
    run,
    unpacked,
    write_folder,
)
from tests.support.cli.example_manifests import KUSTOMIZATION, kustomized

SKILL = "---\ndescription: Our tone.\n---\nBe kind.\n"
WITH = ("--with", "shared/tone:skills/tone")


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"helper/instructions.md": INSTRUCTIONS, "desk/CLAUDE.md": "Help."}
    write_folder(tmp_path, files | {"shared/tone/SKILL.md": SKILL, "shared/tone/run.sh": "#!"})
    Path("shared/tone/run.sh").chmod(0o755)


def shared_in(*arguments):
    configmaps = of_kind("ConfigMap", documents(run("pack", *arguments).stdout))
    return [each for each in configmaps if each["metadata"]["name"].startswith("shared.")]


@pytest.mark.parametrize("count", [1, 2])
def test_the_objects_do_not_depend_on_the_agent_the_path_or_the_working_directory(
    count, monkeypatch
):
    write_folder(Path("shared/tone"), {f"{n}.txt": "a" * 200_000 for n in range(count)})
    first = shared_in("helper", *WITH)
    assert [each["metadata"]["labels"] for each in first] == [
        {"agentfolder.dev/packed": "true"}
    ] * count
    assert shared_in("helper", *WITH, "--with", "shared/tone:skills/again") == first
    monkeypatch.chdir("shared/tone")
    assert shared_in("../../desk", "--with", ".:.claude/skills/voice") == first
    assert shared_in(".", "--shared") == first


def test_applying_one_agent_after_an_edit_leaves_the_other_valid():
    flags = {"helper": WITH, "desk": ("--with", "shared/tone:.claude/skills/tone")}
    outputs = [run("pack", name, *each, *MODEL).stdout for name, each in flags.items()]
    write_folder(Path("shared/tone"), {"SKILL.md": f"{SKILL}Be brief.\n"})
    outputs.append(run("pack", "helper", *WITH, *MODEL).stdout)
    cluster = {(o["kind"], o["metadata"]["name"]): o for text in outputs for o in documents(text)}
    run("validate", "-f", "-", input=json.dumps({"kind": "List", "items": [*cluster.values()]}))


def test_two_directories_with_one_name_stay_apart():
    write_folder(Path("legal/tone"), {"SKILL.md": f"{SKILL}Be exact.\n"})
    flags = (*WITH, "--with", "legal/tone:skills/legal")
    folder = unpacked(documents(run("pack", "helper", *flags).stdout))
    assert folder.files["skills/tone/SKILL.md"] != folder.files["skills/legal/SKILL.md"]
    [generators] = documents(run("pack", "helper", *flags, "--kustomize").stdout)
    assert len({each["name"] for each in generators["configMapGenerator"]}) == 3


def test_two_agents_fit_into_one_kustomization(tmp_path):
    outputs = {
        "tone.yaml": ("shared/tone", "--shared"),
        "helper.yaml": ("helper", *WITH, "--omit-shared", *MODEL),
        "desk.yaml": ("desk", "--with", "shared/tone:.claude/skills/tone", "--omit-shared", *MODEL),
    }
    write_folder(tmp_path, {file: run("pack", *words).stdout for file, words in outputs.items()})
    write_folder(tmp_path, {"kustomization.yaml": f"resources: {list(outputs)}"})
    assert run("validate", "-f", "-", input=kustomized(tmp_path)).stdout.count(": valid") == 2


def test_the_generators_give_the_same_folder(tmp_path):
    result = run("pack", "helper", *WITH, "--kustomize")
    assert "list helper, shared.tone with the path skills/tone in" in result.stderr
    references = "helper\n      - {name: shared.tone, path: skills/tone}"
    files = {
        "agent.yaml": (KUSTOMIZATION / "agent.yaml").read_text().replace("greeter ", references),
        "refs": (KUSTOMIZATION / "name-references.yaml").read_text(),
        "kustomization.yaml": f"{result.stdout}resources: [agent.yaml]\nconfigurations: [refs]",
    }
    built = documents(kustomized(write_folder(tmp_path, files)))
    assert unpacked(built) == unpacked(documents(run("pack", "helper", *WITH).stdout))


def test_a_shared_directory_with_errors_is_refused():
    Path("empty").mkdir()
    result = run("pack", "empty", "--shared", status=1)
    assert (result.stdout, "holds no file" in result.stderr) == ("", True)


@pytest.mark.parametrize("flags", [("--shared", *MODEL), ("--shared", *WITH), ("--omit-shared",)])
def test_flags_that_do_not_go_together_are_refused(flags):
    assert flags[0] in run("pack", "helper", *flags, status=2).stderr
