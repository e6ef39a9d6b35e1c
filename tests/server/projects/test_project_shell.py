"""Bash finds the folder's scripts and variables."""

import pytest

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


async def test_commands_work_on_copies_and_leave_the_folder_alone(start, folder):
    async with start(project({"docs/a.md": "Tea"}), shell=True) as agent:
        command = "grep -r Tea docs; find docs -type f; cp -r docs c; echo Changed > docs/a.md"
        assert await result_of(agent, "Bash", command=command) == "docs/a.md:Tea\ndocs/a.md\n"
        assert "Tea" in await result_of(agent, "Read", file_path="c/a.md")
    assert (folder / "docs/a.md").read_text() == "Tea"


@pytest.mark.parametrize("keeps_shell", [True, False])
async def test_a_new_folder_replaces_the_copies_but_not_the_agents_changes(
    start, folder, workspace, keeps_shell
):
    names = ("gone.md", "updated.md", "changed.md")
    async with start(project(dict.fromkeys(names, "old")), shell=True):
        (workspace / "changed.md").write_text("mine")
    (folder / "gone.md").unlink()
    async with start(project(dict.fromkeys(names[1:], "new")), shell=keeps_shell) as agent:
        texts = [await result_of(agent, "Read", file_path=name) for name in names]
    assert texts == [f"{workspace}/gone.md does not exist.", "1\tnew", "1\tmine"]


async def test_a_sensitive_option_is_masked(start):
    pin = {"type": "string", "title": "PIN", "description": "The till's.", "sensitive": True}
    variables = {"CLAUDE_PLUGIN_OPTION_PIN": "918273645"}
    async with start(plugin(userConfig={"pin": pin}), shell=True, variables=variables) as agent:
        assert (
            await result_of(agent, "Bash", command="echo $CLAUDE_PLUGIN_OPTION_PIN")
            == "[redacted]\n"
        )


async def test_a_token_in_the_settings_is_masked(start):
    async with start(project(env={"TILL_TOKEN": "918273645"}), shell=True) as agent:
        assert await result_of(agent, "Bash", command="echo $TILL_TOKEN") == "[redacted]\n"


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
