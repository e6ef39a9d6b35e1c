"""No command line, path or pattern makes the check of a call take long."""

import itertools
import os
import tracemalloc

import pytest

from agentfolder.folder.definition import CallRule, CommandRule, PathRule
from agentfolder.server import shell_syntax
from agentfolder.server.loop.rules import matching
from agentfolder.server.loop.rules.effects import EffectFinder, Effects
from agentfolder.server.loop.rules.matching import TOO_COSTLY, first_match
from agentfolder.server.loop.rules.shell_paths import working_directories
from agentfolder.server.loop.rules.skill_limits import SkillLimits
from agentfolder.server.shell_syntax import MAX_PIPES, ShellLine, read_line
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
def test_a_line_that_the_parser_is_slow_on_is_not_parsed(line, monkeypatch):
    monkeypatch.setattr(shell_syntax, "parse", pytest.fail)
    assert read_line(line, {}).is_too_costly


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
    assert effects_of("Bash", command="cat " + "{a,b}" * 6 + "/a" * 2000).is_too_costly
    assert len(resolved) < 64


def test_a_change_of_directory_that_leads_nowhere_new_is_followed_once():
    places = [["cd", f"/{number}"] for number in range(30)]
    line = ShellLine(commands=[*places, *(["cd", f"{number}/.."] for number in range(500))])
    assert lines_run(working_directories, line) < 60 * len(line.commands)
    line.commands.append(["cd", "/secrets"])
    assert working_directories(line) == ([".", *(path for _, path in places), "/secrets"], True)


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


def test_braces_with_one_option_go_in_one_pass():
    assert set(expand_braces("{{a},{b,{c}}}{}/{d,")) == {"a/{d,", "b/{d,", "c/{d,"}
    nested = "{" * 500 + "{a,b}" * 6 + "}" * 500
    assert len(expand_braces(nested)) == 64
    assert lines_run(expand_braces, nested) < 20 * len(nested)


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


@pytest.mark.parametrize(
    "rule",
    [
        CommandRule("*x*"),
        CommandRule("*b*a*"),
        PathRule("read", "*b*a*"),
        CallRule("T", "a", "*x*"),
    ],
)
def test_comparisons_stop_at_their_limit_and_the_call_matches(rule, monkeypatch):
    monkeypatch.setattr(matching, "MAX_WORK", 100_000)
    texts = [f"{'a' * 1000}b{number}" for number in range(10)]
    effects = Effects({"T"}, {"a": texts}, commands=texts, reads=set(texts))
    assert first_match([rule], effects) is None
    assert first_match([rule] * 100, effects) is TOO_COSTLY


def test_a_skills_pattern_does_not_go_through_the_command_for_each_wildcard():
    def work(stars):
        skill = markdown(f"name: a\ndescription: D\nallowed-tools: bash({'*a' * stars}b)")
        files = {"instructions.md": "Help.", "agent.acl": "", "skills/a.md": skill}
        limits = SkillLimits(definition_of(files).skills)
        limits.note("load_skill", {"name": "a"})
        assert limits.refusal("bash", {"command": "a" * 1000 + "b"}) is None
        return lines_run(limits.refusal, "bash", {"command": "a" * 1000})

    assert work(50) < 2 * work(5)
