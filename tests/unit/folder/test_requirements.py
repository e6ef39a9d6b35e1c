"""What a folder needs from the Agent, and the findings when it is missing."""

import pytest

from agentfolder.folder.context import LoadContext
from agentfolder.folder.permissions import Permission
from agentfolder.folder.requirements import Runtime
from tests.support.inputs.folder_reports import adam, brief, markdown, report_of

SERVERS = {
    "local": {"command": "x", "args": ["${ARG}", "${LEVEL:-info}"]},
    "far": {"type": "http", "url": "https://far/", "headers": {"X-A": "${HEADER}"}},
    "spare": {"command": "${SPARE}", "optional": True},
}
FILES = adam() | {
    "mcp.json": {"mcpServers": SERVERS},
    "subagents/a.md": markdown("description: D\na2a: https://far/\nauth: bearer:TOKEN"),
}
COMPLETE = {"ARG": "", "HEADER": "h", "SPARE": "s", "TOKEN": " t\n"}


def unmet(
    files, environment, granted=tuple(Permission), runtime=Runtime.BUILTIN, model_given=False
):
    return report_of(files).requirements.unmet(
        runtime=runtime, granted=granted, environment=environment, model_given=model_given
    )


def test_nothing_is_unmet_when_all_is_given_or_not_yet_known():
    assert unmet(FILES, COMPLETE) == unmet(FILES, dict.fromkeys(COMPLETE)) == []


def test_everything_lacking_is_listed_at_its_line():
    findings = unmet(FILES, {}, granted=())
    assert brief(findings) == [
        "error PermissionMissing mcp.json:4",
        "error PermissionMissing mcp.json:18",
        "error VariableMissing mcp.json:6",
        "error VariableMissing mcp.json:14",
        "warning VariableMissing mcp.json:18",
        "error VariableMissing subagents/a.md:4",
    ]
    assert "spec.mcp.allowStdio" in findings[0].message
    assert "MCP_ALLOW_STDIO" in findings[0].message


@pytest.mark.parametrize(
    ("name", "value", "code"),
    [
        ("HEADER", "", "VariableEmpty"),
        ("TOKEN", " ", "VariableEmpty"),
        ("TOKEN", "Bearer kiwi", "VariableInvalid"),
    ],
)
def test_an_unusable_value_is_named_but_not_shown(name, value, code):
    (finding,) = unmet(FILES, COMPLETE | {name: value})
    assert (finding.code, name in finding.message, "kiwi" in finding.message) == (code, True, False)


def test_the_variables_of_a_folders_model_go_when_another_is_given():
    acl = 'default_model = "p/m" providers "p" { api_key = env("KEY") models "m" {} }'
    files = {"instructions.md": "Help.", "agent.acl": acl}
    assert brief(unmet(files, {})) == ["error VariableMissing agent.acl:1"]
    assert unmet(files, {}, model_given=True) == []


def test_only_the_chosen_runtime_adds_its_findings():
    files = {"AGENTS.md": "Hi."}
    assert unmet(files, {}) == []
    assert brief(unmet(files, {}, runtime=Runtime.ADAM)) == ["error RuntimeUnsupported ."]


def test_an_optional_permission_that_is_off_is_only_a_warning():
    context = LoadContext()
    context.at("commands/status.md").needs_permission(Permission.SHELL, 3, "it runs", optional=True)
    requirements = context.requirements(None, own_image=False)
    unmet = requirements.unmet(runtime="builtin", granted=(), environment={}, model_given=True)
    assert [(found.severity, found.code) for found in unmet] == [("warning", "PermissionMissing")]
