import os
import pty
import subprocess
import sys
from contextlib import suppress

import click
import pytest

from agentfolder.cli.output.excerpts import excerpt
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.files import Folder
from agentfolder.folder.findings import error
from agentfolder.plan.codes import AgentCode
from agentfolder.server.codes import ServerCode
from tests.support.cli.command_line import MISSPELT_TOOL, write_folder


def on_a_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "agentfolder", *arguments]
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | variables
    output = b""
    with subprocess.Popen(command, stdout=theirs, env=environment), open(ours, "rb", 0) as screen:
        os.close(theirs)
        with suppress(OSError):
            while piece := screen.read(4096):
                output += piece
    return output.decode()


def shown(line, message="", code="Other"):
    lines = excerpt(error(code, "file", 1, message), Folder({"file": line.encode()}))
    return [click.unstyle(each) for each in lines]


def test_a_terminal_gets_the_line_a_caret_and_a_hint_in_colour_unless_refused(tmp_path):
    write_folder(tmp_path, {"instructions.md": MISSPELT_TOOL})
    coloured = on_a_terminal("validate", tmp_path)
    plain = on_a_terminal("validate", tmp_path, NO_COLOR="1")
    assert coloured != plain == click.unstyle(coloured)
    assert plain.splitlines()[1:4] == [
        "  4 | tools: [ask_usr]",
        "    |         ^^^^^^^",
        "    = hint: Correct or remove it.",
    ]


def test_the_caret_allows_for_tabs_and_wide_characters():
    assert shown("\t\u65e5\u672c x", 'bad "x"') == ["  1 |     \u65e5\u672c x", "    |          ^"]


def test_a_long_line_is_cut_around_the_culprit():
    source, carets = shown(f"{'a ' * 500}culprit{' b' * 500}", '"culprit"')
    assert len(source) < 110
    assert source.index("culprit") == carets.index("^")


def test_control_characters_are_spelled_out():
    assert shown("a\x1b[2Jb")[0] == r"  1 | a\x1b[2Jb"


@pytest.mark.parametrize(
    "line",
    [
        '"Authorization": "Bearer hunter2",',
        "api_key = 'hunter2'",
        '"url": "https://me:hunter2@example.com"',
        '"args": ["--token", "hunter2"]',
        '"Authorization": "Bearer ${TOKEN:-hunter2}"',
    ],
)
def test_what_may_be_a_credential_is_not_shown(line):
    source, _ = shown(line)
    assert source.endswith("...")
    assert "hunter2" not in source


@pytest.mark.parametrize("line", ['"Authorization": "Bearer ${TOKEN}"},', "max_output_tokens: -1"])
def test_what_only_resembles_one_is(line):
    assert shown(line)[0] == f"  1 | {line}"


def test_every_code_has_a_hint():
    codes = [*FolderCode, *AgentCode, *ServerCode]
    assert [code for code in codes if "= hint: " not in "".join(shown("", code=code))] == []
