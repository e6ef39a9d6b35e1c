import json

import pytest

from tests.support.cli.command_line import EXAMPLES, INSTRUCTIONS, MISSPELT_TOOL, run, write_folder


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    write_folder(tmp_path / "good", {"instructions.md": INSTRUCTIONS})
    write_folder(tmp_path / "bad", {"instructions.md": MISSPELT_TOOL})
    write_folder(tmp_path / "untidy", {"instructions.md": INSTRUCTIONS, "notes.txt": ""})


def test_piped_findings_are_one_plain_line_each_with_a_path_that_opens():
    finding, *summaries = run("validate", "bad", "good", status=1).stdout.splitlines()
    assert finding.startswith('bad/instructions.md:4: error: unknown tool "ask_usr"')
    assert finding.endswith("[UnknownTool]")
    assert summaries == [
        'bad: 1 error (adam agent "helper")',
        'good: valid (adam agent "helper")',
    ]


def test_warnings_fail_only_with_strict():
    assert "valid, 1 warning" in run("validate", "untidy").stdout
    run("validate", "untidy", "--strict", status=1)
    run("validate", "good", "--strict")


def test_json_for_one_folder_is_an_object_with_relative_paths():
    report = json.loads(run("validate", "bad", "-o", "json", status=1).stdout)
    keys = ["valid", "format", "name", "digest", "findings", "requires", "contents"]
    assert list(report) == keys
    assert (report["valid"], report["format"], report["name"]) == (False, "adam", "helper")
    [finding] = report["findings"]
    assert list(finding.values())[:4] == ["error", "UnknownTool", "instructions.md", 4]


def test_json_for_several_folders_is_a_list():
    reports = json.loads(run("validate", "good", "bad", "-o", "json", status=1).stdout)
    assert [(each["subject"], each["valid"]) for each in reports] == [
        ("good", True),
        ("bad", False),
    ]


def test_an_unknown_format_and_name_are_empty_strings(tmp_path):
    (tmp_path / "empty").mkdir()
    report = json.loads(run("validate", "empty", "-o", "json", status=1).stdout)
    assert (report["format"], report["name"]) == ("", "")


def test_what_the_folder_needs_is_listed():
    folder = EXAMPLES / "researcher/agent"
    requires = json.loads(run("validate", folder, "-o", "json").stdout)["requires"]
    assert requires == {"permissions": ["mcp.allowInsecure"], "env": ["SEARCH_TOKEN"]}
    assert "  needs spec.mcp.allowInsecure: true (" in run("validate", folder).stdout


def test_the_chosen_runtime_adds_its_findings():
    result = run("validate", EXAMPLES / "claude/folder", "--runtime", "adam", status=1)
    assert "[RuntimeUnsupported]" in result.stdout


def test_a_path_cannot_forge_a_github_command(tmp_path):
    write_folder(tmp_path / "bad", {"a,line=1::forged%": ""})
    error, warning, _ = run("validate", "bad", "-o", "github", status=1).stdout.splitlines()
    assert error.startswith("::error title=UnknownTool,file=bad/instructions.md,line=4::")
    assert warning.startswith("::warning title=FileIgnored,file=bad/a%2Cline=1%3A%3Aforged%25::")


def test_annotations_are_relative_to_the_repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    monkeypatch.chdir("bad")
    assert "file=bad/instructions.md," in run("validate", ".", "-o", "github", status=1).stdout


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ((), "give either agent folders, or manifests with -f"),
        (("missing",), "'missing' does not exist"),
        (("good/instructions.md",), "try good"),
        ((EXAMPLES / "inline/agent.yaml",), "use validate -f"),
        (("good", "-n", "agents"), "leave out --namespace"),
        (("-f", "good", "--runtime", "adam"), "leave out --runtime"),
    ],
)
def test_wrong_usage_is_explained(arguments, advice):
    assert advice in run("validate", *arguments, status=2).stderr
