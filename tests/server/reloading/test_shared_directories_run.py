"""`serve --with` runs a shared directory's programs, and follows its edits."""

import shutil

from hack.scripted_model import Status
from tests.support.server.agent_servers import write_folder
from tests.support.server.projects import call, hooks, markdown, project

SCRIPT = '#!/bin/sh\ncat "$CLAUDE_PROJECT_DIR/CLAUDE.md" "$(dirname "$0")/node_modules/word"; echo'
PROJECT = project(hooks=hooks("UserPromptSubmit", '"$CLAUDE_PROJECT_DIR/.claude/skills/tone/run"'))


def write_skill(directory, word):
    files = {
        "SKILL.md": markdown(f"Be {word}."),
        "run": f"{SCRIPT} {word}",
        "node_modules/word": "so ",
    }
    (write_folder(directory, files) / "run").chmod(0o755)
    return directory


async def test_a_good_edit_is_served_and_a_bad_one_is_not(reloading, tmp_path, model):
    tone, script = write_skill(tmp_path / "tone", "kind"), model.script
    shared, values = [f"{tone}:.claude/skills/tone"], {"model": {"check": True}}
    async with reloading(PROJECT, values, shared, AGENT_ALLOW_SHELL=1) as local:
        assert "You run the shop.\nso kind" in await local.ask("Hello")

        write_skill(tone, "brief")
        assert "Reloaded: .claude/skills/tone/SKILL.md" in await local.outcome()
        assert "so brief" in await local.ask("Hello")
        assert "Be brief." in await local.ask(call("Skill", skill="tone"))

        model.script = lambda _: Status(404)
        write_skill(tone, "rude")
        assert "failed its check" in await local.outcome()
        model.script = script
        assert "so brief" in await local.ask("Hello")

        shutil.rmtree(tone)
        assert f"{tone} is gone" in await local.outcome()
        assert "You run the shop.\nbrief" in await local.ask("Hello")

        write_skill(tmp_path / "new", "back").rename(tone)
        assert "Reloaded" in await local.outcome()
        assert "so back" in await local.ask("Hello")
    assert list(tmp_path.glob("agentfolder-joined-*")) == []


async def test_files_may_be_added_and_removed_and_a_finding_names_its_file(reloading, tmp_path):
    skills = write_folder(tmp_path / "skills", {"tone/SKILL.md": markdown("Be kind.")})
    async with reloading(shared=[f"{skills}:skills"]) as local:
        write_folder(skills, {"brew/SKILL.md": "---\ndescription: [a\n---\n"})
        assert (await local.outcome()).startswith(f"{skills}/brew/SKILL.md:2: error: ")

        write_folder(skills, {"brew/SKILL.md": markdown("Boil it.")})
        await local.outcome()
        shutil.rmtree(skills / "tone")
        assert await local.outcome() == "Reloaded: skills/tone/SKILL.md"
        assert "Boil it." in await local.ask(call("load_skill", name="brew"))
        [copy] = tmp_path.glob("agentfolder-joined-*/agent/skills")
        assert [each.name for each in copy.iterdir()] == ["brew"]
