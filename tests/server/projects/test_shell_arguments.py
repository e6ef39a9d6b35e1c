"""A caller's arguments reach an inline shell command as data, whatever they hold."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentfolder.folder.definition import Argument, InlineShell
from agentfolder.folder.syntax.templates import VariableReference
from agentfolder.server.loop.commands.arguments import Arguments, shell_command
from agentfolder.server.tools import ToolError
from tests.support.server.agent_servers import answer_of
from tests.support.server.projects import markdown, project

PIECES = ["a", " ", "'", '"', "`", "\\", "\n", ";", "$(", ")", "$HOME", "*", "#", "touch ran", "é"]
AS_ONE_TEXT = [
    'printf %s "<@>"',
    "printf %s '<@>'",
    "printf %s $'<@>'",
    'printf %s "$(printf %s "<@>")"',
    "printf %s \"`printf %s '<@>'`\"",
    'printf %s "<${UNSET:-@}>"',
    'echo é >/dev/null # it\'s\nprintf %s "<@>"',
    "head -c -1 <<END\n<@>\nEND",
    'python3 -c \'import sys; print(end=f"<{sys.argv[1]}>")\' "@"',
    'python3 --version >/dev/null; printf %s "<@>" | sed -e s/x/y/',
]
EVALUATING = [
    "eval echo @",
    'bash -lc "echo @"',
    "timeout 5 sh -c 'echo @'",
    'X="@"; eval "echo $X"',
    'echo "echo @" | sh',
    "python3 -c \"print('@')\"",
    "awk 'BEGIN { print \"@\" }'",
    "echo $((@ + 1))",
    "[[ @ -gt 1 ]]",
    'bash -euo pipefail -c "echo @"',
    'find . -exec sh -c "echo @" \\;',
    'echo "@" | xargs -I{} sh -c "echo {}"',
    'eval "$(echo "@")"',
    'source <(echo "@")',
    "python3 - x <<END\nprint('@')\nEND",
    "bash -s x <<END\n@\nEND",
    'awk -F , "{ print @ }"',
    'sed -e s/a/b/ -e "s/@//"',
    'declare -i n="@"',
    '"$SHELL" -c "@"',
    'sh 2>&1 -c "@"',
]


def inline(template, position=None):
    before, after = template.split("@")
    return InlineShell((before, Argument(position), after))


def output(template, text, directory):
    command = shell_command(inline(template), Arguments(text), {})
    return subprocess.run(
        ["bash", "-c", command], cwd=directory, capture_output=True
    ).stdout.decode()


@pytest.mark.parametrize("template", AS_ONE_TEXT)
@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_arrives_as_it_is(tmp_path_factory, template, text):
    directory = tmp_path_factory.mktemp("shell")
    assert output(template, text, directory) == f"<{text.strip()}>"
    assert list(directory.iterdir()) == []


def test_outside_quotes_each_word_is_one_argument(tmp_path):
    text = "--size 'a b' ; $(id) *"
    assert output("printf '<%s>' @", text, tmp_path) == "<--size><a b><;><$(id)><*>"


@pytest.mark.parametrize("template", EVALUATING)
def test_a_command_that_evaluates_its_arguments_takes_only_plain_ones(template):
    with pytest.raises(ToolError, match="evaluate the arguments as code"):
        shell_command(inline(template), Arguments("a[$(id)]"), {})
    assert "=12\n" in shell_command(inline(template), Arguments("12"), {})


def test_a_place_where_no_variable_works_is_an_error():
    with pytest.raises(ToolError, match="here-document"):
        shell_command(inline("cat <<'END'\n@\nEND"), Arguments("tea"), {})


def test_a_script_gets_any_arguments_and_its_path_may_have_spaces(tmp_path):
    (tmp_path / "my skill").mkdir()
    (tmp_path / "my skill/say.sh").write_text('printf %s "$1"')
    parts = ("bash ", VariableReference("ROOT", "my skill"), '/say.sh "', Argument(), '"')
    command = shell_command(InlineShell(parts), Arguments("what's up?"), {})
    assert subprocess.check_output(["bash", "-c", command], cwd=tmp_path) == b"what's up?"


def test_arguments_too_long_for_a_process_are_refused():
    with pytest.raises(ToolError, match="too long"):
        shell_command(inline("echo @"), Arguments("a" * 900_000), {})


async def test_through_a_command(start, model, workspace):
    model.script = lambda request: request.prompt
    files = project({".claude/commands/say.md": markdown("```!\necho $ARGUMENTS\n```")})
    async with start(files, shell=True) as agent:
        assert answer_of(await agent.send("/say a; touch ran $(id)")) == "a; touch ran $(id)"
    assert not (workspace / "ran").exists()
