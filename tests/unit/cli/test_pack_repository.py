"""`pack` and `validate` take the same files of a repository, and say what they leave out."""

import json

import pytest

from tests.support.cli.command_line import MODEL, documents, run, unpacked, write_folder

AGENT = {"CLAUDE.md": "Follow docs/style.md.", "docs/style.md": "Be brief."}
NOTE = (
    "left out src/, go.mod, docs/other.md; "
    "list a path in .agentfolderinclude to take it, or !path to leave it out\n"
)


@pytest.fixture
def repository(tmp_path):
    rest = dict.fromkeys(["go.mod", "src/main.go", "docs/other.md", ".git/HEAD", ".env"], "")
    return write_folder(tmp_path / "shop", AGENT | rest)


def test_pack_and_validate_agree(repository):
    packed = run("pack", repository, *MODEL)
    folder = unpacked(documents(packed.stdout))

    assert folder.files.keys() == AGENT.keys()
    assert json.loads(run("validate", repository, "-o", "json").stdout)["digest"] == folder.digest()
    assert packed.stderr == f"note: {NOTE}"
    assert run("validate", repository, "--strict").stdout.endswith(f"  {NOTE}")


def test_the_generator_lists_the_same_files(repository):
    [generator] = documents(run("pack", repository, "--kustomize").stdout)[0]["configMapGenerator"]
    sources = [source.partition("=")[2] for source in generator["files"]]
    assert sources == [f"{repository}/{path}" for path in AGENT]


def test_the_generator_comes_with_the_format_and_entry_to_set(repository):
    result = run("pack", repository, "--kustomize", "--format", "claude-code")
    assert "note: set spec.folder.format to claude-code\n" in result.stderr


def test_pack_says_that_it_takes_a_personal_file(repository):
    write_folder(repository, {"CLAUDE.local.md": "Mine."})
    assert "note: your personal CLAUDE.local.md is packed" in run("pack", repository, *MODEL).stderr


def test_a_long_list_is_cut_short(repository):
    write_folder(repository, {f"{number}.go": "" for number in range(100)})
    assert " and 91 more; " in run("pack", repository, *MODEL).stderr
