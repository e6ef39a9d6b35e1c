"""Read, Write, Edit, Glob and Grep work on the workspace, laid over the read-only folder."""

import pytest

from tests.support.server.agent_servers import answer_of, state_of, status_of
from tests.support.server.projects import call, markdown, plugin, project, result_of

FILES = project({"docs/tea.md": "Green\nBlack\nWhite\n", "docs/old/cups.txt": "Black cups\n"})
TOOLS = "Read Write Edit Glob Grep Agent AskUserQuestion TodoWrite"


@pytest.mark.parametrize(("shell", "more"), [(False, set()), (True, {"Bash"})])
async def test_the_tools_have_their_usual_names(start, model, shell, more):
    async with start(FILES, shell=shell) as agent:
        await agent.send("Hello")
    assert set(model.requests[0].tools) == {*TOOLS.split(), *more}


async def test_read_numbers_lines_from_the_offset(start, folder):
    async with start(FILES) as agent:
        for path in (
            "docs/tea.md",
            f"{folder}/docs/old/../tea.md",
            "${CLAUDE_PROJECT_DIR}/docs/tea.md",
        ):
            assert await result_of(agent, "Read", file_path=path, offset=2, limit=1) == "2\tBlack\n"


async def test_a_long_file_says_where_to_read_on(start):
    async with start(project({"long.txt": "x\n" * 2001})) as agent:
        text = await result_of(agent, "Read", file_path="long.txt")
    assert text.endswith("  2000\tx\n[The file goes on; read on with offset 2001.]")


@pytest.mark.parametrize("shell", [False, True])
async def test_a_change_goes_to_the_workspace_which_is_read_first(start, folder, workspace, shell):
    async with start(FILES, shell=shell) as agent:
        await result_of(
            agent, "Edit", file_path="docs/tea.md", old_string="Green", new_string="Red"
        )
        await result_of(agent, "Write", file_path="CLAUDE.md", content="Mine")
        assert "Red" in await result_of(agent, "Read", file_path="docs/tea.md")
        assert "Green" in await result_of(agent, "Read", file_path=f"{folder}/docs/tea.md")
        refusal = await result_of(agent, "Write", file_path=f"{folder}/new.md", content="x")

    assert "read-only" in refusal and not (folder / "new.md").exists()
    assert (workspace / "docs/tea.md").read_text() == "Red\nBlack\nWhite\n"
    assert (folder / "docs/tea.md").read_text() == FILES["docs/tea.md"]
    assert (folder / "CLAUDE.md").read_text() == FILES["CLAUDE.md"]


async def test_an_edit_keeps_windows_line_endings(start, workspace):
    (workspace / "a.txt").write_bytes(b"one\r\ntwo\r\n")
    async with start(FILES) as agent:
        await result_of(agent, "Edit", file_path="a.txt", old_string="one\ntwo", new_string="1\n2")
    assert (workspace / "a.txt").read_bytes() == b"1\r\n2\r\n"


async def test_nothing_outside_is_reached(start, tmp_path, workspace):
    (tmp_path / "private.txt").write_text("hidden")
    (workspace / "link").symlink_to(tmp_path)
    async with start(FILES) as agent:
        for path in ("../private.txt", f"{tmp_path}/private.txt", "link/private.txt", "a\0b"):
            assert "hidden" not in await result_of(agent, "Read", file_path=path)
            await result_of(agent, "Write", file_path=path, content="changed")
        for path in (".", "..", "link"):
            found = await result_of(agent, "Grep", pattern="hidden", path=path)
            assert "private" not in found and "unexpectedly" not in found
    assert (tmp_path / "private.txt").read_text() == "hidden"


async def test_a_skills_relative_links_are_followed(start):
    files = plugin(
        {
            "skills/brew/SKILL.md": markdown("See times.md and ../../shared/water.md."),
            "skills/brew/times.md": "Three minutes.",
            "shared/water.md": "Eighty degrees.",
        }
    )
    reads = [call("Read", file_path=path) for path in ("times.md", "../../shared/water.md")]
    async with start(files) as agent:
        answer = answer_of(await agent.send("\n".join([call("Skill", skill="brew"), *reads])))
    assert answer.endswith("1\tThree minutes.\n     1\tEighty degrees.")


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("Glob", {"pattern": "docs/**/*.{md,txt}"}, "docs/new.md docs/old/cups.txt docs/tea.md"),
        ("Glob", {"pattern": "*.md", "path": "docs"}, "docs/new.md docs/tea.md"),
        ("Grep", {"pattern": "Black"}, "docs/new.md docs/old/cups.txt docs/tea.md"),
        ("Grep", {"pattern": "black", "-i": True, "type": "txt"}, "docs/old/cups.txt"),
        ("Grep", {"pattern": "^[[:upper:]]lack", "glob": "!*.md"}, "docs/old/cups.txt"),
        ("Grep", {"pattern": "Black", "offset": 1, "head_limit": 1}, "docs/old/cups.txt"),
        ("Grep", {"pattern": "e", "glob": "tea.*", "output_mode": "count"}, "docs/tea.md:2"),
        (
            "Grep",
            {"pattern": "Black", "path": "docs/tea.md", "output_mode": "content", "-B": 1},
            "docs/tea.md-1-Green docs/tea.md:2:Black",
        ),
        (
            "Grep",
            {
                "pattern": r"ck.Wh",
                "output_mode": "content",
                "multiline": True,
                "-o": True,
                "-n": False,
            },
            "docs/tea.md:ck docs/tea.md:Wh",
        ),
    ],
)
async def test_searches_cover_both_places(start, workspace, tool, arguments, expected):
    (workspace / "docs").mkdir()
    (workspace / "docs/new.md").write_text("Black\n")
    async with start(FILES) as agent:
        assert (await result_of(agent, tool, **arguments)).split("\n") == expected.split()


async def test_a_glob_may_be_absolute(start, folder):
    async with start(FILES) as agent:
        found = await result_of(agent, "Glob", pattern=f"{folder}/docs/*.md")
    assert found == f"{folder}/docs/tea.md"


async def test_questions_wait_for_the_caller(start):
    options = [{"label": "Green", "description": "Mild"}, {"label": "Black"}]
    question = {"question": "Which tea?", "header": "Tea", "options": options, "multiSelect": True}
    async with start(FILES) as agent:
        task = await agent.send(call("AskUserQuestion", questions=[question]))
        assert state_of(task) == "INPUT_REQUIRED"
        assert status_of(task) == "Which tea? (pick one or more)\n- Green: Mild\n- Black"
        assert answer_of(await agent.send("Black", taskId=task["id"])) == "Black"


async def test_a_todo_list_is_given_back(start):
    todos = [{"content": "Boil", "status": "completed"}, {"content": "Pour", "status": "pending"}]
    async with start(FILES) as agent:
        assert await result_of(agent, "TodoWrite", todos=todos) == "[x] Boil\n[ ] Pour"
