import asyncio
import os

import pytest

from agentfolder.server.tools.workspace import search
from tests.support.server.toolboxes import answer, failure, toolbox

FILES = {
    "README.md": "Alpha\nbeta\r\ngamma\ndelta",
    "src/app.py": "beta = 1\n",
    "src/deep/er.js": "let beta;\n",
    "blob.bin": "beta\0",
    ".git/config": "beta",
}


@pytest.fixture
async def tools(tmp_path):
    offered = ("read", "write", "edit", "ls", "glob", "grep")
    async with toolbox(tmp_path, builtin_tools=offered) as opened:
        for path, content in FILES.items():
            await answer(opened, "write", file_path=path, content=content)
        yield opened


async def test_what_was_written_is_read_whole_or_by_lines(tools, tmp_path):
    absolute = str(tmp_path / "workspace/README.md")
    assert await answer(tools, "read", file_path=absolute) == FILES["README.md"]
    lines = await answer(tools, "read", file_path="README.md", offset=1, limit=2.0)
    assert lines == "beta\r\ngamma\n"
    assert await answer(tools, "ls", path="src") == "app.py\ndeep/"


async def test_an_edit_needs_one_match_unless_all_are_meant(tools, tmp_path):
    file = tmp_path / "workspace/README.md"
    file.chmod(0o755)
    edit = {"file_path": "README.md", "new_string": "TA"}
    assert "not in the file" in await failure(tools, "edit", old_string="zeta", **edit)
    assert "occurs 2 times" in await failure(tools, "edit", old_string="ta", **edit)
    await answer(tools, "edit", old_string="ta", replace_all=True, **edit)
    assert file.read_bytes() == b"Alpha\nbeTA\r\ngamma\ndelTA"
    assert os.access(file, os.X_OK)


async def test_edits_at_the_same_time_all_count(tools):
    await answer(tools, "write", file_path="log", content="END")
    edit = {"file_path": "log", "old_string": "END", "new_string": "+END"}
    await asyncio.gather(*(answer(tools, "edit", **edit) for _ in range(20)))
    assert await answer(tools, "read", file_path="log") == "+" * 20 + "END"


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("read", {"file_path": "absent"}, "absent: No such file or directory."),
        ("read", {"file_path": "src"}, "src is not a regular file."),
        ("read", {"file_path": "pipe"}, "pipe is not a regular file."),
        ("write", {"file_path": ".", "content": ""}, ". is not a regular file."),
        ("write", {"file_path": "README.md/a/b", "content": ""}, "README.md/a/b: Not a directory."),
        ("ls", {"path": ".."}, ".. is outside the workspace."),
        ("glob", {"pattern": "*", "path": "absent"}, "absent: No such file or directory."),
        ("glob", {"pattern": "{a,b}" * 50}, "The pattern has more than 64 alternatives."),
    ],
)
async def test_failures_name_the_cause(tools, tmp_path, tool, arguments, message):
    os.mkfifo(tmp_path / "workspace/pipe")
    assert await failure(tools, tool, **arguments) == message


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"pattern": "*"}, "README.md\nblob.bin"),
        ({"pattern": "./**/*.{py,js}"}, "src/app.py\nsrc/deep/er.js"),
        ({"pattern": "*.py", "path": "src"}, "src/app.py"),
        ({"pattern": "**/" * 90 + "z"}, "No file matches."),
    ],
)
async def test_glob(tools, arguments, expected):
    assert await answer(tools, "glob", **arguments) == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"pattern": "^beta"}, "README.md:2: beta\nsrc/app.py:1: beta = 1"),
        ({"pattern": "BETA", "-i": True, "glob": "*.js"}, "src/deep/er.js:1: let beta;"),
        (
            {"pattern": "gam+a", "path": "README.md", "context": 1},
            "README.md-2- beta\nREADME.md:3: gamma\nREADME.md-4- delta",
        ),
    ],
)
async def test_grep(tools, arguments, expected):
    assert await answer(tools, "grep", **arguments) == expected


async def test_grep_explains_a_bad_pattern(tools):
    assert "not a regular expression: missing )" in await failure(tools, "grep", pattern="(")


async def test_an_endless_match_is_stopped_and_blocks_nothing(tools, monkeypatch):
    monkeypatch.setattr(search, "GREP_SECONDS", 0.5)
    await answer(tools, "write", file_path="as", content="a" * 64 + "!")
    assert "took too long" in await failure(tools, "grep", pattern="^(a+)+$")
