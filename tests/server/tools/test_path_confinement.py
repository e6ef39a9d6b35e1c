"""No path that a model writes leaves the knowledge, skill or workspace root."""

import asyncio
import tempfile
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

from agentfolder.folder.definition import Skill
from tests.support.server.toolboxes import answer, call, failure, toolbox

PRIVATE = "classified"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
# Each case lies deeper in its own directory than its paths can climb.
MAX_SEGMENTS = 5
DEPTH = "1/2/3/4/5"


def paths(*names):
    segment = st.sampled_from([*names, "..", "..", ".", "", "%2e%2e", "\0", "\uff0e\uff0e"])
    segments = st.lists(segment, min_size=1, max_size=MAX_SEGMENTS)
    return st.builds(str.join, st.sampled_from("//\\"), segments)


def lay_out(root):
    for directory in ("workspace/dir", "workspace-twin", "knowledge"):
        (root / directory).mkdir(parents=True)
    for file in ("private", "workspace-twin/private", f"{PRIVATE}-name"):
        (root / file).write_text(PRIVATE)
    (root / "workspace/own").write_text("ours")
    links = {"up": "..", "link": "../private", "dangling": "../new", "loop": "loop", "in": "own"}
    for name, target in links.items():
        (root / "workspace" / name).symlink_to(target)


def outside(top, workspace):
    others = (path for path in top.rglob("*") if not path.is_relative_to(workspace))
    return {path: path.is_file() and path.read_text() for path in others}


@seeded
@given(
    paths("dir", "own", "up", "link", "dangling", "loop", "private", "workspace", "workspace-twin"),
    st.booleans(),
)
@example("loop/../link", False)
@example("loop/../up/new", False)
@example("absent/../link", False)
@example("../workspace-twin/private", True)
def test_the_workspace(path, absolute):
    async def attempt(root):
        wanted = f"{root}/workspace/{path}" if absolute else f"./{path}"
        async with toolbox(root, builtin_tools=("read", "write", "edit", "ls", "glob")) as tools:
            return [
                await call(tools, "read", file_path=wanted),
                await call(tools, "ls", path=wanted),
                await call(tools, "glob", path=wanted, pattern="**"),
                await call(tools, "glob", pattern=f"./{path}/*"),
                await call(tools, "edit", file_path=wanted, old_string=PRIVATE, new_string=""),
                await call(tools, "write", file_path=wanted, content="changed"),
            ]

    with tempfile.TemporaryDirectory() as top:
        root = Path(top, DEPTH)
        lay_out(root)
        before = outside(Path(top), root / "workspace")
        for result in asyncio.run(attempt(root)):
            assert PRIVATE not in result.text and "unexpectedly" not in result.text
        assert outside(Path(top), root / "workspace") == before


async def test_grep_follows_only_links_that_stay_inside(tmp_path):
    lay_out(tmp_path)
    async with toolbox(tmp_path, builtin_tools=("grep",)) as tools:
        assert await answer(tools, "grep", pattern=".") == "in:1: ours\nown:1: ours"
        for path in ("up", "link", str(tmp_path)):
            assert "outside the workspace" in await failure(tools, "grep", pattern=".", path=path)


@seeded
@given(paths("knowledge", "skills", "mine", "other", "own", "private", ".env", ".ENV.local"))
@example("../other/private")
@example("knowledge/../private")
@example("own/../.env")
def test_knowledge_and_skills(path):
    files = {"own": b"ours", ".env": PRIVATE.encode(), ".ENV.local": PRIVATE.encode()}
    skills = [Skill("mine", "", "", files), Skill("other", "", "", {"private": PRIVATE.encode()})]

    async def attempt(root):
        async with toolbox(root, knowledge=files, skills=skills) as tools:
            return [
                await call(tools, "read_file", path=f"./{path}"),
                await call(tools, "read_skill_file", skill="mine", path=f"./{path}"),
            ]

    with tempfile.TemporaryDirectory() as top:
        lay_out(Path(top, DEPTH))
        for result in asyncio.run(attempt(Path(top, DEPTH))):
            assert result.text == "ours" or result.text.startswith("There is no such file")
