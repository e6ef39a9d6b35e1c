"""`--with DIR:PATH` gives the folder that the operator joins from several ConfigMaps."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.cli.command_line import (
    INSTRUCTIONS,
    MODEL,
    documents,
    run,
    unpacked,
    write_folder,
)

SKILL = "---\nname: tone\ndescription: Our tone.\n---\nBe kind.\n"
WITH = ("--with", "shared/tone:skills/tone")
AGENTS = {
    "adam": ({"instructions.md": INSTRUCTIONS}, "skills/tone"),
    "project": ({"CLAUDE.md": "Help.", "go.mod": "", "src/a.go": ""}, ".claude/skills/tone"),
    "plugin": ({".claude-plugin/plugin.json": '{"name": "helper"}'}, "skills/tone"),
}


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path, {"helper/instructions.md": INSTRUCTIONS})
    write_folder(tmp_path / "shared/tone", {"SKILL.md": SKILL, "bin/greet.sh": "#!/bin/sh\n"})
    Path("shared/tone/bin/greet.sh").chmod(0o755)


def report(*arguments, status=0, **options):
    return json.loads(run("validate", *arguments, "-o", "json", status=status, **options).stdout)


def places(verdict):
    return [(finding["code"], finding["file"]) for finding in verdict["findings"]]


@pytest.mark.parametrize(("files", "path"), AGENTS.values(), ids=AGENTS)
def test_it_is_the_folder_of_the_operator_and_of_a_copy(files, path):
    folder, flags = write_folder(Path("desk"), files), ("--with", f"shared/tone:{path}")
    joined = report(folder, *flags)
    [in_cluster] = report("-f", "-", input=run("pack", folder, *flags, *MODEL).stdout)
    shutil.copytree("shared/tone", folder / path)
    assert joined == report(folder)
    assert (joined["digest"], joined["contents"]) == (in_cluster["digest"], in_cluster["contents"])
    assert [(c["kind"], c["path"]) for c in joined["contents"]] == [("skill", f"{path}/SKILL.md")]


def test_a_project_takes_what_a_shared_skill_needs_and_never_leaves_a_shared_file_out():
    files = AGENTS["project"][0] | {"scripts/lint.sh": "#!/bin/sh\n", "docs/plan.md": ""}
    write_folder(Path("desk"), files | {".gitignore": "policies\n", "vendor/rules/a.txt": "a"})
    write_folder(Path("shared/tone"), {"SKILL.md": f"{SKILL}Run `scripts/lint.sh`.\n"})
    flags = ("--with", "shared/tone:.claude/skills/tone", "--with", "desk/vendor/rules:policies")
    assert set(unpacked(documents(run("pack", "desk", *flags).stdout)).files) == {
        *("CLAUDE.md", "scripts/lint.sh", "policies/a.txt"),
        *(".claude/skills/tone/SKILL.md", ".claude/skills/tone/bin/greet.sh"),
    }


def test_keys_and_caches_stay_out_unless_they_are_listed():
    digest = report("helper", *WITH)["digest"]
    write_folder(Path("shared/tone"), {"id_rsa": "k", "bin/__pycache__/a.pyc": "c"})
    assert report("helper", *WITH)["digest"] == digest
    assert "of shared/tone, left out bin/__pycache__/" in run("validate", "helper", *WITH).stdout
    write_folder(Path("shared/tone"), {".agentfolderinclude": "\ufeffid_rsa\r\n"})
    assert "skills/tone/id_rsa" in unpacked(documents(run("pack", "helper", *WITH).stdout)).files


@pytest.mark.parametrize(
    "typed",
    [
        "./shared/tone/:./skills//tone/",
        "helper/../shared/tone:skills/tone",
        "~/shared/tone:skills/tone",
        "shared:skills",
        "shared/../link:skills/tone",
        "a:b:skills/tone",
    ],
)
def test_other_spellings_give_the_same_folder(typed, tmp_path):
    Path("link").symlink_to("shared/tone")
    shutil.copytree("shared/tone", "a:b")
    assert report("helper", "--with", typed, env={"HOME": str(tmp_path)}) == report("helper", *WITH)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("shared/tone", "as in shared/tone:skills/tone"),
        ("shared/tone:.claude/skills/", "as in shared/tone:.claude/skills/tone"),
        ("shared/tone:", "lacks DIR or PATH"),
        (":skills/tone", "lacks DIR or PATH"),
        ("skills/tone:shared/tone", "there is no directory skills/tone"),
        ("shared/tnoe/:skills/tone", 'did you mean "tone"?'),
        ("shared/tone/SKILL.md:skills/tone", "is a file"),
        ("shared/tone:/skills/tone", "must be a relative path"),
        ("shared/tone:skills/../../tone", "must be a relative path"),
        ("shared/tone:skills\\tone", "must be a relative path"),
        ("shared/tone:..data", 'starts with ".."'),
        ("shared/tone:.git/tone", "nothing under .git is read"),
    ],
)
def test_a_wrong_value_is_a_usage_error(typed, cause):
    assert cause in run("validate", "helper", "--with", typed, status=2).stderr


@pytest.mark.parametrize("command", [("validate", "-f", "-"), ("serve",), ("test",)])
def test_it_needs_a_folder(command):
    assert "--with" in run(*command, *WITH, status=2).stderr


@pytest.mark.parametrize(
    ("directory", "cause"),
    [
        ("empty", "holds no file"),
        ("helper/notes", "is inside the folder"),
        (".", "holds the agent"),
    ],
)
def test_a_directory_that_is_empty_or_overlaps_the_folder_is_an_error(directory, cause):
    write_folder(Path(), {"empty/.DS_Store": "", "helper/notes/SKILL.md": SKILL})
    first, *_ = report("helper", "--with", f"{directory}:skills/x", status=1)["findings"]
    assert (first["code"], cause in first["message"]) == ("SharedDirectoryInvalid", True)


def test_a_file_that_the_format_ignores_points_to_the_path():
    [finding] = report("helper", "--with", "shared/tone:tone")["findings"]
    assert (finding["code"], "PATH of --with" in finding["message"]) == ("FileIgnored", True)


def test_paths_may_overlap_but_files_may_not():
    write_folder(Path(), {"more/words.md": "Words.", "helper/skills/tone/own.md": "Own."})
    flags = (*WITH, "--with", "more:skills/tone")
    assert report("helper", *flags)["findings"] == []
    write_folder(Path("more"), {"SKILL.md": SKILL, "own.md": "Other.", "bin": ""})
    assert [f["message"] for f in report("helper", *flags, status=1)["findings"]] == [
        "both shared/tone and more give this file; remove it from one",
        "this is both a file and a directory; rename one",
        "both the folder and more give this file; remove it from one",
    ]


def test_it_takes_the_place_of_a_link_and_follows_none_out_of_its_directory():
    Path("helper/skills").mkdir()
    Path("helper/skills/tone").symlink_to("../../shared/tone")
    assert "use --with" in run("validate", "helper").stdout
    Path("shared/tone/out.md").symlink_to("../../helper/instructions.md")
    assert places(report("helper", *WITH)) == [("EntrySkipped", "shared/tone/out.md")]


def test_a_finding_names_the_shared_file_for_each_folder(monkeypatch):
    write_folder(Path(), {"shared/tone/SKILL.md": SKILL.replace("Our tone.", "[a")})
    shutil.copytree("helper", "other")
    arguments = ("helper", "other", *WITH)
    for verdict in report(*arguments, status=1):
        assert places(verdict) == [("InvalidYaml", "shared/tone/SKILL.md")]
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    annotations = run("validate", *arguments, "-o", "github", status=1).stdout
    assert annotations.count("file=shared/tone/SKILL.md,line=3::shared/tone/SKILL.md:3: ") == 1
    monkeypatch.setattr("agentfolder.cli.commands.validate.is_terminal", lambda: True)
    headline, source, *_ = run("validate", *arguments, status=1).stdout.splitlines()
    assert headline.startswith("shared/tone/SKILL.md:3: error: ")
    assert source == "  3 | description: [a"
