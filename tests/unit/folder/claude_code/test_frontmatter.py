"""Frontmatter as people write it loads whole, and a subagent never gains tools by a slip."""

import pytest

from tests.support.inputs.claude_code import contents, plugin, subagent
from tests.support.inputs.folder_reports import brief, markdown, report_of

PATH = "agents/a.md"
EXAMPLE = '<example>\nContext: A draft.\nuser: "Check it"\n</example>'


def load(content):
    return report_of(plugin({PATH: content}))


@pytest.mark.parametrize(
    ("frontmatter", "description", "line"),
    [
        ("description: Use it: always\ntools: Read", "Use it: always", 2),
        ("description: [a] [b]\ntools: Read", "[a] [b]", 2),
        ('description: "Say "hi" twice"\ntools: Read', 'Say "hi" twice', 2),
        ("description: `a` and b\ntools:\n  - Read", "`a` and b", 2),
        (
            f"description: Checks.\n\n{EXAMPLE}\ncolour: red\ntools: Read",
            f"Checks.\n\n{EXAMPLE}",
            4,
        ),
        ("description: D\ntools:\n\t- Read", "D", 4),
        ("description: D\n  tools: Read", "D", 3),
        ("description: D\ntools:Read", "D", 3),
        ("description: D\ntools Read", "D", 3),
        ("description: D\ntools = Read", "D", 3),
        ("description: D\ntools: [Read", "D", 3),
        ("description: D\ntools:\xa0Read", "D", 3),
        ("description: 'D\ntools: Read", "'D", 2),
    ],
)
def test_invalid_yaml_loads_with_one_warning(frontmatter, description, line):
    report = load(markdown(frontmatter))
    found = report.definition.subagents[0]
    assert (found.card.description, found.tool_selection) == (description, ("Read",))
    assert brief(report.findings) == [f"warning InvalidYaml {PATH}:{line}"]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n" + text,
        lambda text: text.replace("\n", " \n"),
        lambda text: text.replace(": ", ":\t"),
    ],
)
def test_other_ways_to_save_a_file_change_nothing(save):
    text = subagent("tools: Read")
    report = load(save(text))
    assert (report.findings, report.definition.subagents) == ((), load(text).definition.subagents)


@pytest.mark.parametrize("value", ["[a] [b]", "Use it: always"])
def test_the_warning_names_the_key_that_needs_quotes(value):
    (finding,) = load(subagent(f"argument-hint: {value}")).findings
    assert '"argument-hint" needs quotes' in finding.message


def test_of_a_repeated_key_the_last_counts():
    report = load(subagent("tools: Bash\ntools: Read"))
    assert report.definition.subagents[0].tool_selection == ("Read",)
    assert brief(report.findings) == [f"warning DuplicateKey {PATH}:5"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("---\ntools: Read\nCheck.", "never closed"),
        ("name: a\ntools: Read\n---\nCheck.", "add that line"),
        ("<!-- A -->\n" + subagent("tools: Read"), "needs frontmatter"),
        ("```md\n" + subagent("tools: Read") + "```", "code fence"),
        (subagent("tools: Read").replace("\n", "\r"), "not CR"),
        (subagent("tools: Read").encode("utf-16"), "UTF-16"),
    ],
)
def test_a_subagent_whose_frontmatter_cannot_be_found_is_skipped(content, cause):
    report = load(content)
    (finding,) = report.findings
    assert (contents(report), finding.severity, finding.path) == ([], "warning", PATH)
    assert cause in finding.message


def test_a_command_may_start_with_a_horizontal_rule():
    report = report_of(plugin({"commands/a.md": "---\nShip it."}))
    assert (report.findings, report.definition.commands[0].text) == ((), ("---\nShip it.",))
