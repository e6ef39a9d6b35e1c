"""How YAML is read, with and without libyaml."""

import pytest
import yaml

from agentfolder.folder.syntax import yaml_nodes
from tests.support.inputs.folder_reports import adam, definition_of, found_in, report_of


@pytest.fixture(autouse=True, params=["installed", "pure Python"])
def parser(request, monkeypatch):
    if request.param == "pure Python":
        monkeypatch.setattr(yaml_nodes, "_LOADER", yaml.BaseLoader)


@pytest.mark.parametrize(
    ("written", "number"),
    [
        ('"5"', 5),
        ("+5", 5),
        ("1_000", 1000),
        ("0x10", 16),
        ("0o7", 7),
        ("0b1", 1),
        ("0", 0),
        ("NULL", 50),
    ],
)
def test_integers(written, number):
    assert definition_of(adam(f"limits: {{max_turns: {written}}}")).limits.max_turns == number


@pytest.mark.parametrize(
    "written", ["-1", "5.0", "1e3", "010", "true", "4294967296", "[1]", "9" * 5000]
)
def test_what_is_no_integer(written):
    (finding,) = report_of(adam(f"limits:\n  max_turns: {written}")).findings
    assert (finding.severity, finding.line) == ("error", 5)


@pytest.mark.parametrize(
    ("written", "text"),
    [
        *[("True", "true"), ("1.0", "1"), ("1.50", "1.5"), ("0x10", "16"), ("1e3", "1000")],
        *[("1e-7", "0.0000001"), ("'1.0'", "1.0"), ("!!str 1.0", "1.0"), ("no", "no")],
        *[("2026-01-02", "2026-01-02"), ("007", "007"), ("a\u2028b", "a\u2028b")],
    ],
)
def test_values_of_vars(written, text):
    assert definition_of(adam(f"vars:\n  x: {written}", "{{x}}")).prompt.expand({}) == text


@pytest.mark.parametrize("written", [".inf", "-.INF", ".nan", "1e999", "{a: b}"])
def test_what_is_no_value_of_a_var(written):
    assert found_in(adam(f"vars:\n  x: {written}", "{{x}}")) == [
        "error WrongType instructions.md:5"
    ]


@pytest.mark.parametrize(
    "line", ["tools: 5", "skills: true", "tools: {a: b}", "metadata: a", "card: a"]
)
def test_wrong_types(line):
    assert found_in(adam(line)) == ["error WrongType instructions.md:4"]


def test_text_fields_keep_a_scalar_as_written():
    assert definition_of(adam("model: 4.10")).model_alias == "4.10"


def test_null_is_absent():
    keys = ("tools", "skills", "model", "limits", "vars", "card", "preload_skills", "a2a")
    assert definition_of(adam("".join(f"{key}: ~\n" for key in keys))).builtin_tools != ()


def test_anchors_and_merges():
    frontmatter = "metadata: &m {max_turns: 3, max_tool_calls: 4}\nlimits: {max_turns: 5, <<: *m}"
    assert definition_of(adam(frontmatter)).limits[:2] == (5, 4)


def test_a_duplicate_key_is_found_at_any_depth_beside_other_errors():
    assert found_in(adam("metadata:\n  a: 1\n  'a': 2\ntools: [nope]")) == [
        "error DuplicateKey instructions.md:6",
        "error UnknownTool instructions.md:7",
    ]


@pytest.mark.parametrize(
    "frontmatter",
    ["metadata: &a {b: *a}", 'model: "\\ud800"', 'model: "\\UFFFFFFFF"', "--- x", "<<: 1"],
)
def test_invalid_yaml(frontmatter):
    assert [finding.code for finding in report_of(adam(frontmatter)).findings] == ["InvalidYaml"]


def test_a_tag_makes_no_object(tmp_path):
    frontmatter = f"metadata: {{a: !!python/object/apply:os.mkdir ['{tmp_path}/made']}}"
    assert found_in(adam(frontmatter)) == []
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("levels", "expected"), [(62, []), (63, ["error TooComplex instructions.md:4"])]
)
def test_nesting_limit(levels, expected):
    assert found_in(adam(f"metadata: {{a: {'[' * levels}{']' * levels}}}")) == expected
