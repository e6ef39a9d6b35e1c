"""`async with reloading(files) as local` serves a folder in this process, as `serve DIR` does."""

import time
from contextlib import asynccontextmanager
from functools import partial

import pytest

from agentfolder.cli.commands.serve import _read_again
from agentfolder.folder.disk.shared import SharedDirectory
from agentfolder.server.boot import terminal
from agentfolder.server.boot.command_line import (
    ServeArguments,
    ServerInputs,
    ValuesFile,
    as_variables,
)
from agentfolder.server.boot.lifecycle import in_background, running
from agentfolder.server.boot.logs import LogLayout
from agentfolder.server.boot.reloading import watching
from agentfolder.server.boot.reloading.reloader import Reloader
from agentfolder.server.boot.startup import prepare
from tests.support.server.agent_servers import AgentClient, answer_of, until, write_folder

OUTCOMES = ("Reloaded", "Not reloaded")


class LocalServer:
    def __init__(self, folder, values, url, layout, api):
        self.folder, self.values, self.layout, self.api = folder, values, layout, api
        self.agent = AgentClient(url)
        self.shown = []

    async def outcome(self):
        """What the terminal has shown since the last outcome, once there is another."""
        await until(lambda: any(line.startswith(OUTCOMES) for line in self.shown))
        text = "\n".join(self.shown)
        self.shown.clear()
        return text

    async def edit(self, files):
        write_folder(self.folder, files)
        return await self.outcome()

    async def edit_values(self, values):
        write_folder(self.values.parent, {self.values.name: values})
        return await self.outcome()

    async def ask(self, text, **fields):
        return answer_of(await self.agent.send(text, **fields))


@pytest.fixture
def reloading(environment, tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "STEP_MS", 10)
    monkeypatch.setattr(watching, "QUIET_MS", 20)
    monkeypatch.setattr(watching, "RETRY_SECONDS", 0.03)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    @asynccontextmanager
    async def start(files=None, values=None, shared=(), **changes):
        given = ServeArguments(tmp_path / "agent", shared=tuple(map(SharedDirectory.parse, shared)))
        with given.with_copy() as arguments:
            async with serve(arguments, environment(files, **changes), values or {}) as local:
                yield local

    @asynccontextmanager
    async def serve(arguments, variables, values):
        path = write_folder(tmp_path, {"values.yaml": values}) / "values.yaml"
        file = ValuesFile(path, partial(_read_again, path))
        inputs = ServerInputs(variables, arguments, values, file, time.time())
        config = prepare(variables | as_variables(values)[0], arguments.with_values(values))
        layout, failure = LogLayout(), None
        async with running(config) as server:
            local = LocalServer(arguments.directory, path, server.url, layout, config.settings.api)
            monkeypatch.setattr(terminal, "show", lambda *lines: local.shown.extend(lines))
            async with in_background(Reloader(server, config, inputs, layout).run()):
                try:
                    yield local
                except Exception as error:  # Task groups would bury it.
                    failure = error
        if failure:
            raise failure

    return start
