"""Reading a folder from disk."""

import os

import pytest

from agentfolder.folder import limits
from agentfolder.folder.disk import load_directory, read_directory
from tests.support.inputs.folder_reports import adam, brief


def write(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)


def test_a_configmap_mount_reads_as_its_files(tmp_path):
    files = adam() | {"skills/a/run.sh": "true"}
    write(tmp_path / "..2026_01_01", files)
    (tmp_path / "..2026_01_01/skills/a/run.sh").chmod(0o555)
    (tmp_path / "..data").symlink_to("..2026_01_01")
    for name in ("instructions.md", "skills"):
        (tmp_path / name).symlink_to(f"..data/{name}")

    folder, findings = read_directory(tmp_path)

    assert folder.files == {path: text.encode() for path, text in files.items()}
    assert (folder.executable, findings) == ({"skills/a/run.sh"}, [])


def test_files_that_are_left_out_but_would_be_missed_are_named(tmp_path):
    write(tmp_path, dict.fromkeys([".env", "a/.env.local", "..notes.md"], "KEY=hunter2"))
    folder, findings = read_directory(tmp_path)
    assert folder.files == {}
    assert sorted(brief(findings)) == [
        "warning EntrySkipped ..notes.md",
        "warning EnvFile .env",
        "warning EnvFile a/.env.local",
    ]


def test_history_litter_and_samples_are_left_out_in_silence(tmp_path):
    left_out = [".git/config", ".env.example", ".envrc", ".env/bin/python", "Thumbs.db"]
    left_out += ["__MACOSX/x", "a/._b"]
    write(tmp_path, dict.fromkeys([".mcp.json", *left_out], ""))
    folder, findings = read_directory(tmp_path)
    assert (list(folder.files), findings) == ([".mcp.json"], [])


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("../outside", "outside"),
        ("gone", "broken"),
        ("link", "broken"),
        (".", "back"),
        (".env", "itself"),
    ],
)
def test_a_bad_link_is_left_out_with_its_cause(tmp_path, target, cause):
    write(tmp_path, {"outside": "secret", "agent/.env": "secret"})
    (tmp_path / "agent/link").symlink_to(target)

    folder, findings = read_directory(tmp_path / "agent")

    assert folder.files == {}
    assert brief(findings) == ["warning EnvFile .env", "warning EntrySkipped link"]
    assert cause in findings[1].message


def test_a_pipe_and_a_name_that_is_not_utf8_are_left_out(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / os.fsdecode(b"caf\xe9")).touch()
    folder, findings = read_directory(tmp_path)
    assert folder.files == {}
    assert brief(findings) == ["warning EntrySkipped caf\\udce9", "warning EntrySkipped pipe"]


def test_reading_stops_at_the_size_limit(tmp_path):
    write(tmp_path, adam() | {"video": ""})
    os.truncate(tmp_path / "video", 1 << 36)

    folder, report = load_directory(tmp_path)

    assert sum(map(len, folder.files.values())) == limits.MAX_FOLDER_BYTES + 1
    assert brief(report.findings) == ["error FolderTooLarge .", "error FileTooLarge video"]


def test_links_that_multiply_directories_come_to_an_end(tmp_path):
    for level in range(12):
        (tmp_path / f"d{level}").mkdir()
        for link in range(8):
            (tmp_path / f"d{level}/l{link}").symlink_to(f"../d{level + 1}")
    assert "error FolderTooLarge ." in brief(read_directory(tmp_path)[1])


def test_a_path_that_is_too_deep_leaves_no_definition(tmp_path):
    write(tmp_path, {"AGENTS.md": "Hi.", "d/" * 16 + "file": ""})
    _, report = load_directory(tmp_path)
    assert ([finding.code for finding in report.findings], report.definition) == (
        ["InvalidPath"],
        None,
    )


def test_a_missing_directory_is_one_finding(tmp_path):
    assert brief(load_directory(tmp_path / "gone")[1].findings) == ["error Unreadable ."]


def test_the_directory_names_an_agent_that_has_no_name(tmp_path):
    write(tmp_path, {"helper/AGENTS.md": "Hi."})
    assert load_directory(tmp_path / "helper")[1].name == "helper"
    assert load_directory(tmp_path / "helper", default_name="other")[1].name == "other"
