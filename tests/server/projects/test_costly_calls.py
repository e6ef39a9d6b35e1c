"""No command line, path or pattern makes the check of a call take long."""

import itertools
import os
import tracemalloc

import pytest

from agentfolder.folder.definition import CommandRule, PathRule
from agentfolder.server import shell_syntax
from agentfolder.server.loop.rules.effects import EffectFinder, Effects
from agentfolder.server.loop.rules.matching import first_match
from agentfolder.server.loop.rules.skill_limits import SkillLimits
from agentfolder.server.shell_syntax import MAX_PIPES, read_line
from agentfolder.server.tools import ToolError
from agentfolder.server.tools.project.files import ProjectFiles
from agentfolder.server.tools.workspace.directory import Workspace
from agentfolder.server.tools.workspace.globs import expand_braces, segments_match
from tests.support.counting import growth, lines_run
from tests.support.inputs.claude_code import project
from tests.support.inputs.folder_reports import definition_of, markdown


@pytest.fixture
def effects_of(tmp_path):
    files = ProjectFiles(definition_of(project(env={})).files, tmp_path / "a", tmp_path, {})

    def find(tool, **arguments):
        EffectFinder(files, (), {}).add_to(effects := Effects({tool}), tool, arguments)
        return effects

    return find


@pytest.mark.parametrize(
    "line",
    [")" * 4000, "a=(" * 2000, "cat <<a\n" + "$a " * 4000, "a|" * (MAX_PIPES + 1)],
    ids=["parentheses", "arrays", "here-document", "pipeline"],
)
def test_a_line_that_the_parser_is_slow_on_is_unclear_and_not_parsed(line, monkeypatch):
    monkeypatch.setattr(shell_syntax, "parse", pytest.fail)
    assert not read_line(line, {}).is_valid


def test_a_long_ordinary_line_is_read():
    line = read_line(
        "cat <<a >b\n" + "| é | $HOME |\n" * 500 + "a\n" + "ls && " * 500 + "ls >c", {}
    )
    assert (line.is_valid, len(line.commands), line.outputs) == (True, 502, ["b", "c"])


def test_reading_stops_with_its_budget(monkeypatch):
    monkeypatch.setattr(shell_syntax, "MAX_CHARACTERS", 4000)
    assert growth(lambda count: read_line("find" + " -exec" * count, {}), 125) < 4.5


def test_deep_paths_count_as_several(effects_of, monkeypatch):
    resolved = []
    monkeypatch.setattr(os.path, "realpath", lambda path: resolved.append(str(path)) or path)
    assert effects_of("Bash", command="cat " + "{a,b}" * 6 + "/a" * 2000).is_unclear
    assert len(resolved) < 64


def test_many_changes_of_directory_are_unclear(effects_of):
    assert not effects_of("Bash", command="cd /;" * 256).is_unclear
    assert effects_of("Bash", command="cd /;" * 257).is_unclear


def test_a_long_target_is_not_kept_for_each_file_that_is_copied_there(effects_of):
    command = f"cp {' '.join(map(str, range(100)))} {'a' * 100_000}"
    tracemalloc.start()
    effects_of("Bash", command=command)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5_000_000


def test_a_path_that_is_too_long_is_not_resolved_whole(effects_of, tmp_path):
    path = "secrets/" + "a/" * 10_000
    effects = effects_of("Write", file_path=path)
    assert first_match([PathRule("write", "secrets")], effects)
    assert max(map(len, effects.writes)) < 5000
    with pytest.raises(ToolError, match="too long"), Workspace(tmp_path).resolve(path):
        pass


def test_braces_are_expanded_only_so_often():
    assert len(expand_braces("{a,b}" * 6)) == 64
    with pytest.raises(ToolError, match="too many braces"):
        expand_braces("{a}" * 1000)


def test_brackets_that_cannot_match_are_not_compiled():
    assert lines_run(segments_match, ["[" * 1000], ["a"]) < 50


@pytest.mark.parametrize("rule", ["x{} *", "*x{}*"])
def test_rules_are_not_compared_with_every_command_and_path(rule):
    numbers = itertools.count()  # No pattern is in a cache.

    def match(count):
        patterns = [rule.format(next(numbers)) for _ in range(count)]
        texts = [f"a{n}" for n in range(count)]
        rules = [each for p in patterns for each in (CommandRule(p), PathRule("read", p))]
        assert not first_match(rules, Effects((), commands=texts, reads=set(texts)))

    assert growth(match, 30) < 4.5


def test_a_skills_pattern_does_not_go_through_the_command_for_each_wildcard():
    def work(stars):
        skill = markdown(f"name: a\ndescription: D\nallowed-tools: bash({'*a' * stars}b)")
        files = {"instructions.md": "Help.", "agent.acl": "", "skills/a.md": skill}
        limits = SkillLimits(definition_of(files).skills)
        limits.note("load_skill", {"name": "a"})
        assert limits.refusal("bash", {"command": "a" * 1000 + "b"}) is None
        return lines_run(limits.refusal, "bash", {"command": "a" * 1000})

    assert work(50) < 2 * work(5)
