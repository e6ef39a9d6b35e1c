import pytest

from tests.support.cli.command_line import (
    EXAMPLES,
    INSTRUCTIONS,
    MISSPELT_TOOL,
    MODEL,
    documents,
    of_kind,
    run,
    unpacked,
    write_folder,
)
from tests.support.cli.example_manifests import FOLDERS


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "agent", {"instructions.md": INSTRUCTIONS})


def agent_in(result):
    [agent] = of_kind("Agent", documents(result.stdout))
    return agent


def test_the_output_is_readable_and_marked_for_flux(folder):
    result = run("pack", folder, "-n", "agents", *MODEL, "--api-key-secret", "llm")
    assert result.stderr == ""
    assert (
        result.stdout
        == f"""\
apiVersion: v1
kind: ConfigMap
metadata:
  name: helper
  namespace: agents
  labels:
    agentfolder.dev/packed: "true"
    agentfolder.dev/agent: helper
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
data:
  instructions.md: |
    ---
    name: helper
    description: Helps.
    ---
    Be brief.
---
apiVersion: agentfolder.dev/v1alpha1
kind: Agent
metadata:
  name: helper
  namespace: agents
spec:
  folder:
    configMaps:
      - name: helper
    digest: {unpacked(documents(result.stdout)).digest()}
  model:
    name: my-model
    baseURL: https://llm.example.com/v1
    apiKeySecretRef:
      name: llm
      key: apiKey
"""
    )


@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \t\n"])
def test_an_edit_changes_its_own_line_and_the_digest(folder, line_end):
    def lines(word):
        text = f"{INSTRUCTIONS}One.\n{word}\nThree.\n".replace("\n", line_end)
        write_folder(folder, {"instructions.md": text})
        return set(run("pack", folder).stdout.splitlines())

    digest, edited = sorted(line.strip() for line in lines("two") - lines("too"))
    assert digest.startswith("digest: ")
    assert edited.startswith("two")
    assert "Three" not in edited


def test_a_folder_with_errors_is_refused(folder):
    write_folder(folder, {"instructions.md": MISSPELT_TOOL})
    result = run("pack", folder, status=1)
    assert result.stdout == ""
    assert "instructions.md:4: error" in result.stderr


def test_secrets_history_and_links_that_leave_are_left_out(folder, tmp_path):
    write_folder(tmp_path, {"agent/.env": "KEY=hunter2", "agent/.git/HEAD": "", "outside": "x"})
    (folder / "link").symlink_to(tmp_path / "outside")
    result = run("pack", folder)
    assert list(unpacked(documents(result.stdout)).files) == ["instructions.md"]
    assert f"{folder}/.env: warning: left out" in result.stderr
    assert "link points outside" in result.stderr


def test_needs_are_told_and_never_granted():
    result = run("pack", FOLDERS["researcher"], *MODEL)
    assert list(agent_in(result)["spec"]) == ["folder", "model"]
    assert "needs spec.mcp.allowInsecure: true" in result.stderr
    assert "needs the variable SEARCH_TOKEN" in result.stderr
    values = EXAMPLES / "researcher/values.yaml"
    assert run("pack", FOLDERS["researcher"], *MODEL, "--values", values).stderr == ""


def test_a_missing_model_is_only_a_note(folder):
    assert "unless the Agent's profile names the model" in run("pack", folder).stderr


@pytest.mark.parametrize("template", ["{}", "spec: {}"])
def test_flags_win_over_values(folder, template):
    values = template.format("{model: {name: old, api: anthropic}, folder: {format: adam}}")
    spec = agent_in(run("pack", folder, "--model", "new", "--values", "-", input=values))["spec"]
    assert spec["model"] == {"name": "new", "api": "anthropic"}
    assert spec["folder"]["format"] == "adam"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ("allowshell: true", 'spec.allowshell: unknown field; did you mean "allowShell"?'),
        ("model: gpt", "spec.model: must be a map"),
        ("env: [{name: A, value: y}]", "spec.env[0].value: must be text"),
        ("folder: {files: {a: b}}", "of folder only format and entry"),
        ("- a", "must hold one YAML map"),
        ("model:\n\tname: a", "<stdin>:2: found character that cannot start any token; indent"),
    ],
)
def test_wrong_values_are_refused(folder, values, cause):
    result = run("pack", folder, *MODEL, "--values", "-", input=values, status=1)
    assert cause in result.stderr
    assert result.stdout == ""


def test_the_name_is_made_a_dns_label_but_a_given_one_is_not_changed(folder):
    write_folder(folder, {"instructions.md": INSTRUCTIONS.replace("helper", "2nd_line")})
    assert agent_in(run("pack", folder))["metadata"] == {"name": "agent-2nd-line"}
    assert "such as my-agent" in run("pack", folder, "--name", "My Agent", status=2).stderr


def test_a_file_too_large_for_a_plain_apply_is_pointed_out(folder):
    write_folder(folder, {f".data/{number}": "x" * 150_000 for number in range(3)})
    result = run("pack", folder)
    assert len(of_kind("ConfigMap", documents(result.stdout))) == 3
    assert "--server-side" not in result.stderr
    write_folder(folder, {".data/large": "x" * 300_000})
    assert "--server-side" in run("pack", folder).stderr


def test_the_check_and_the_api_join_the_models_values(folder, tmp_path):
    values = tmp_path / "values.yaml"
    values.write_text("model: {api: anthropic, check: false, settings: {temperature: 0.2}}")
    flags = ("--values", values, "--check-model", "--api", "openai-responses")

    model = agent_in(run("pack", folder, *flags))["spec"]["model"]

    assert model == {"api": "openai-responses", "check": True, "settings": {"temperature": 0.2}}
    assert "--kustomize" in run("pack", folder, "--kustomize", "--check-model", status=2).stderr


def test_the_gate_is_turned_on_and_keeps_its_values(folder, tmp_path):
    values = tmp_path / "values.yaml"
    values.write_text("tests: {runs: 1}")

    assert "tests" not in agent_in(run("pack", folder))["spec"]
    assert agent_in(run("pack", folder, "--test"))["spec"]["tests"] == {}
    assert agent_in(run("pack", folder, "--test", "--values", values))["spec"]["tests"] == {
        "runs": 1
    }
    assert "--kustomize" in run("pack", folder, "--kustomize", "--test", status=2).stderr
