"""After an edit that is wrong or cannot start, the last good folder goes on until a fix."""

import shutil

from hack.scripted_model import Status
from tests.support.server.agent_servers import instructions, until, write_folder
from tests.support.server.projects import SETTINGS, call, hooks, markdown, project

GOES_ON = "Not reloaded. The last good folder goes on serving."
SKILL = "skills/brew/SKILL.md"


async def test_findings_are_shown_and_no_file_of_the_edit_reaches_the_model(reloading):
    good = {"instructions.md": instructions(), SKILL: markdown("Old way.", name="brew")}
    bad = {
        "instructions.md": instructions("tools: [ask_usr]", "New."),
        SKILL: markdown("New way.", name="brew"),
    }
    async with reloading(good) as local:
        finding, outcome = (await local.edit(bad)).splitlines()
        assert finding.startswith('instructions.md:4: error: unknown tool "ask_usr"')
        assert outcome == GOES_ON
        assert "You are a helper." in await local.ask("/system")
        assert "Old way." in await local.ask(call("load_skill", name="brew"))

        assert "Reloaded" in await local.edit({"instructions.md": instructions()})
        assert "New way." in await local.ask(call("load_skill", name="brew"))


async def test_an_edit_that_cannot_start_changes_nothing(reloading):
    def server(**settings):
        return {"mcp.json": {"mcpServers": {"docs": settings}}}

    edits = {
        "cannot be started": server(command="./missing"),
        "DOCS_TOKEN": server(type="http", url="http://localhost/", headers={"A": "${DOCS_TOKEN}"}),
        "MCP_ALLOW_URL_VARS": server(type="http", url="http://localhost/${HOME}"),
        'name has changed from "helper" to "other"': {
            "mcp.json": {"mcpServers": {}},
            "instructions.md": instructions(name="other", body="Other."),
        },
    }
    async with reloading(MCP_ALLOW_STDIO=1) as local:
        for cause, files in edits.items():
            shown = await local.edit(files)
            assert cause in shown
            assert shown.endswith(GOES_ON)
            assert await local.ask("/system") == "You are a helper."


async def test_saving_again_retries_an_edit_whose_model_failed_its_check(reloading, model):
    edit, script = {"instructions.md": instructions(body="New.")}, model.script
    async with reloading(values={"model": {"check": True}}) as local:
        model.script = lambda _: Status(404)
        assert "failed its check" in await local.edit(edit)
        model.script = script
        assert await local.ask("/system") == "You are a helper."

        assert await local.edit(edit) == "Reloaded: instructions.md"
        assert await local.ask("/system") == "New."


async def test_a_failed_start_leaves_none_of_its_files_in_the_workspace(reloading, model):
    checked, script = {"model": {"check": True}}, model.script
    async with reloading(project({"menu.md": "Old."}), checked, AGENT_ALLOW_SHELL=1) as local:
        for text in ("New.", "Newer."):
            model.script = lambda _: Status(404)
            assert GOES_ON in await local.edit({"menu.md": text})
            model.script = script
            assert "Old." in await local.ask(call("Bash", command="cat menu.md"))


async def test_prompt_commands_read_the_last_good_files_even_without_the_directory(
    reloading, tmp_path
):
    good = {"agents/a.json": {"prompt": ["cat prompts/a.md", "pwd"]}, "prompts/a.md": "Old."}
    async with reloading(good, AGENT_ALLOW_SHELL=1, AGENT_FORMAT="ollie") as local:
        assert (await local.ask("/system")).split() == ["Old.", str(local.folder)]
        assert GOES_ON in await local.edit({"agents/a.json": "{", "prompts/a.md": "New."})
        assert (await local.ask("/system")).split()[0] == "Old."
        shutil.rmtree(local.folder)
        assert "is gone" in await local.outcome()
        assert (await local.ask("/system")).split()[0] == "Old."

        await local.edit(good | {"prompts/a.md": "New."})
        assert (await local.ask("/system")).split() == ["New.", str(local.folder)]
        await until(lambda: not list(tmp_path.glob("agentfolder-last-good-*")))


async def test_a_hook_keeps_its_script_and_dependencies_and_what_it_wrote_is_kept(
    reloading, tmp_path, caplog
):
    script = 'cd "$CLAUDE_PROJECT_DIR"; cat node_modules/lib.txt; echo old | tee notes.txt'
    hook = hooks("UserPromptSubmit", 'sh "$CLAUDE_PROJECT_DIR/.claude/hook.sh"')
    files = {".claude/hook.sh": script, "package.json": {}, "node_modules/lib.txt": "library "}
    good = project(files, hooks=hook)
    async with reloading(good, AGENT_ALLOW_SHELL=1) as local:
        assert GOES_ON in await local.edit({SETTINGS: "{", ".claude/hook.sh": "echo new"})
        assert "library old" in await local.ask("Hello")

        write_folder(local.folder, {SETTINGS: good[SETTINGS]})
        await local.outcome()
        assert "Hello\n\nnew" in await local.ask("Hello")
    (notes,) = tmp_path.glob("agentfolder-last-good-*/agent/notes.txt")
    assert str(notes.parent) in caplog.text
