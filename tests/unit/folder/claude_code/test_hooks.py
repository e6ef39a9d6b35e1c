"""Hooks are in effect, or a finding says why not."""

import re

import pytest

from agentfolder.folder.definition import CommandRule
from agentfolder.folder.syntax.templates import VariableReference
from tests.support.inputs.claude_code import SETTINGS, contents, hooks, plugin, project
from tests.support.inputs.folder_reports import definition_of, found_in, markdown, report_of

TOOLS = ("Bash", "Edit", "NotebookEdit", "Write", "Agent", "mcp__a__b")


def test_a_hook():
    command = 'sh "${CLAUDE_PROJECT_DIR}/a.sh" ${HOME} $CLAUDE_PROJECT_DIR'
    events = hooks(command=command, timeout=1.5, statusMessage="M", **{"if": "Bash(git:*)"})
    report = report_of(project({"a.sh": ""}, hooks=events))
    (hook,) = report.definition.json_hooks
    directory = VariableReference("CLAUDE_PROJECT_DIR")
    assert hook.command.parts == ('sh "', directory, '/a.sh" ${HOME} $CLAUDE_PROJECT_DIR')
    assert (hook.args, hook.conditions, hook.timeout_seconds) == (
        None,
        (CommandRule("git *"),),
        1.5,
    )
    assert (report.findings, contents(report)) == ((), ["hook PreToolUse"])
    assert [(n.permission, n.optional) for n in report.requirements.permissions] == [
        ("allowShell", False)
    ]


@pytest.mark.parametrize(
    ("matcher", "matched"),
    [
        ("*", TOOLS),
        ("", TOOLS),
        ("Edit|Write", ("Edit", "Write")),
        ("Edit, Bash", ("Bash", "Edit")),
        ("Task", ("Agent",)),
        ("^(Task|Bash)$", ("Bash", "Agent")),
        ("Edit$", ("Edit", "NotebookEdit")),
        ("mcp__(?<server>a)__.*", ("mcp__a__b",)),
    ],
)
def test_a_matcher(matcher, matched):
    (hook,) = definition_of(project(hooks=hooks(matcher=matcher))).json_hooks
    assert tuple(tool for tool in TOOLS if re.search(hook.matcher, tool)) == matched


def test_a_plugins_hooks_add_up_and_a_file_that_is_listed_counts_once():
    files = {"hooks/hooks.json": {"hooks": hooks("Stop")}, "more.json": hooks("SessionStart")}
    listed = [{"hooks": hooks()}, "./more.json", "./hooks/hooks.json"]
    events = [hook.event for hook in definition_of(plugin(files, hooks=listed)).json_hooks]
    assert events == ["PreToolUse", "SessionStart", "Stop"]


def test_an_option_reaches_a_hook_only_as_an_argument():
    options = {"key": {"sensitive": True, "required": True}}
    files = plugin(hooks=hooks(args=["${user_config.key}"]), userConfig=options)
    (argument,) = definition_of(files).json_hooks[0].args
    assert argument.parts == (VariableReference("CLAUDE_PLUGIN_OPTION_KEY"),)
    files = plugin(hooks=hooks(command="echo ${user_config.key}"), userConfig=options)
    assert [finding.code for finding in report_of(files).findings] == ["InvalidReference"]
    assert not report_of(files).valid


def test_a_skills_hooks_are_its_own():
    skill = markdown("hooks:\n  Stop:\n  - hooks: [{type: command, command: date}]")
    definition = definition_of(plugin({"skills/a/SKILL.md": skill}))
    assert (len(definition.commands[0].hooks), definition.json_hooks) == (1, ())


@pytest.mark.parametrize(
    ("settings", "line"),
    [
        ({"hooks": hooks("Notification")}, 3),
        ({"hooks": hooks(type="prompt")}, 7),
        ({"hooks": hooks(asyncRewake=True)}, 9),
        ({"hooks": hooks(shell="powershell")}, 9),
        ({"hooks": hooks("Stop", **{"if": "Bash"})}, 9),
        ({"hooks": hooks(), "disableAllHooks": True}, 2),
    ],
)
def test_a_hook_that_is_not_run_is_a_warning_and_needs_no_permission(settings, line):
    report = report_of(project(**settings))
    assert (contents(report), report.requirements.permissions) == ([], ())
    assert found_in(project(**settings)) == [f"warning NoEffect {SETTINGS}:{line}"]


@pytest.mark.parametrize(
    ("events", "finding", "line"),
    [
        (hooks("PreTooluse"), "error UnknownKey", 3),
        (hooks("OnLunch"), "warning UnknownKey", 3),
        (hooks(matcher="Edit("), "error InvalidValue", 5),
        (hooks(matcher="bash"), "warning UnknownTool", 5),
        (hooks(matcher="mcp__shop"), "warning UnknownTool", 5),
        (hooks(matcher="Bash(git commit.*)"), "warning InvalidValue", 5),
        (hooks(type="cmd"), "error InvalidValue", 7),
        (hooks(command=" "), "error MissingKey", 8),
        (hooks(timeout=-1), "warning InvalidValue", 9),
        (hooks(timout=1), "warning UnknownKey", 9),
        (hooks(command='"$CLAUDE_PROJECT_DIR"/.claude/hooks/gone'), "warning FileMissing", 8),
        (hooks(command="python3 .claude/hooks/gone.py"), "warning FileMissing", 8),
        ({"Stop": [{"type": "command", "command": "true"}]}, "error MissingKey", 4),
        ({"Stop": "true"}, "error WrongType", 3),
    ],
)
def test_one_mistake_is_one_finding(events, finding, line):
    assert found_in(project(hooks=events)) == [f"{finding} {SETTINGS}:{line}"]


def test_an_event_outside_of_hooks_is_an_error():
    assert found_in(project(**hooks())) == [f"error MisplacedKey {SETTINGS}:2"]


@pytest.mark.parametrize(
    "command", ["date >> ${CLAUDE_PLUGIN_ROOT}/log.txt", "./build.sh", "$CLAUDE_PROJECT_DIR/a.sh"]
)
def test_what_a_plugins_hook_writes_or_finds_in_the_workspace_is_not_missing(command):
    assert found_in(plugin(hooks=hooks(command=command))) == []
