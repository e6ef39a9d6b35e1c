import base64
import json

import pytest

from tests.support.cli.command_line import EXAMPLES, MISSPELT_TOOL, documents, run, write_folder
from tests.support.cli.example_manifests import packed

AGENT = """\
apiVersion: agentfolder.dev/v1alpha1
kind: Agent
metadata: {name: helper}
spec:
  folder:
    configMaps: [{name: helper}]
  model:
    name: my-model
    baseURL: https://llm.example.com/v1
    apiKeySecretRef: {name: llm, key: apiKey}
  storage: {}
"""
CONFIGMAP = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: helper}
data:
  instructions.md: |
    ---
    name: helper
    description: Helps.
    tools: [ask_user]
    ---
    Be brief.
"""
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: llm}\n"


def judge(*manifests, flags=(), status=0):
    arguments = ("validate", "-f", "-", "-o", "json", *flags)
    [verdict] = json.loads(run(*arguments, input="---\n".join(manifests), status=status).stdout)
    return verdict


def codes(verdict):
    return [finding["code"] for finding in verdict["findings"]]


def test_a_secret_that_is_absent_is_not_checked():
    verdict = judge(AGENT, CONFIGMAP)
    assert (verdict["subject"], codes(verdict)) == ("default/helper", [])
    assert verdict["notChecked"] == ["llm"]


def test_a_secret_that_is_present_is_checked_unless_it_is_encrypted():
    assert codes(judge(AGENT, CONFIGMAP, f"{SECRET}stringData: {{a: b}}\n", status=1)) == [
        "SecretNotFound"
    ]
    encrypted = f"{SECRET}data: {{apiKey: 'ENC[AES256_GCM,data:abcd]'}}\nsops: {{version: 3}}\n"
    assert judge(AGENT, CONFIGMAP, encrypted)["notChecked"] == ["llm"]


def test_a_configmap_counts_only_in_the_agents_namespace():
    elsewhere = CONFIGMAP.replace("{name: helper}", "{name: helper, namespace: team}")
    assert codes(judge(AGENT, elsewhere, status=1)) == ["ConfigMapNotFound"]
    assert judge(AGENT, elsewhere, flags=("-n", "team"))["subject"] == "team/helper"


def test_findings_point_at_the_line_in_the_manifest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    typo = AGENT.replace("helper}\n", "other}\n", 1).replace("baseURL", "baseUrl")
    files = {
        "agents.yaml": f"{AGENT}---\n{typo}",
        "files/helper.yml": CONFIGMAP.replace("ask_user", "ask_usr"),
        "chart/Chart.yaml": "",
        "chart/templates/a.yaml": "{{ not yaml",
    }
    write_folder(tmp_path / "deploy", files)
    result = run("validate", "-f", "deploy", status=1)
    assert "deploy/files/helper.yml:9: instructions.md:4: error: unknown tool" in result.stdout
    assert "deploy/agents.yaml:21: spec.model.baseUrl: error: unknown field" in result.stdout
    assert "skipped the chart deploy/chart" in result.stderr


def test_lists_and_json_are_read_and_other_projects_agents_are_not():
    foreign = {"apiVersion": "example.com/v1", "kind": "Agent"}
    items = [*documents(AGENT), *documents(CONFIGMAP), foreign]
    assert judge(json.dumps({"kind": "List", "items": items}))["valid"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_manifests_saved_on_windows_give_the_same_verdict(encoding):
    text = packed("assistant")
    saved = text.replace("\n", "\r\n").encode(encoding)
    assert (
        run("validate", "-f", "-", input=saved).stdout
        == run("validate", "-f", "-", input=text).stdout
    )


@pytest.mark.parametrize("template", ["{}", "{{replicas: 2, profiles: {}}}"])
def test_profiles_come_from_the_charts_values_or_a_bare_map(tmp_path, template):
    (tmp_path / "values.yaml").write_text(template.format("{default: {limits: {permissions: []}}}"))
    flags = ("--profiles", tmp_path / "values.yaml")
    verdict = judge(f"{AGENT}  allowShell: true\n", CONFIGMAP, flags=flags, status=1)
    assert "PermissionNotAllowed" in codes(verdict)


def test_wrong_profiles_are_refused(tmp_path):
    (tmp_path / "values.yaml").write_text("profiles: {default: {limit: {}}}")
    flags = ("--profiles", tmp_path / "values.yaml")
    result = run("validate", "-f", EXAMPLES / "inline", *flags, status=1)
    assert 'profiles.default.limit: unknown field; did you mean "limits"?' in result.stderr


def aliases():
    levels = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12))
    return "\n".join(["a0: &a0 [x]", *levels])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "found no Agent in standard input"),
        (MISSPELT_TOOL, "found no Agent"),
        (AGENT.replace("kind: Agent", "kind: agent"), "<stdin>:2: kind must be Agent"),
        (CONFIGMAP + "  retries: 3\n", "<stdin>:12: data.retries must be text"),
        (CONFIGMAP + "  skills/a.md: x\n", "write __ for /"),
        (CONFIGMAP + f"  large: {'x' * 2**20}\n", "is over 1 MiB"),
        (CONFIGMAP + "binaryData: {a: b}\n", "must hold base64"),
        (f"{SECRET}stringData: {{a: 'hunter2}}\n", "found unexpected end of stream"),
        ("{{- if .Values.on }}\nkind: Agent\n", "helm template"),
        (AGENT.replace(": ", ":\xa0", 1), "replace the no-break space"),
        (f"```yaml\n{AGENT}```\n", "remove the ``` lines"),
        (AGENT + CONFIGMAP, "put --- between them"),
        (b"name: caf\xe9\n", "not text in UTF-8"),
        ("a: !!int hunter2", "cannot read"),
        ("a: &a [*a]", "cannot read"),
        ("[" * 100_000, "nesting"),
        (aliases(), "too many aliases"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_unusable_input_is_explained(text, cause):
    result = run("validate", "-f", "-", input=text, status=1)
    assert cause in result.stderr
    assert "hunter2" not in result.output


def test_render_prints_the_objects_and_no_secret():
    text = "---\n".join([AGENT, CONFIGMAP, f"{SECRET}stringData: {{apiKey: hunter2}}\n"])
    output = run("render", "-f", "-", "--agent-image", "example.com/a:1", input=text).stdout
    objects = {item["kind"]: item for item in documents(output)}
    assert {"ConfigMap", "PersistentVolumeClaim", "Service", "Deployment"} <= objects.keys()
    [container] = objects["Deployment"]["spec"]["template"]["spec"]["containers"]
    assert container["image"] == "example.com/a:1"
    assert not objects["Secret"].get("data")
    assert "hunter2" not in output
    assert base64.b64encode(b"hunter2").decode() not in output


def test_render_prints_only_findings_when_there_are_errors():
    result = run("render", "-f", "-", input=AGENT, status=1)
    assert result.stdout == ""
    assert "[ConfigMapNotFound]" in result.stderr
