"""Each way of saving gives one reload, and a change that is no edit gives none."""

import logging
import os
import shutil

import pytest

from agentfolder.logs import JsonFormatter
from agentfolder.server.boot import terminal
from agentfolder.server.boot.reloading import reloader, watching
from tests.support.server.agent_servers import instructions, until, write_folder
from tests.support.server.projects import markdown, project

NAME = "instructions.md"
ONE_RELOAD = f"Reloaded: {NAME}"


def rename_over(folder, text):
    write_folder(folder, {"new": text}).joinpath("new").replace(folder / NAME)


def keep_a_backup(folder, text):
    (folder / NAME).rename(folder / f"{NAME}~")
    write_folder(folder, {NAME: text, f".{NAME}.swp": text})
    (folder / f".#{NAME}").symlink_to("user@host.1")


def delete_and_recreate(folder, text):
    (folder / NAME).unlink()
    (folder / NAME).write_text(text)


def write_in_a_burst(folder, text):
    for length in range(len(text) + 1):
        (folder / NAME).write_text(text[:length])


def recreate_the_directory(folder, text):
    shutil.rmtree(folder)
    write_folder(folder, {NAME: text})


def swap_the_directory(folder, text):
    folder.rename(folder.with_name("old"))
    write_folder(folder.with_name("new"), {NAME: text}).rename(folder)


SAVES = [
    recreate_the_directory,
    rename_over,
    swap_the_directory,
    delete_and_recreate,
    keep_a_backup,
    write_in_a_burst,
]


async def test_each_way_of_saving_reloads(reloading):
    async with reloading() as local:
        for save in SAVES:
            save(local.folder, instructions(body=save.__name__))
            assert (await local.outcome()).splitlines()[-1] == ONE_RELOAD
            assert await local.ask("/system") == save.__name__


async def test_a_file_in_a_directory_that_was_empty_is_found(reloading):
    async with reloading() as local:
        (local.folder / "skills/brew").mkdir(parents=True)
        await local.edit({NAME: instructions(body="New.")})
        await local.ask("Hello")
        skill = {"skills/brew/SKILL.md": markdown("Boil.", name="brew")}
        assert await local.edit(skill) == "Reloaded: skills/brew/SKILL.md"


async def test_changes_that_are_no_edits_reload_nothing(reloading, monkeypatch):
    readings, load = [], reloader.load_folder
    monkeypatch.setattr(
        reloader, "load_folder", lambda *a: readings.append(load(*a)) or readings[-1]
    )
    skill = ".claude/skills/brew"
    async with reloading(project({f"{skill}/SKILL.md": markdown("Boil.")})) as local:
        others = (f"{skill}/.SKILL.md.swp", f"{skill}/run.log", ".cache/page.png", ".git/index")
        write_folder(local.folder, dict.fromkeys([*others, "node_modules/a/index.js"], "x"))
        os.utime(local.folder / "CLAUDE.md")
        await until(lambda: readings and ".cache/page.png" in readings[-1].files.files)

        assert await local.edit({"CLAUDE.md": "New."}) == "Reloaded: CLAUDE.md"


async def test_the_servers_own_output_reloads_nothing(reloading):
    """`nohup agentfolder serve . &` would reload for ever, as each reload is logged."""
    record = logging.makeLogRecord({"name": reloader.log.name, "levelno": logging.INFO})
    async with reloading() as local:
        output = {
            "nohup.out": JsonFormatter(local.layout, compact=True).format(record),
            "errors.txt": "\n".join(terminal.addresses(local.api, local.agent.url)),
        }
        notes = {"notes.md": "\n".join(output.values())}
        assert (await local.edit(output | notes)).splitlines()[-1] == "Reloaded: notes.md"


@pytest.fixture
def watches(monkeypatch):
    """The directories of each watch. Only polling works if `watches.are_used_up`."""

    class Watches(list):
        are_used_up = False

    def recording(*paths, **options):
        made.append(set(paths))
        if made.are_used_up and not options["force_polling"]:
            raise OSError("OS file watch limit reached.")
        return awatch(*paths, **options, poll_delay_ms=20)

    made, awatch = Watches(), watching.awatch
    monkeypatch.setattr(watching, "awatch", recording)
    return made


async def test_the_rest_of_a_repository_is_not_watched(reloading, watches, tmp_path):
    others = ("package.json", "src/a/b.js", "node_modules/a/index.js", ".git/refs/heads/main")
    async with reloading(project(dict.fromkeys(others, "{}"))) as local:
        await until(lambda: watches)
    assert watches[-1] == {tmp_path, local.folder, local.folder / ".claude"}


async def test_without_watches_the_folder_is_polled(reloading, watches, caplog):
    watches.are_used_up = True
    async with reloading() as local:
        await until(lambda: len(watches) > 1)
        assert await local.edit({"README.md": "New."}) == "Reloaded: README.md"
    assert caplog.text.count("so it is polled") == 1
