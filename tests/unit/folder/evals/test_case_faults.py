"""A fault in a case is a warning at its file and line, and stops a run of that case."""

import pytest

from agentfolder.folder import limits
from agentfolder.folder.evals.selection import select_cases
from tests.support.inputs.eval_cases import case, never, regex, server, used
from tests.support.inputs.folder_reports import adam, brief, report_of

CASE, MOCKS = "evals/greets", "evals/mocks/shop"
PROMPT, YAML, GRADER = f"{CASE}/prompt.md", f"{CASE}/case.yaml", f"{CASE}/graders/g.md"


def faults(files):
    report = report_of(adam(**server()) | files)
    errors = select_cases(report).errors
    assert report.valid
    assert brief(report.findings) == [line.replace("error", "warning", 1) for line in brief(errors)]
    return [line.removeprefix("error ") for line in brief(errors)]


@pytest.mark.parametrize(
    ("keys", "code", "line"),
    [
        ("type: baseline", "CaseUnsupported", 2),
        ("type: regexp", "InvalidValue", 2),
        ("pattern: a", "MissingKey", 1),
        ("type: regex", "MissingKey", 1),
        ("type: llm", "MissingKey", 1),
        (regex("a", "mach: not_contains"), "UnknownKey", 4),
        (regex("a", "match: count"), "InvalidValue", 4),
        (regex("a", "flags: x"), "InvalidValue", 4),
        (regex("a", "weight: 0"), "InvalidValue", 4),
        (regex("a", "weight: 0,5"), "InvalidValue", 4),
        (regex("a", "target: answer"), "InvalidValue", 4),
        (regex("a", "target: {source: file, path: ../a}"), "InvalidValue", 4),
        (regex("(?i)a"), "InvalidPattern", 3),
        ('type: regex\npattern: "\\bword"', "InvalidPattern", 3),
        (never("ask_usr"), "UnknownTool", 3),
        (never("mcp__plugin_store_shops__drop"), "UnknownTool", 3),
        (used("ask_user", "max: 0"), "InvalidValue", 4),
        (used("ask_user", "min: 0"), "InvalidValue", 4),
        ("type: tool_order\nbefore: ask_user", "MissingKey", 1),
        ("type: ends_with\nending: silence", "InvalidValue", 3),
        ("type: ends_with\nending: limit", "InvalidValue", 3),
        (used("ask_user", "input_match: #1042"), "InvalidValue", 4),
        ("type: regex\npattern: #\\d+\n---\nA comment.", "InvalidValue", 3),
        ("type: regex\n---\npattern: refund", "MisplacedKey", 4),
        (regex("a", "---\n---\ntype: regex\npattern: b"), "InvalidFrontmatter", 5),
        ("type: ends_with\nending: question\ntool: ask_user", "MisplacedKey", 4),
    ],
)
def test_a_graders_fault(keys, code, line):
    assert faults(case(g=keys)) == [f"{code} {GRADER}:{line}"]


@pytest.mark.parametrize(
    ("path", "text", "fault"),
    [
        (PROMPT, "---\nrun: 2\n---\nHi", f"UnknownKey {PROMPT}:2"),
        (PROMPT, "---\nruns: 51\n---\nHi", f"InvalidValue {PROMPT}:2"),
        (PROMPT, "---\nenv: {PATH: /bin}\n---\nHi", f"InvalidName {PROMPT}:2"),
        (PROMPT, "\n---\nruns: 2\n---\nHi", f"InvalidFrontmatter {PROMPT}:1"),
        (PROMPT, "---\nruns: 2\n---\n", f"EmptyPrompt {PROMPT}"),
        (YAML, "max_turns: 2", f"MisplacedKey {YAML}:1"),
        (YAML, "schema_version: '2.0'", f"UnsupportedVersion {YAML}:1"),
        (YAML, "context:\n  scaffold_script: seed.sh", f"CaseUnsupported {YAML}:2"),
        (YAML, "context:\n  history_file: a.jsonl", f"CaseUnsupported {YAML}:2"),
        (YAML, "context:\n  add_dirs: [data]", f"CaseUnsupported {YAML}:2"),
        (YAML, "graders:\n- {type: llm, criteria: Kind.}", f"MissingKey {YAML}:2"),
        (f"{CASE}/case.yml", "runs: 1", f"FileIgnored {CASE}/case.yml"),
        (f"{GRADER}.txt", "", f"FileIgnored {GRADER}.txt"),
        (f"{CASE}/inner/case.yaml", "", f"FileIgnored {CASE}/inner"),
        (f"{CASE}/Graders/a.md", f"---\n{regex('a')}---", f"FileIgnored {CASE}/Graders"),
        (f"{CASE}/grader/a.md", f"---\n{regex('a')}---", f"FileIgnored {CASE}/grader"),
        (f"{MOCKS}/a.md", "---\nexpect:\n id: #12\n---\n", f"InvalidValue {MOCKS}/a.md:3"),
        ("evals/other/prompt.md", "Hi", "FileMissing evals/other"),
        ("evals/other/graders/g.md", f"---\n{regex('a')}---", "FileMissing evals/other"),
        (f"{MOCKS}/a.md", "---\ntype: agent\n---\n", f"CaseUnsupported {MOCKS}/a.md:2"),
        (f"{MOCKS}/_server.md", "Play it.", f"CaseUnsupported {MOCKS}/_server.md:1"),
        (f"{MOCKS}/a.md", "---\nexpect: {a: {b: 1}}\n---\n", f"WrongType {MOCKS}/a.md:2"),
        (f"{MOCKS}/a.md", "A\n{{file:fixtures/b}}", f"FileMissing {MOCKS}/a.md:2"),
        (f"{MOCKS}/_tools.json", "{}", f"MissingKey {MOCKS}/_tools.json:1"),
        (f"{MOCKS}s/a.md", "A", f"UnknownMock {MOCKS}s/a.md"),
        ("evals/mocks/a.md", "A", "UnknownMock evals/mocks/a.md"),
    ],
)
def test_a_fault_in_another_file(path, text, fault):
    assert faults(case() | {path: text}) == [fault]


@pytest.mark.parametrize("name", ["results", "mocks"])
def test_a_case_with_a_reserved_name(name):
    assert faults(case() | case(name)) == [f"FileIgnored evals/{name}"]


def test_a_case_whose_names_are_all_misspelt():
    files = {"evals/a/prompt.md.txt": "Hi", "evals/a/grader/g.md": f"---\n{regex('a')}---"}
    assert faults(case() | files) == ["FileMissing evals/a", "FileIgnored evals/a/grader"]


def test_a_mock_that_the_saved_list_lacks():
    listed = {f"{MOCKS}/_tools.json": {"tools": [{"name": "refund"}]}, f"{MOCKS}/refund.md": "A"}
    own = f"{CASE}/mocks/shop/refnd.md"
    assert faults(case() | listed | {own: "A"}) == [f"UnknownMock {own}"]


def test_a_mock_that_every_case_replaces_is_no_fault():
    shared = {f"{MOCKS}/a.md": "---\ntype: agent\n---\n"}
    assert faults(case() | shared | {f"{CASE}/mocks/shop/a.md": "A"}) == []


def test_cases_that_use_up_the_budget_of_values_fail_and_leave_the_folder_valid(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 40)
    report = report_of(adam() | case("a", frontmatter=f"tags: {list(range(50))}") | case("b"))
    assert report.valid
    assert [bool(each.faults) for each in report.cases] == [True, True]
