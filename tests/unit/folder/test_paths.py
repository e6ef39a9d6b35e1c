"""A folder's paths and size."""

import pytest

from agentfolder.folder import limits
from agentfolder.folder.checks.paths import check_paths
from agentfolder.folder.files import Folder
from tests.support.inputs.folder_reports import adam, brief, found_in, report_of


def check(files):
    return brief(check_paths(Folder(files)))


@pytest.mark.parametrize(
    "path",
    [
        "",
        "/a",
        "a/",
        "a//b",
        "./a",
        "../a",
        "a/..data",
        "é" * 128,
        "a\0",
        "\udcff",
        "a/" * 16 + "b",
    ],
)
def test_a_path_that_a_kubelet_refuses_is_an_error(path):
    assert [finding.code for finding in check_paths(Folder({path: b""}))] == ["InvalidPath"]


@pytest.mark.parametrize("path", ["a..b", ".a", "x" * 255, "a/" * 15 + "b", "é b/__init__.py"])
def test_other_paths_pass(path):
    assert check({path: b""}) == []


def test_a_file_beside_a_directory_of_its_name():
    assert check({"a": b"", "a/b/c": b"", "a/d": b""}) == ["error PathConflict a"]


@pytest.mark.parametrize(("extra", "expected"), [(0, []), (1, ["error FolderTooLarge ."])])
def test_limits_of_a_folder_are_exact(extra, expected):
    many = {str(number): b"" for number in range(limits.MAX_FILES + extra)}
    large = {str(number): bytes(1 << 19) for number in range(32)} | {"x": bytes(extra)}
    long_names = {f"{number:0128}": b"" for number in range(1024)} | dict.fromkeys("x" * extra, b"")
    assert check(many) == check(large) == check(long_names) == expected


def test_limit_of_a_file_is_exact():
    assert check({"a": bytes(1_000_000), "b": bytes(1_000_001)}) == ["error FileTooLarge b"]


def test_a_folder_past_the_limit_keeps_its_format_and_is_not_read():
    report = report_of(adam("tools: [nope]") | {f"x/{number}": "" for number in range(2000)})
    assert (report.format, brief(report.findings)) == ("adam", ["error FolderTooLarge ."])


def test_an_env_file_is_a_warning_and_never_reaches_the_definition():
    files = {"AGENTS.md": "Hi.", "knowledge/a.md": "A", "knowledge/.env.local": "KEY=1"}
    assert found_in(files) == ["warning EnvFile knowledge/.env.local"]
    assert list(report_of(files).definition.knowledge) == ["a.md"]


def test_control_characters_in_a_path_are_escaped():
    (finding,) = report_of(adam() | {"a\n\x1b[2J": ""}).findings
    assert finding.path == "a\\n\\x1b[2J"
    assert finding.message.isprintable()
