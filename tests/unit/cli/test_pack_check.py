"""`pack --check` compares a folder with a committed output or a kustomization."""

import shlex
from contextlib import chdir
from pathlib import Path

import pytest
import yaml

from tests.support.cli.command_line import (
    INSTRUCTIONS,
    MODEL,
    ROOT,
    awkward_folder,
    documents,
    of_kind,
    run,
    write_folder,
)

SKILL = "---\ndescription: Our tone.\n---\nBe kind.\n"
WITH = ("--with", "shared/tone:skills/tone")
HAND_WRITTEN = """\ufeff# Ours.\r
resources: [https://git.example.com/base, absent.yaml]\r
generatorOptions:\r
  annotations: {agentfolder.dev/files: '{"run.sh": {"executable": true}}'}\r
configMapGenerator:\r
- {name: settings, literals: [a=b], files: [other.txt]}\r
- files: ["./plain/instructions.md", plain/run.sh]\r
  name: prompts\r
"""


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    awkward_folder(Path("helper"))
    write_folder(Path("shared/tone"), {"SKILL.md": SKILL, "old.md": "Old."})


def commit(file, *arguments):
    write_folder(Path(), {file: run("pack", *arguments).stdout_bytes})


def complaint(*arguments):
    result = run("pack", *arguments, status=1)
    assert result.stdout == ""
    return result.stderr


def listed(text):
    return [line.strip() for line in text.splitlines() if line.startswith("  ") and ": " in line]


def follow(text):
    """Runs the suggested command, which writes a file."""
    _, _, *arguments, redirection, file = shlex.split(text.splitlines()[-1])
    assert redirection == ">"
    commit(file, *arguments)


def edit():
    write_folder(Path(), {"helper/skills/kit/new.md": "New.", "shared/tone/SKILL.md": f"{SKILL}."})
    Path("shared/tone/old.md").unlink()
    Path("helper/skills/kit/run.sh").chmod(0o644)


def test_it_names_each_file_and_its_command_keeps_the_spec():
    flags = ("--name", "desk", "-n", "team", "--api-key-secret", "llm", "--check-model", *MODEL)
    flags += ("--test", "--format", "adam", "--api", "anthropic")
    commit("out.yaml", "helper", *WITH, *flags)
    assert run("pack", "helper", *WITH, "--check", "out.yaml").stdout == "out.yaml matches helper\n"
    edit()
    text = complaint("helper", *WITH, "--check", "out.yaml")
    assert listed(text) == [
        "added: helper/skills/kit/new.md",
        "changed: helper/skills/kit/run.sh (its executable bit)",
        "changed: shared/tone/SKILL.md",
        "removed: shared/tone/old.md",
    ]
    follow(text)
    assert Path("out.yaml").read_bytes() == run("pack", "helper", *WITH, *flags).stdout_bytes


def test_it_suggests_no_command_that_would_lose_fields_or_objects():
    write_folder(Path(), {"values.yaml": "replicas: 0"})
    commit("out.yaml", "helper", "--values", "values.yaml")
    edit()
    text = complaint("helper", "--check", "out.yaml")
    assert (">" in text, "Keep spec.replicas" in text) == (False, True)
    arguments = ("helper", "--values", "values.yaml", "--check", "out.yaml")
    assert complaint(*arguments).endswith("pack helper --values values.yaml > out.yaml\n")
    with open("out.yaml", "a") as file:
        file.write("---\n{kind: Service, metadata: {name: helper}}\n")
    assert ">" not in complaint(*arguments)


def test_an_output_may_be_reformatted_lack_labels_and_hold_other_agents():
    write_folder(Path("desk"), {"CLAUDE.md": "Help."})
    objects = [o for name in ("desk", "helper") for o in documents(run("pack", name).stdout)]
    for each in objects:
        each["metadata"].pop("labels", None)
    Path("out.yaml").write_text(yaml.dump_all(objects[::-1]), "utf-8-sig", newline="\r\n")
    run("pack", "helper", "--check", "out.yaml", *MODEL)
    assert "one of desk, helper" in complaint("helper", "--check", "out.yaml", "--name", "other")
    of_kind("Agent", objects)[1]["spec"]["folder"]["digest"] = f"sha256:{'0' * 64}"
    Path("out.yaml").write_text(yaml.dump_all(objects))
    assert "spec.folder.digest must be" in complaint("helper", "--check", "out.yaml")


def test_the_format_and_the_entry_are_those_of_the_committed_agent():
    write_folder(
        Path("both"), {"CLAUDE.md": "Help.", "go.mod": "", "instructions.md": INSTRUCTIONS}
    )
    commit("out.yaml", "both", "--format", "claude-code")
    run("pack", "both", "--check", "out.yaml")


def test_a_flag_that_was_forgotten_is_named():
    commit("out.yaml", "helper", *WITH, "--omit-shared")
    for flags, advice in (((), "add --with DIR:skills/tone"), (WITH, "add --omit-shared")):
        text = complaint("helper", *flags, "--check", "out.yaml")
        assert (advice in text, listed(text), ">" in text) == (True, [], False)


def test_whichever_of_two_outputs_was_not_packed_again_is_named():
    write_folder(Path(), {"kustomization.yaml": "resources: [out.yaml, tone.yaml]"})
    commit("out.yaml", "helper", *WITH, "--omit-shared")
    write_folder(Path("shared/tone"), {"new.md": "New."})
    commit("tone.yaml", "shared/tone", "--shared")
    follow(complaint("helper", *WITH, "--check", "."))
    run("pack", "helper", *WITH, "--check", ".")
    Path("shared/tone/new.md").unlink()
    commit("out.yaml", "helper", *WITH, "--omit-shared")
    assert complaint("helper", *WITH, "--check", ".").endswith("pack shared/tone --shared\n")


def kustomize_with_agent(*references):
    spec = {"folder": {"configMaps": [{"name": name, "path": path} for name, path in references]}}
    agent = documents(run("pack", "helper").stdout)[-1] | {"spec": spec}
    generators = run("pack", "helper", *WITH, "--kustomize").stdout
    files = {"agent.yaml": yaml.dump(agent)}
    write_folder(Path(), files | {"kustomization.yaml": f"{generators}resources: [agent.yaml]"})


@pytest.mark.parametrize("has_agent", [True, False])
def test_a_kustomization_tells_where_its_shared_directories_are(has_agent):
    kustomize_with_agent(("shared.tone", "skills/tone"), ("helper", ""))
    if not has_agent:
        Path("agent.yaml").unlink()
    run("pack", "helper", "--check", ".")
    Path("shared/tone/old.md").rename("shared/tone/new.md")
    text = complaint("helper", "--check", ".")
    assert listed(text) == ["added: shared/tone/new.md", "removed: shared/tone/old.md"]


def test_a_configmap_that_is_kept_elsewhere_is_noted_unless_it_is_the_folders_own():
    kustomize_with_agent(("helper", ""), ("company-rules", "instructions"))
    assert 'not checked: ConfigMap "company-rules"' in run("pack", "helper", "--check", ".").stderr
    assert complaint("helper", "--check", "agent.yaml").endswith("kustomization that has both\n")


def test_a_directory_that_outgrows_its_configmap_needs_the_agent_changed_too():
    kustomize_with_agent(("helper", ""), ("shared.tone", "skills/tone"))
    write_folder(Path("shared/tone"), {f"{n}.txt": "a" * 200_000 for n in range(2)})
    text = complaint("helper", "--check", ".")
    assert "lists 2 of these ConfigMaps, and the files now take 3" in text


def test_a_directory_that_the_agent_does_not_list_is_named():
    kustomize_with_agent(("helper", ""))
    write_folder(Path("shared/legal"), {"SKILL.md": SKILL})
    text = complaint("helper", *WITH, "--with", "shared/legal:skills/legal", "--check", ".")
    assert text.splitlines()[-4:] == [
        "List shared.tone with the path skills/tone in the Agent's spec.folder.configMaps.",
        "List shared.legal with the path skills/legal in the Agent's spec.folder.configMaps.",
        "Add the output of this to configMapGenerator in kustomization.yaml:",
        "  agentfolder pack shared/legal --shared --kustomize",
    ]


def test_an_agent_and_a_shared_directory_in_files_of_their_own():
    packs = {
        "out.yaml": ("helper", *WITH, "--omit-shared"),
        "tone.yaml": ("shared/tone", "--shared"),
    }
    for file, arguments in packs.items():
        commit(file, *arguments)
        run("pack", *arguments, "--check", file)
    Path("shared/tone/old.md").unlink()
    lines = ["changed: shared/tone/", "removed: shared/tone/old.md"]
    for (file, arguments), line in zip(packs.items(), lines, strict=True):
        text = complaint(*arguments, "--check", file)
        assert listed(text) == [line]
        follow(text)
        run("pack", *arguments, "--check", file)


def test_a_kustomization_needs_the_list_of_files_and_not_their_text():
    commit("kustomization.yaml", "helper", *WITH, "--kustomize")
    run("pack", "helper", *WITH, "--check", ".")
    edit()
    with chdir("helper"):
        text = complaint(".", "--with", "../shared/tone:skills/tone", "--check", "..")
    assert listed(text) == [
        "added: skills/kit/new.md",
        "changed: skills/kit/run.sh (its executable bit)",
        "removed: ../shared/tone/old.md",
    ]
    assert text.endswith(f"(cd .. && agentfolder pack helper {' '.join(WITH)} --kustomize)\n")


def test_a_kustomization_may_be_written_by_hand():
    write_folder(Path("plain"), {"instructions.md": INSTRUCTIONS, "run.sh": ""})
    Path("plain/run.sh").chmod(0o755)
    write_folder(Path(), {"kustomization.yml": HAND_WRITTEN})
    run("pack", "plain", "--check", "kustomization.yml")
    write_folder(Path("plain"), {"skills/tone.md": SKILL})
    text = complaint("plain", "--check", "kustomization.yml")
    assert listed(text) == ["added: plain/skills/tone.md"]
    assert "--name prompts --kustomize" in text


@pytest.mark.parametrize(
    "content", ["", "[1]", "configMapGenerator: [1, {files: 2}]", "resources: [.]", "a: [b"]
)
def test_a_file_without_the_folder_never_passes(content):
    write_folder(Path(), {"kustomization.yaml": content})
    assert "Error: kustomization.yaml" in complaint("helper", "--check", "kustomization.yaml")


def test_an_output_inside_its_folder_is_refused():
    commit("helper/out.yaml", "helper")
    assert "move it out" in complaint("helper", "--check", "helper/out.yaml")


def test_the_hook_checks_the_kustomization():
    _, hook = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    _, *arguments = shlex.split(hook["entry"]) + hook["args"]
    Path("helper").rename("agent")
    commit("kustomization.yaml", "agent", "--kustomize")
    run(*arguments)
    Path("agent/skills/kit/logo.png").unlink()
    assert "removed: agent/skills/kit/logo.png" in run(*arguments, status=1).stderr
