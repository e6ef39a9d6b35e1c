"""A prompt that has lost its text is an error in every format, unless the folder already serves."""

import pytest

from tests.support.inputs.folder_reports import HEAD, adam, brief, found_in, markdown, report_of

BLANKS = ["", " \t\r\n\n", "\ufeff", "\ufeff\r\n", "\xa0\u3000", "\ufeff\ufeff", "\u200b\n", "\x1a"]
FRONTMATTER_ALONE = [
    "---\n---\n",
    "---\nname: a\n---",
    "\ufeff---\r\n# A\r\nname: a\r\n---\r\n \r\n",
]
PLAIN_PROMPTS = {
    "a3s": ("instructions.md", {"agent.acl": "max_tool_rounds = 3"}),
    "claude": ("AGENTS.md", {}),
    "ollie": ("role.md", {"a.json": {"prompt": "role.md"}}),
}


@pytest.mark.parametrize("text", BLANKS + FRONTMATTER_ALONE)
@pytest.mark.parametrize("format", PLAIN_PROMPTS)
def test_an_emptied_prompt_file_is_an_error_but_not_in_a_snapshot(format, text):
    path, others = PLAIN_PROMPTS[format]
    report = report_of(others | {path: text})
    assert (report.format, brief(report.findings)) == (format, [f"error EmptyPrompt {path}"])

    snapshot = report_of(others | {path: text}, is_snapshot=True)
    assert brief(snapshot.findings) == [f"warning EmptyPrompt {path}"]
    assert (snapshot.definition.name, snapshot.digest) == (report.name, report.digest)


@pytest.mark.parametrize("text", BLANKS)
def test_an_emptied_adam_file_is_no_valid_agent_of_another_format(text):
    files = {"instructions.md": text, "skills/a.md": markdown("description: D")}
    assert found_in(files) == ["error EmptyPrompt instructions.md"]


@pytest.mark.parametrize("text", BLANKS)
def test_an_emptied_body_is_an_error_in_adam(text):
    for files in (
        adam(body=text),
        adam() | {"subagents/a.md": markdown("description: D", text)},
        adam() | {"subagents/a/instructions.md": markdown("description: D", text)},
        adam() | {"schedules/a.md": markdown("after: 1h", text)},
    ):
        [finding] = report_of(files).findings
        assert (finding.severity, finding.code, finding.path) == (
            "error",
            "EmptyPrompt",
            [*files][-1],
        )


@pytest.mark.parametrize(
    ("files", "place"),
    [
        *(({"a.json": {"prompt": empty}}, "a.json:2") for empty in ("", " \n", "!", [], [" "])),
        (adam("vars: {role: ' '}", "{{role}}"), "instructions.md:6"),
        (
            {"instructions.md": "Hi.", "schedules/a.md": markdown("cron: '@daily'", "")},
            "schedules/a.md:4",
        ),
    ],
)
def test_other_prompts_without_text(files, place):
    assert found_in(files) == [f"error EmptyPrompt {place}"]
    assert found_in(files, is_snapshot=True) == [f"warning EmptyPrompt {place}"]


def test_a_snapshot_is_still_held_to_the_rules_that_it_passed():
    assert not report_of(adam(body=""), is_snapshot=True).valid


@pytest.mark.parametrize(
    "files",
    [
        adam() | {"instructions/tone.md": "\n"},
        adam() | {"skills/a.md": markdown("description: D", "")},
        {"instructions.md": "Hi.", "skills/a.md": markdown("description: D", "")},
        {"AGENTS.md": "Hi.", ".claude/skills/a/SKILL.md": markdown("description: D", "")},
    ],
)
def test_an_emptied_part_or_skill_is_a_warning(files):
    assert found_in(files) == [f"warning EmptyPrompt {[*files][-1]}"]


@pytest.mark.parametrize(
    "files",
    [
        {"AGENTS.md": "---\nBe brief.\n---\n"},
        {"AGENTS.md": markdown("name: a")},
        {"a.json": {"maxSteps": 3}},
        {"instructions.md": markdown(HEAD, ""), "instructions/role.md": "Help."},
    ],
)
def test_what_only_resembles_an_emptied_prompt(files):
    assert found_in(files) == []
