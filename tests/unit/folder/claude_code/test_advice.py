"""Findings point to the format, file or field that has the effect which the author wants."""

import fnmatch
import re

import pytest

from tests.support.inputs.claude_code import MANIFEST, SETTINGS, SKILL, hooks, plugin, project
from tests.support.inputs.folder_reports import adam, brief, found_in, report_of

ADVICE = "--format claude-code or set spec.folder.format"
COMMAND = {".claude/commands/a.md": "Go."}


@pytest.mark.parametrize(
    ("files", "format"),
    [
        (project(COMMAND | {"INSTRUCTIONS.md": "Hi."}), "a3s"),
        (project(COMMAND | {"component.yaml": "kind: Component"}), "gibson"),
        (COMMAND | {"component.yaml": "kind: Component"}, "gibson"),
        ({".mcp.json": {"mcpServers": {"s": {"command": "a"}}}}, "claude"),
        (plugin({"AGENTS.md": ""}), "claude"),
    ],
)
def test_a_folder_that_is_refused_as_another_format_hears_once_of_this_one(files, format):
    report = report_of(files)
    assert (report.format, report.valid) == (format, False)
    assert sum(ADVICE in finding.message for finding in report.findings) == 1
    assert not any(ADVICE in each.message for each in report_of(files, format=format).findings)
    assert report_of(files, format="claude-code").valid


@pytest.mark.parametrize("prompt", [{"AGENTS.md": "Hi."}, {"instructions.md": "Hi."}, adam()])
def test_the_format_is_the_first_advice_and_none_is_to_remove_a_file(prompt):
    parts = {"skills/a/SKILL.md": SKILL, "hooks/hooks.json": hooks(), "hooks/a.sh": ""}
    first, *others = report_of(plugin(prompt | parts | {".agents/a.md": "A."})).findings
    assert brief([first]) == ["warning FormatInDoubt ."]
    assert ADVICE in first.message
    assert MANIFEST in [finding.path for finding in others]
    assert not any(re.search("remove|out of the folder", each.message) for each in others)


@pytest.mark.parametrize("path", ["commands/a.md", "skills/a/SKILL.md"])
def test_a_plugins_part_beside_claude_md_is_told_of_the_manifest(path):
    (finding,) = report_of(project({path: "Go."})).findings
    assert brief([finding]) == [f"warning FileIgnored {path}"]
    assert f"add {MANIFEST}" in finding.message


def test_an_empty_claude_md_can_be_removed():
    (finding,) = report_of(COMMAND | {"CLAUDE.md": ""}).findings
    assert brief([finding]) == ["error EmptyPrompt CLAUDE.md"]
    assert "remove the file" in finding.message


@pytest.mark.parametrize("path", [SETTINGS, "settings.json"])
def test_a_plugins_permissions_and_env_belong_in_the_spec(path):
    settings = {"permissions": {"deny": ["Bash"]}, "env": {"A": "b"}}
    messages = " ".join(each.message for each in report_of(plugin({path: settings})).findings)
    assert "spec.tools.deny" in messages
    assert "spec.env" in messages


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GH_PAT", "kiwi"),
        ("DB_PASSWORD_PROD", "kiwi"),
        ("DATABASE_URL", "postgres://me:kiwi@db/shop"),
        ("GH", "ghp_" + "kiwi" * 9),
    ],
)
def test_a_credential_in_env_is_a_warning_without_its_value(name, value):
    servers = {".mcp.json": {"s": {"command": "a", "env": {name: value}}}}
    findings = report_of(project(servers, env={name: value})).findings
    assert [(each.code, each.path) for each in findings] == [
        ("SecretInFile", SETTINGS),
        ("SecretInFile", ".mcp.json"),
    ]
    assert "kiwi" not in repr(findings)


def test_settings_about_credentials_are_none():
    env = {
        "MAX_THINKING_TOKENS": "8000",
        "TOKEN_LIMIT": "8000",
        "GOOGLE_APPLICATION_CREDENTIALS": "/keys/a.json",
        "PYTHONPATH": "src",
        "DATABASE_URL": "postgres://me@db:5432/shop",
    }
    assert found_in(project(env=env)) == []


def test_a_folders_patterns_stay_in_no_cache():
    globs = fnmatch._compile_pattern.cache_info().currsize
    assert found_in(project(hooks=hooks(matcher="kiwi.*"), claudeMdExcludes=["kiwi/*"])) == []
    assert "kiwi" not in repr(list(re._cache))
    assert fnmatch._compile_pattern.cache_info().currsize == globs
