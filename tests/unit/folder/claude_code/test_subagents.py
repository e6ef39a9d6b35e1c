"""Subagents: their names, tools and prompts, and one of them as the main agent."""

import pytest

from agentfolder.folder.definition import CallRule, CommandRule
from tests.support.inputs.claude_code import SKILL, contents, plugin, project, subagent
from tests.support.inputs.folder_reports import definition_of, found_in, markdown, report_of

PATH = ".claude/agents/a.md"
OWN_PARTS = (
    "hooks:\n  Stop:\n  - hooks: [{type: command, command: date}]\n"
    "mcpServers:\n- shared\n- docs: {type: http, url: 'https://docs.example.com'}"
)


def first(frontmatter):
    return definition_of(project({PATH: subagent(frontmatter)})).subagents[0]


def test_three_are_built_in_unless_the_folder_has_its_own():
    report = report_of(project({PATH: subagent(name="Plan")}))
    names = [each.name for each in report.definition.subagents]
    assert (names, contents(report)) == (["Plan", "general-purpose", "Explore"], ["subagent Plan"])
    for each in report.definition.subagents:
        assert each.inherits
        assert "AskUserQuestion" not in each.builtin_tools
        assert each.prompt.expand({}).endswith("Help.")


def test_a_plugins_subagent_is_named_with_its_directory_and_falls_back_on_its_file():
    files = plugin({"agents/team/x.md": subagent(), "agents/b.md": markdown("description: D")})
    assert [(each.name, each.other_names) for each in definition_of(files).subagents[:2]] == [
        ("shop:b", ("b",)),
        ("shop:team:a", ("team:a", "shop:a", "a")),
    ]


@pytest.mark.parametrize(
    ("tools", "selection", "code"),
    [
        ("", None, None),
        ("[]", (), None),
        ("Read, Grep Glob", ("Read", "Grep", "Glob"), None),
        ('["Task", LS, MultiEdit, BashOutput]', ("Agent", "Glob", "Edit"), None),
        ("Agent(a, b), Read", ("Agent", "Read"), None),
        ("mcp__a, mcp__b__*, mcp__c__d", ("mcp__a__*", "mcp__b__*", "mcp__c__d"), None),
        ("'*'", ("*",), None),
        ("Read, WebFetch, WebSearch, codebase", ("Read",), "ToolUnavailable"),
        ("read", (), "UnknownTool"),
        ("Bash(git log:*)", ("Bash",), "NoEffect"),
        ("{write: false}", (), "WrongType"),
    ],
)
def test_tools(tools, selection, code):
    assert first(f"tools: {tools}").tool_selection == selection
    findings = found_in(project({PATH: subagent(f"tools: {tools}")}))
    assert findings == ([f"warning {code} {PATH}:4"] if code else [])


def test_a_plugin_may_name_its_servers_without_its_prefix():
    found = definition_of(plugin({"agents/a.md": subagent("tools: mcp__db")})).subagents[0]
    assert found.tool_selection == ("mcp__db__*", "mcp__plugin_shop_db__*")


def test_settings():
    found = first("disallowedTools: Write, Bash(rm *)\nmaxTurns: 3\nmodel: sonnet")
    assert found.deny == (CallRule("Write"), CommandRule("rm *"))
    assert (found.limits.max_turns, found.limits.at_turn_limit) == (3, "wrap_up")
    assert (found.model_alias, first("model: inherit").model_alias) == ("sonnet", None)


def test_only_a_projects_subagent_has_hooks_and_servers_of_its_own():
    found = first(OWN_PARTS)
    assert [hook.event for hook in found.json_hooks] == ["SubagentStop"]
    assert [server.name for server in found.mcp_servers] == ["docs"]
    files = plugin({"agents/a.md": subagent(OWN_PARTS)})
    assert contents(report_of(files)) == ["subagent shop:a"]
    assert found_in(files) == ["warning NoEffect agents/a.md:4"]


def test_preloaded_skills_follow_the_instructions():
    files = {
        PATH: subagent("skills: [a, b, gone]"),
        ".claude/skills/a/SKILL.md": SKILL,
        ".claude/skills/b/SKILL.md": markdown("disable-model-invocation: true", "Hidden."),
    }
    prompt = definition_of(project(files)).subagents[0].prompt.expand({})
    assert prompt.index("Check.") < prompt.index("Help.") < prompt.index("Do it.")
    assert "Hidden." not in prompt
    assert found_in(project(files)) == [f"warning UnknownSkill {PATH}:4"] * 2


@pytest.mark.parametrize(
    ("content", "finding", "is_loaded"),
    [
        (subagent("tool: Read"), f"warning UnknownKey {PATH}:4", True),
        (subagent("allowed-tools: Read"), f"warning UnknownKey {PATH}:4", True),
        (subagent("disallowed-tools: Bash"), f"warning UnknownKey {PATH}:4", True),
        (subagent("maxTurns: many"), f"warning WrongType {PATH}:4", True),
        (subagent("effort: high\nmemory: user"), f"warning NoEffect {PATH}:4", True),
        (subagent("hooks: [lint]"), f"warning WrongType {PATH}:4", True),
        (subagent("hooks: {pre: echo}"), f"warning UnknownKey {PATH}:4", True),
        (subagent("disallowedTools: Bash(rm *"), f"error InvalidValue {PATH}:4", True),
        (markdown("description: D"), f"warning MissingKey {PATH}:1", False),
        (subagent(name="'a:b'"), f"warning InvalidName {PATH}:2", False),
        ("Check.", f"warning InvalidFrontmatter {PATH}:1", False),
        (subagent(body=""), f"error EmptyPrompt {PATH}", False),
    ],
)
def test_one_mistake_is_one_finding(content, finding, is_loaded):
    files = project({PATH: content})
    assert (found_in(files), bool(contents(report_of(files)))) == ([finding], is_loaded)


def test_a_second_subagent_of_one_name_is_reported():
    files = project({PATH: subagent(), ".claude/agents/b.md": subagent()})
    assert found_in(files) == ["warning DuplicateName .claude/agents/b.md:2"]


def test_the_settings_make_a_subagent_the_main_agent():
    lead = subagent(f"tools: Read, Agent(b)\nmodel: opus\n{OWN_PARTS}", "Lead.")
    files = {PATH: lead, ".claude/agents/b.md": subagent(name="b")}
    root = definition_of(project(files, agent="a", model="haiku"))
    assert root.prompt.expand({}).startswith("Lead.\n\nInstructions from CLAUDE.md")
    assert (root.tool_selection, root.model_alias) == (("Read", "Agent"), "opus")
    assert {rule.pattern for rule in root.deny} == {"a", "general-purpose", "Explore", "Plan"}
    assert [hook.event for hook in root.json_hooks] == ["Stop"]
    assert [server.name for server in root.mcp_servers] == ["docs"]


def test_a_plugins_settings_count_only_for_the_main_agent():
    settings = {"agent": "a", "permissions": {"deny": ["Bash"]}}
    files = plugin({"agents/a.md": subagent(), "settings.json": settings})
    assert definition_of(files).prompt.expand({}) == "Check."
    assert found_in(files) == ["warning NoEffect settings.json:3"]
