"""`deny` and `ask` become rules, and none of them is lost without a finding."""

import pytest

from agentfolder.folder.definition import CallRule, CommandRule, PathRule
from tests.support.inputs.claude_code import SETTINGS, SKILL, hooks, plugin, project, subagent
from tests.support.inputs.folder_reports import brief, definition_of, found_in, report_of

PARTS = {
    ".mcp.json": {"mcpServers": {name: {"command": "a"} for name in ("a", "a.b", "shop")}},
    ".claude/agents/a.md": subagent(name="reviewer"),
    ".claude/skills/ship/SKILL.md": SKILL,
    ".claude/commands/git/deploy.md": "Go.",
}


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
        ("Task(reviewer)", [CallRule("Agent", "subagent_type", "reviewer")]),
        ("Skill(git:deploy)", [CallRule("Skill", "skill", "git:deploy")]),
        ("Bash(echo (a), (b))", [CommandRule("echo (a), (b)")]),
        ("Agent(model:opus)", [CallRule("Agent", "model", "opus")]),
        ("Skill(ship *)", [CallRule("Skill", "skill", "ship")]),
        ("Skill(git:*)", [CallRule("Skill", "skill", "git"), CallRule("Skill", "skill", "git:*")]),
        ("mcp__a.b", [CallRule("mcp__a_b__*")]),
        ("mcp__*", [CallRule("mcp__*")]),
        ("mcp__a__b(id:7)", [CallRule("mcp__a__b", "id", "7")]),
        ("WebFetch(domain:a.example)", [CallRule("WebFetch", "domain", "a.example")]),
        ("# a comment", []),
    ],
)
def test_a_rule(text, rules):
    report = report_of(
        project(PARTS, permissions={"deny": [text], "ask": [text], "allow": ["junk("]})
    )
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
    findings = report_of(project(PARTS, permissions={"deny": [text]})).findings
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


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("Bash(rm *), Bash(curl *)", (CommandRule("rm *"), CommandRule("curl *"))),
        ("Bash(rm *)|Read(/a)", (CommandRule("rm *"), PathRule("read", "a"))),
        ("Bash(echo $(id), a) Agent", (CommandRule("echo $(id), a"), CallRule("Agent"))),
    ],
)
def test_two_rules_in_one_entry_are_both_read(text, rules):
    report = report_of(project(permissions={"deny": [text]}))
    assert brief(report.findings) == [f"warning InvalidValue {SETTINGS}:4"]
    assert report.definition.deny == rules
    report = report_of(project(hooks=hooks(**{"if": text})))
    assert brief(report.findings) == [f"warning InvalidValue {SETTINGS}:9"]
    assert report.definition.json_hooks[0].conditions == rules


@pytest.mark.parametrize("key", ["deny", "ask"])
@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("mcp__shopp__refund", 'did you mean "shop"?'),
        ("mcp__shop_refund", 'did you mean "mcp__shop__refund"?'),
        ("mcp__github", 'name one of "a", "a_b", "shop", or remove it'),
        ("Agent(reviewr)", 'did you mean "reviewer"?'),
        ("Agent(Explore, reviewr)", 'did you mean "reviewer"?'),
        ("Skill(shipp)", 'did you mean "ship"?'),
    ],
)
def test_a_rule_for_a_part_that_the_folder_lacks(key, text, fix):
    (finding,) = report_of(project(PARTS, permissions={key: [text]})).findings
    assert (finding.severity, finding.place) == ("warning", f"{SETTINGS}:4")
    assert finding.message.endswith(fix)


@pytest.mark.parametrize(
    ("rules", "found"),
    [
        ("mcp__db__drop, mcp__plugin_shop_db, Agent(shop:a), Agent(a)", []),
        ("mcp__dbb__drop", ["warning UnknownTool agents/a.md:4"]),
    ],
)
def test_a_plugins_rule_may_leave_out_the_plugins_name(rules, found):
    files = {"agents/a.md": subagent(f"disallowedTools: {rules}")}
    assert found_in(plugin(files, mcpServers={"db": {"command": "a"}})) == found
