"""`deny` and `ask` become rules, and none of them is lost without a finding."""

import pytest

from agentfolder.folder.definition import CallRule, CommandRule, PathRule
from tests.support.inputs.claude_code import SETTINGS, project
from tests.support.inputs.folder_reports import brief, definition_of, found_in, report_of


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("Read", [CallRule("Read"), CallRule("Grep"), CallRule("Glob")]),
        ("Edit", [CallRule("Edit"), CallRule("Write")]),
        ("Bash(*)", [CallRule("Bash")]),
        ("Task", [CallRule("Agent")]),
        ("NotebookEdit", [CallRule("NotebookEdit")]),
        ("*", [CallRule("*")]),
        ("Bash(git log:*)", [CommandRule("git log *")]),
        ("Bash(git:*)", [CommandRule("git *")]),
        ("Bash(echo $(id))", [CommandRule("echo $(id)")]),
        ("Bash(command:rm *)", [CommandRule("rm *")]),
        ("Bash(run_in_background:true)", [CallRule("Bash", "run_in_background", "true")]),
        ("Read(.env)", [PathRule("read", "**/.env")]),
        ("Read(secrets/)", [PathRule("read", "**/secrets")]),
        ("Read(./.env)", [PathRule("read", ".env")]),
        ("Grep(/a/b/)", [PathRule("read", "a/b")]),
        ("Read(./a/../b/**)", [PathRule("read", "b/**")]),
        ("Read(./)", [PathRule("read", "**")]),
        ("Write(//etc/**)", [PathRule("write", "/etc/**")]),
        ("Edit(~/.ssh/*)", [PathRule("write", "~/.ssh/*")]),
        ("Task(shop:a)", [CallRule("Agent", "subagent_type", "shop:a")]),
        ("Agent(model:opus)", [CallRule("Agent", "model", "opus")]),
        ("Skill(ship *)", [CallRule("Skill", "skill", "ship")]),
        ("Skill(a:*)", [CallRule("Skill", "skill", "a"), CallRule("Skill", "skill", "a:*")]),
        ("mcp__a.b", [CallRule("mcp__a_b__*")]),
        ("mcp__*", [CallRule("mcp__*")]),
        ("mcp__a__b(id:7)", [CallRule("mcp__a__b", "id", "7")]),
        ("WebFetch(domain:a.example)", [CallRule("WebFetch", "domain", "a.example")]),
        ("# a comment", []),
    ],
)
def test_a_rule(text, rules):
    report = report_of(project(permissions={"deny": [text], "ask": [text], "allow": ["junk("]}))
    assert report.findings == ()
    assert repr(report.definition.deny) == repr(report.definition.ask) == repr(tuple(rules))


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("Bash(rm kiwi", "error InvalidValue"),
        ("rm -rf kiwi", "error InvalidValue"),
        ("", "error InvalidValue"),
        ("bash(rm kiwi)", "error UnknownTool"),
        ("Reed(kiwi)", "error UnknownTool"),
        ("mcp_shop", "error UnknownTool"),
        ("Teleport", "warning UnknownTool"),
        ("Read(!kiwi)", "warning InvalidValue"),
        ("Read(*.{kiwi,pem})", "warning InvalidValue"),
        ("Read(/etc/kiwi)", "warning InvalidValue"),
        ("Read(../kiwi)", "warning InvalidValue"),
        ("mcp__a__b(kiwi)", "warning InvalidValue"),
    ],
)
def test_a_rule_that_would_not_do_what_it_says(text, finding):
    findings = report_of(project(permissions={"deny": [text]})).findings
    assert brief(findings) == [f"{finding} {SETTINGS}:4"]
    assert "kiwi" not in findings[0].message


@pytest.mark.parametrize(
    ("settings", "finding"),
    [
        ({"permission": {"deny": ["Bash"]}}, f"error UnknownKey {SETTINGS}:2"),
        ({"permission": {"allow": ["Bash"]}}, f"warning UnknownKey {SETTINGS}:2"),
        ({"permissions": {"denied": ["Bash"]}}, f"error UnknownKey {SETTINGS}:3"),
        ({"permissions": {"Deny": ["Bash"]}}, f"error UnknownKey {SETTINGS}:3"),
        ({"permissions": {"never": ["Bash"]}}, f"warning UnknownKey {SETTINGS}:3"),
        ({"permissions": {"deny": "Bash"}}, f"error WrongType {SETTINGS}:3"),
        ({"deny": ["Bash"]}, f"error MisplacedKey {SETTINGS}:2"),
        ('{"permissions": {"deny": ["Bash"],\n"deny": []}}', f"error DuplicateKey {SETTINGS}:2"),
    ],
)
def test_rules_in_the_wrong_place(settings, finding):
    assert found_in(project({SETTINGS: settings})) == [finding]


def test_local_settings_add_to_lists_and_win_elsewhere():
    local = {"permissions": {"deny": ["Write"]}, "model": "opus", "env": {"A": "local"}}
    shared = {"permissions": {"deny": ["Bash"]}, "model": "haiku", "env": {"A": "a", "B": 1}}
    definition = definition_of(project({".claude/settings.local.json": local}, **shared))
    assert definition.deny == (CallRule("Bash"), CallRule("Write"))
    assert definition.model_alias == "opus"
    assert definition.default_variables == {"A": "local", "B": "1"}
