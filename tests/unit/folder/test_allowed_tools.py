"""How the `allowed-tools` of an a3s skill is read."""

import pytest

from agentfolder.folder.definition import AllowedTool
from agentfolder.folder.formats.a3s.allowed_tools import MAX_ENTRIES, MAX_ENTRY_LENGTH
from tests.support.inputs.folder_reports import adam, definition_of, found_in, markdown, report_of


def folder(keys):
    return {
        "instructions.md": "Watch the queue.",
        "skills/a.md": markdown(keys),
        "tools/docs.md": markdown("kind: mcp\nname: docs\ntransport: http\nurl: https://a/"),
        "tools/Report.md": markdown("kind: script\npath: a.js"),
        "a.js": "async function run() {}",
    }


def listing(value):
    return folder(f"allowed-tools: {value}")


def allowed(files):
    (skill,) = definition_of(files).skills
    return skill.allowed_tools


@pytest.mark.parametrize(
    "value",
    [
        "Read(*), bash(pnpm test*)",
        "Read,bash( pnpm test* ), Read,",
        "Read bash(pnpm test*)",
        "Read(*)  bash (pnpm test*)",
        "[Read, bash(pnpm test*)]",
        "\n  - Read\n  - 'bash(pnpm test*)'",
        "\n  - Read, bash(pnpm test*)",
        "|\n  Read\n  bash(pnpm test*)",
        "Read,\n  bash(pnpm\n  test*)",
    ],
)
def test_ways_to_write_a_list(value):
    assert allowed(listing(value)) == (AllowedTool("Read"), AllowedTool("bash", "pnpm test*"))
    assert found_in(listing(value)) == []


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("'*'", ["*"]),
        ("Bash(cargo:*)", ["Bash(cargo:*)"]),
        ("bash(echo (a), write), ls", ["bash(echo (a), write)", "ls"]),
        ("report, load_skill", ["report", "load_skill"]),
        ("mcp__docs, mcp__docs__a.b, mcp__*", ["mcp__docs__*", "mcp__docs__a.b", "mcp__*"]),
        ("[]", []),
        ("''", []),
    ],
)
def test_entries(value, expected):
    assert list(map(str, allowed(listing(value)))) == expected
    assert found_in(listing(value)) == []


@pytest.mark.parametrize(
    ("entry", "code", "mentions"),
    [
        ("bash(kiwi write", "InvalidValue", "cannot be read"),
        ("bash(kiwi, write", "InvalidValue", "cannot be read"),
        ("bash(kiwi) write", "InvalidValue", "cannot be read"),
        ("bash kiwi*", "InvalidValue", "cannot be read"),
        ("bash()", "InvalidValue", "cannot be read"),
        ("(kiwi)", "InvalidValue", "cannot be read"),
        pytest.param(f"bash({'a' * MAX_ENTRY_LENGTH})", "InvalidValue", "longer", id="long"),
        ("read(/kiwi/*)", "InvalidValue", "relative to the workspace"),
        ("read(../kiwi)", "InvalidValue", "relative to the workspace"),
        ("mcp__docs__find(kiwi)", "InvalidValue", "name alone"),
        ("grpe(kiwi)", "UnknownTool", "no such tool"),
        ("reads", "UnknownTool", 'did you mean "read"'),
        ("web_fetch", "UnknownTool", "no such tool"),
        ("mcp__doc", "UnknownTool", "no such tool"),
    ],
)
def test_an_unusable_entry_is_a_warning_at_its_line_and_allows_nothing(entry, code, mentions):
    files = listing(f"\n  - ls\n  - {entry}")
    assert allowed(files) == (AllowedTool("ls"),)
    assert found_in(files) == [f"warning {code} skills/a.md:4"]
    (finding,) = report_of(files).findings
    assert mentions in finding.message
    assert "kiwi" not in finding.message


@pytest.mark.parametrize("value", ["", "bash(git write", "bash(a ((b)) write c)"])
def test_a_list_without_a_usable_entry_still_limits(value):
    assert allowed(listing(value)) == ()
    assert found_in(listing(value)) == ["warning InvalidValue skills/a.md:2"]


def test_entries_past_the_limit_allow_nothing():
    files = listing("ls " * MAX_ENTRIES + "bash")
    assert allowed(files) == (AllowedTool("ls"),)
    assert found_in(files) == ["warning TooComplex skills/a.md:2"]


def test_a_skill_without_the_key_has_no_list():
    assert allowed(folder("name: a")) is None


@pytest.mark.parametrize("key", ["allowed_tools", "allowedTools", "Allowed-Tools"])
def test_a_misspelt_key_is_a_warning(key):
    assert found_in(folder(f"{key}: read")) == ["warning UnknownKey skills/a.md:2"]


def test_a_skill_whose_list_has_the_wrong_type_is_skipped():
    assert definition_of(listing("{read: true}")).skills == ()


def test_a_skill_of_another_format_has_no_list():
    skill = markdown("name: a\ndescription: A.\nallowed-tools: read")
    assert allowed(adam() | {"skills/a/SKILL.md": skill}) is None
