"""A project's prompt: CLAUDE.md, its imports and the rules."""

import re

import pytest

from tests.support.inputs.claude_code import SKILL, project
from tests.support.inputs.folder_reports import definition_of, found_in, markdown


def prompt(files, **options):
    return definition_of(files, **options).prompt.expand({})


def sources(files, **options):
    return re.findall("^Instructions from (.*):$", prompt(files, **options), re.MULTILINE)


def test_the_files_in_order_with_their_scope():
    files = {
        "CLAUDE.local.md": "Local.",
        ".claude/CLAUDE.md": "Shared.",
        ".claude/rules/api.md": markdown("paths: ['src/*.ts', 'lib/**']"),
        ".claude/rules/team/tone.md": "Be brief.",
        "web/CLAUDE.md": "Web.",
        "node_modules/a/CLAUDE.md": "Theirs.",
    }
    assert sources(project(files)) == [
        "CLAUDE.md",
        ".claude/CLAUDE.md",
        "CLAUDE.local.md",
        ".claude/rules/team/tone.md",
        ".claude/rules/api.md, which apply only to files that match src/*.ts, lib/**",
        "web/CLAUDE.md, which apply only to files below web/",
    ]
    assert found_in(project(files)) == []


def test_agents_md_is_read_only_without_claude_md_or_as_an_import():
    files, given = {"AGENTS.md": "Shared."}, {"format": "claude-code"}
    assert sources(files, **given) == ["AGENTS.md"]
    assert found_in(project(files), **given) == ["warning FileIgnored AGENTS.md"]
    assert found_in(files | {"CLAUDE.md": "@AGENTS.md"}, **given) == []
    assert found_in(files | {"CLAUDE.md": "Shared."}, **given) == []


def test_imports_are_relative_and_each_file_counts_once():
    files = {
        "CLAUDE.md": "See @docs/a.md, @docs/a.md.",
        "docs/a.md": "@b.md",
        "docs/b.md": "@../CLAUDE.md",
    }
    assert (sources(files), found_in(files)) == (["CLAUDE.md", "docs/a.md", "docs/b.md"], [])


def test_imports_go_four_files_deep():
    files = {"CLAUDE.md": "@1.md"} | {f"{n}.md": f"Text @{n + 1}.md" for n in range(1, 6)}
    assert (sources(files)[-1], found_in(files)) == ("4.md", ["warning TooComplex 4.md:1"])


@pytest.mark.parametrize(
    "text", ["`@a.md`", "```\n@a.md\n```", "ann@a.md", "<!--\n@a.md\n-->", "@types/node, @ann"]
)
def test_what_is_no_import(text):
    files = {"CLAUDE.md": f"Help.\n{text}", "a.md": "A."}
    assert (sources(files), found_in(files)) == (["CLAUDE.md"], [])


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("gone.md", "FileMissing"),
        ("../a.md", "FileMissing"),
        ("~/a.md", "FileMissing"),
        (".env", "EnvFile"),
    ],
)
def test_what_cannot_be_imported(path, code):
    files = {"CLAUDE.md": f"<!--\n-->\n`a`\n@{path}", "a.md": "kiwi", ".env": "kiwi"}
    assert f"warning {code} CLAUDE.md:4" in found_in(files)
    assert "kiwi" not in prompt(files)


def test_comments_are_dropped_but_not_from_code():
    text = prompt({"CLAUDE.md": "A ${HOME}\n<!-- hidden\n-->\n```\n<!-- shown -->\n```"})
    assert text.endswith("A ${HOME}\n\n```\n<!-- shown -->\n```")


def test_an_excluded_file_is_reported():
    files = project({".claude/rules/a.md": "A."}, claudeMdExcludes=["**/rules/*"])
    assert (sources(files), found_in(files)) == (
        ["CLAUDE.md"],
        ["warning FileIgnored .claude/rules/a.md"],
    )


@pytest.mark.parametrize(
    ("files", "finding"),
    [
        ({"CLAUDE.md": "\ufeff\n"}, "error EmptyPrompt CLAUDE.md"),
        ({"CLAUDE.md": "", ".claude/skills/a/SKILL.md": SKILL}, "error EmptyPrompt CLAUDE.md"),
        ({"CLAUDE.md": "@a.md", "a.md": ""}, "error EmptyPrompt a.md"),
        ({"CLAUDE.md": "", ".claude/rules/a.md": "A."}, "warning EmptyPrompt CLAUDE.md"),
    ],
)
def test_an_emptied_file_is_an_error_if_no_instructions_are_left(files, finding):
    assert found_in(files) == [finding]
