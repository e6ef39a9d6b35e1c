"""Wherever a folder mistypes a name, such as a skill's, the finding offers the right one."""

import pytest

from tests.support.inputs.claude_code import SKILL, plugin, project, subagent
from tests.support.inputs.eval_cases import case, server, used
from tests.support.inputs.folder_reports import adam, markdown, report_of


def skill(name="triage", under="skills"):
    return {f"{under}/{name}/SKILL.md": markdown(f"name: {name}\ndescription: D")}


def grader(tool, pattern):
    return case(g=used(tool, f"input_match: '{pattern}'"))


IN_PROJECT = skill(under=".claude/skills")
CHECKER = {".claude/agents/checker.md": subagent(name="checker")}
LEAD = {".claude/agents/a.md": subagent("tools: Agent(cheker)")}
QUALIFIED = r'"skill"\s*:\s*"(?:[\w-]+:)?traige"'
SLIPS = {
    "adam": (adam("skills: [traige]") | skill(), "triage"),
    "swapped-letters": (adam("skills: [pfd]") | skill("pdf"), "pdf"),
    "adam-preloaded": (adam("preload_skills: [Triage]") | skill(), "triage"),
    "adam-subagent": (
        adam()
        | {"subagents/a/instructions.md": markdown("description: D\nskills: [traige]")}
        | skill(under="subagents/a/skills"),
        "triage",
    ),
    "preloaded": (
        project(IN_PROJECT | {".claude/agents/a.md": subagent("skills: traige")}),
        "triage",
    ),
    "plugin": (plugin(skill() | {"agents/a.md": subagent("skills: shop:traige")}), "shop:triage"),
    "plugin-short": (plugin(skill() | {"agents/a.md": subagent("skills: traige")}), "triage"),
    "plugin-path": (plugin(skill(), skills=["./skills/traige"]), "triage"),
    "rule": (project(IN_PROJECT, permissions={"deny": ["Skill(traige)"]}), "triage"),
    "rule-with-arguments": (
        project(IN_PROJECT, permissions={"deny": ["Skill(traige:*)"]}),
        "triage",
    ),
    "rule-for-command": (
        project({".claude/commands/git/push.md": SKILL}, permissions={"ask": ["Skill(git:psuh)"]}),
        "git:push",
    ),
    "override": (project(IN_PROJECT, skillOverrides={"traige": "off"}), "triage"),
    "delegate": (project(CHECKER | LEAD, agent="a"), "checker"),
    "grader": (adam() | skill() | grader("load_skill", "traige"), "triage"),
    "grader-a3s": (
        {"instructions.md": "Help.", "agent.acl": ""} | skill() | grader("load_skill", "traige"),
        "triage",
    ),
    "grader-plugin": (plugin(skill() | grader("Skill", QUALIFIED)), "triage"),
    "grader-subagent": (project(CHECKER | grader("Agent", "cheker")), "checker"),
    "mock": (
        adam(**server())
        | case()
        | {"evals/mocks/shop/_tools.json": {"tools": [{"name": "refund", "inputSchema": {}}]}}
        | {"evals/mocks/shop/refnud.md": "Done."},
        "refund",
    ),
}


def suggestions(files):
    messages = (finding.message for finding in report_of(files).findings)
    return [message.partition("; ")[2] for message in messages if "did you mean" in message]


@pytest.mark.parametrize(("files", "meant"), SLIPS.values(), ids=SLIPS)
def test_the_right_name_is_offered(files, meant):
    assert suggestions(files) == [f'did you mean "{meant}"?']


@pytest.mark.parametrize(
    "pattern",
    [
        "triage",
        "triag",
        QUALIFIED.replace("traige", "triage"),
        "triage.*triaged",
        "triages?",
        "A-1",
    ],
)
def test_a_grader_that_can_match_is_left_alone(pattern):
    assert suggestions(project(IN_PROJECT | grader("Skill", pattern))) == []


def test_a_grader_may_name_a_file_that_is_spelt_like_a_skill():
    assert suggestions(adam() | skill() | grader("read_skill_file", "triage2.md")) == []


def test_a_rule_may_name_a_group_of_commands():
    files = project({".claude/commands/git/push.md": SKILL}, permissions={"ask": ["Skill(git:*)"]})
    assert not report_of(files).findings


def test_the_choices_keep_their_whole_names():
    files = project({".claude/commands/git/push.md": SKILL}, permissions={"ask": ["Skill(deploy)"]})
    [finding] = report_of(files).findings
    assert 'name one of "git:push"' in finding.message


def test_an_override_may_name_a_skill_from_elsewhere():
    files = project(IN_PROJECT, skillOverrides={"triage": "off", "deploy": "off"})
    assert [finding.code for finding in report_of(files).findings] == ["FileIgnored"]
