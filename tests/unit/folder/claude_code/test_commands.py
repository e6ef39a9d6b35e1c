"""Skills and command files: their names, settings and placeholders."""

import pytest

from agentfolder.folder.definition import Argument, CallRule, InlineShell
from agentfolder.folder.syntax.templates import VariableReference
from tests.support.inputs.claude_code import SKILL, contents, plugin, project, subagent
from tests.support.inputs.folder_reports import definition_of, found_in, markdown, report_of

ROOT = VariableReference("CLAUDE_PLUGIN_ROOT")
PATH = "skills/a/SKILL.md"


def command(frontmatter="description: D", body="Do it.", **manifest):
    return definition_of(plugin({PATH: markdown(frontmatter, body)}, **manifest)).commands[0]


def test_in_a_project_the_path_gives_the_name():
    files = {
        ".claude/skills/a/SKILL.md": markdown("name: b"),
        ".claude/commands/git/push.md": "Go.",
    }
    report = report_of(project(files))
    assert contents(report) == ["command git:push", "skill a"]
    assert [each.directory for each in report.definition.commands] == [".claude/skills/a", None]


@pytest.mark.parametrize(
    ("label", "name", "aliases"),
    [
        ("a", "shop:a", ("a",)),
        ("b", "shop:b", ("b", "shop:a", "a")),
        ("shop:b", "shop:b", ("b", "shop:a", "a")),
        ("Two Words", "shop:a", ("a",)),
    ],
)
def test_a_plugins_skill_answers_to_its_name_and_its_directory(label, name, aliases):
    found = command(f"name: {label}")
    assert (found.name, found.aliases) == (name, aliases)


def test_a_skill_wins_over_a_command_of_its_name():
    files = plugin({PATH: SKILL, "commands/a.md": "Go."})
    assert contents(report_of(files)) == ["skill shop:a"]
    assert found_in(files) == ["warning DuplicateName commands/a.md"]


def test_settings():
    found = command(
        "description: D\nwhen_to_use: W\ndisable-model-invocation: yes\nuser-invocable: 'off'\n"
        "model: opus[1m]\ndisallowed-tools: Bash"
    )
    assert (found.description, found.for_model, found.for_user) == ("D W", False, False)
    assert (found.model_alias, found.deny) == ("opus", (CallRule("Bash"),))


def test_the_first_paragraph_stands_in_for_a_description():
    assert command("model: inherit", "# Ship it\n\nNow.").description == "Ship it"


@pytest.mark.parametrize(
    ("agent", "expected", "findings"),
    [
        ("", "general-purpose", []),
        ("agent: a", "shop:a", []),
        ("agent: Explore", "Explore", []),
        ("agent: nobody", "general-purpose", [f"warning InvalidValue {PATH}:3"]),
    ],
)
def test_a_forked_skill_names_its_subagent(agent, expected, findings):
    files = plugin({PATH: markdown(f"context: fork\n{agent}"), "agents/a.md": subagent()})
    assert (definition_of(files).commands[0].subagent, found_in(files)) == (expected, findings)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("a $ARGUMENTS.", ("a ", Argument(), ".")),
        ("$ARGUMENTS[1]$0", (Argument(1, "$ARGUMENTS[1]"), Argument(0, "$0"))),
        ("$to-do $from $HOME", (Argument(1), "-do ", Argument(0), " $HOME")),
        (r"\$1 \$ARGUMENTS \$to \$HOME", (r"$1 $ARGUMENTS $to \$HOME",)),
        ("$1.50, $2,000, $100 and $5k", ("$1.50, $2,000, $100 and $5k",)),
        ("${HOME} ${A:-b} ${CLAUDE_PLUGIN_ROOT}", ("${HOME} ${A:-b} ", ROOT)),
        ("${CLAUDE_SKILL_DIR}/run.sh", (ROOT, "/skills/a/run.sh")),
        ("${CLAUDE_SESSION_ID}", (VariableReference("CLAUDE_SESSION_ID"),)),
        ("Log: !`git log $0`", ("Log: ", InlineShell(("git log ", Argument(0, "$0"))))),
        ("```!\ndate\nls\n```\nDone.", (InlineShell(("date\nls",)), "\nDone.")),
        ("`a` !`date`", ("`a` ", InlineShell(("date",)))),
    ],
)
def test_placeholders(body, text):
    assert command("arguments: [from, to]", body).text == text


@pytest.mark.parametrize(
    "body",
    [
        "```md\n!`date`\n```",
        "````\n```!\ndate\n```\n````",
        "~~~\n!`date`\n~~~",
        "- a\n  ```\n  !`date`\n  ```",
        "Write `` !`date` `` there.",
        "Hello!`date`",
        "Use ` !` and `b`.",
        "```!\nnever closed",
    ],
)
def test_a_shell_command_that_is_only_shown_is_text(body):
    report = report_of(plugin({PATH: markdown("description: D", body)}))
    assert (report.definition.commands[0].text, report.requirements.permissions) == ((body,), ())


def test_a_shell_command_needs_the_permission_without_requiring_it():
    (need,) = report_of(plugin({"commands/a.md": "A\n!`date`\n!`ls`"})).requirements.permissions
    assert (need.permission, need.line, need.optional) == ("allowShell", 2, True)


def test_the_settings_can_turn_shell_commands_off():
    report = report_of(
        project({".claude/commands/a.md": "!`date`"}, disableSkillShellExecution=True)
    )
    (text,) = report.definition.commands[0].text
    assert ("not run" in text, report.requirements.permissions) == (True, ())


def test_a_sensitive_option_never_reaches_a_prompt():
    options = {"key": {"sensitive": True}, "shop-url": {"default": "u"}}
    body = "${user_config.shop-url}\n${user_config.key} ${CLAUDE_PLUGIN_OPTION_KEY}"
    files = plugin({"commands/a.md": body, "agents/a.md": subagent(body=body)}, userConfig=options)
    definition = definition_of(files)
    expected = (VariableReference("CLAUDE_PLUGIN_OPTION_SHOP_URL"), body[body.index("\n") :])
    assert definition.commands[0].text == definition.subagents[0].prompt.parts == expected
    assert definition.default_variables == {"CLAUDE_PLUGIN_OPTION_SHOP_URL": "u"}
    assert found_in(files) == [
        "warning InvalidReference agents/a.md:7",
        "warning InvalidReference commands/a.md:2",
    ]


@pytest.mark.parametrize(
    ("frontmatter", "body", "finding"),
    [
        ("argument-hint: a", "A\n$1 $2", "InvalidReference commands/a.md:5"),
        ("argument-hint: a", "$0 $1", None),
        ("argument-hint: a", "$1.50", None),
        ("description: D", "$1", None),
        ("disable_model_invocation: true", "A", "UnknownKey commands/a.md:2"),
        ("disallowedTools: Bash", "A", "UnknownKey commands/a.md:2"),
        ("disable-model-invocation: sure", "A", "InvalidValue commands/a.md:2"),
        ("tools: Read\nallowed-tools: [Bash]\ntags: {a: b}\narguments: [{name: a}]", "A", None),
        ("description: D", "", "EmptyPrompt commands/a.md"),
    ],
)
def test_warnings(frontmatter, body, finding):
    files = plugin({"commands/a.md": markdown(frontmatter, body)})
    assert found_in(files) == ([f"warning {finding}"] if finding else [])


def test_overrides_hide_or_drop_a_skill():
    skills = {f".claude/skills/{name}/SKILL.md": SKILL for name in "ab"}
    files = project(skills, skillOverrides={"a": "off", "b": "user-invocable-only"})
    assert [(c.name, c.for_model) for c in definition_of(files).commands] == [("b", False)]
    assert found_in(files) == ["warning FileIgnored .claude/skills/a/SKILL.md"]
