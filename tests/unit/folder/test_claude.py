"""The claude format."""

import pytest

from agentfolder.folder.definition import RunLimits, Skill
from tests.support.inputs.folder_reports import definition_of, found_in, markdown, report_of

PROMPT = {"AGENTS.md": "Hi."}
SKILL = ".claude/skills/a/SKILL.md"


def servers(**named):
    return PROMPT | {".mcp.json": {"mcpServers": named}}


def local(*tools):
    return {"allowedTools": tools, "command": "x"}


def test_definition():
    skill = markdown('name: other\ndescription: "When: asked"')
    files = {
        "AGENTS.md": "---\nkept: {{x}}\n---\nHi.\n",
        "knowledge/a/b.md": "B",
        SKILL: skill,
        ".claude/skills/a/x.txt": "X",
    }
    project = {f".claude/agents/help/{path}": text for path, text in files.items()}
    agent = definition_of(project | {"AGENTS.md": "Notes for developers."})
    assert agent == definition_of(files, default_name="help")
    assert agent.prompt.expand({}) == "---\nkept: {{x}}\n---\nHi."
    assert (agent.knowledge, agent.limits) == ({"a/b.md": b"B"}, RunLimits(10, None, 16_000, None))
    assert agent.skills == (Skill("a", "When: asked", skill, {"x.txt": b"X"}),)
    assert (agent.skill_argument, agent.builtin_tools) == ("name", ())


def test_no_knowledge_offers_no_knowledge_tools():
    assert definition_of(PROMPT).knowledge is None


def test_only_allowed_tools_pass_under_their_bare_names():
    listed, unlisted = definition_of(servers(a=local("t"), b={"command": "x"})).mcp_servers
    assert (listed.tool_prefix, listed.allowed_tools, unlisted.allowed_tools) == ("", ("t",), ())
    assert not listed.allowed_tools_must_exist


def test_a_variable_has_no_default_and_may_not_be_empty():
    report = report_of(servers(a=local("t") | {"args": ["${A}", "${B:-b}"]}))
    assert [(need.name, need.may_be_empty) for need in report.requirements.variables] == [
        ("A", False)
    ]
    assert [finding.code for finding in report.findings] == ["InvalidReference"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"AGENTS.md": " "}, "error EmptyPrompt AGENTS.md"),
        ({".claude/agents/A_b/AGENTS.md": "Hi."}, "error InvalidName .claude/agents/A_b"),
        (
            {".claude/agents/a/AGENTS.md": "Hi.", ".claude/agents/B/AGENTS.md": "Hi."},
            "warning InvalidName .claude/agents/B",
        ),
        (
            {".claude/agents/a/AGENTS.md": "Hi.", ".claude/agents/b/CLAUDE.md": "Hi."},
            "warning FileIgnored .claude/agents/b",
        ),
        (PROMPT | {"knowledge/a": "x" * 262_144}, None),
        (PROMPT | {"knowledge/a": "x" * 262_145}, "warning FileTooLarge knowledge/a"),
        (PROMPT | {"knowledge/a": "Hi.".encode("utf-16")}, "warning InvalidEncoding knowledge/a:1"),
        (PROMPT | {SKILL: markdown("description: >-")}, f"warning MissingKey {SKILL}:2"),
        (
            PROMPT | {".claude/skills/A/SKILL.md": ""},
            "warning InvalidName .claude/skills/A/SKILL.md",
        ),
        (servers(a=local("*")), "warning ToolUnavailable .mcp.json:5"),
        (servers(a=local("t"), b=local("t")), "error DuplicateName .mcp.json:11"),
        (servers(a=local("read_file")), None),
        (servers(a=local("read_file")) | {"knowledge/a": ""}, "error DuplicateName .mcp.json:5"),
        (servers(a=local("t") | {"type": "http"}), "error InvalidTransport .mcp.json:3"),
        (servers(a=local("t") | {"type": "other"}), None),
    ],
)
def test_one_rule_gives_one_finding(files, expected):
    assert found_in(files) == ([expected] if expected else [])
