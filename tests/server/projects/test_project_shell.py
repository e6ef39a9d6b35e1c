"""Bash finds the folder's scripts and variables."""

from tests.support.server.projects import plugin, project, result_of


async def test_a_projects_scripts_run_by_their_relative_paths(start, workspace):
    files = project({"scripts/count.sh": "echo 7 $UNIT > count.txt"}, env={"UNIT": "cups"})
    async with start(files, shell=True) as agent:
        assert (
            await result_of(agent, "Bash", command="sh scripts/count.sh; cat count.txt")
            == "7 cups\n"
        )
    assert (workspace / "count.txt").is_file()


async def test_the_deployment_wins_over_the_folders_variables(start):
    files = project(env={"UNIT": "cups"})
    async with start(files, shell=True, variables={"UNIT": "pots"}) as agent:
        assert await result_of(agent, "Bash", command="echo $UNIT") == "pots\n"


async def test_a_restart_removes_the_link_to_a_file_that_is_gone(start, folder, workspace):
    async with start(project({"old.md": "old"}), shell=True):
        (workspace / "mine.md").write_text("mine")
    (folder / "old.md").unlink()
    async with start(project(), shell=True) as agent:
        listed = await result_of(agent, "Bash", command="ls")
    assert sorted(listed.split()) == ["CLAUDE.md", "mine.md"]


async def test_a_plugin_has_its_root_its_data_and_its_programs(start, folder):
    serving = start(plugin({"bin/stock": "#!/bin/sh\necho 12"}), shell=True)
    (folder / "bin/stock").chmod(0o755)
    async with serving as agent:
        command = "cd $CLAUDE_PLUGIN_DATA && stock > n && cat n; echo $CLAUDE_PLUGIN_ROOT"
        assert await result_of(agent, "Bash", command=command) == f"12\n{folder}\n"


async def test_a_search_without_a_match_is_no_failure(start):
    async with start(project(), shell=True) as agent:
        assert await result_of(agent, "Bash", command="echo a; echo a | grep 'b|c'") == "a\n"
        assert "exit code 1" in await result_of(agent, "Bash", command="grep a CLAUDE.md; false")
