"""Read the folder again after each change, and serve it unless something is wrong with it."""

import asyncio
import logging
import os
import time
from collections.abc import Collection, Iterable
from contextlib import aclosing, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.disk.shared import shared_file
from agentfolder.folder.findings import Finding, error, errors_in
from agentfolder.folder.messages import printable
from agentfolder.server.boot import terminal
from agentfolder.server.boot.command_line import ServerInputs, as_variables
from agentfolder.server.boot.lifecycle import RunningServer
from agentfolder.server.boot.logs import LogLayout, failure_in, warn_of_skipped
from agentfolder.server.boot.reloading.edits import (
    FolderChange,
    changed_paths,
    has_stdio_servers,
    is_servers_output,
)
from agentfolder.server.boot.reloading.last_good import last_good_copy, needs_copy
from agentfolder.server.boot.reloading.watching import FolderWatcher, identity_of
from agentfolder.server.boot.startup import (
    LoadedFolder,
    ServerConfig,
    configure,
    directory_to_run,
    load_folder,
)
from agentfolder.server.boot.variables import Variables
from agentfolder.server.codes import ExitCode, ServerCode, StartupError
from agentfolder.typedefs import Json

MOST_NAMED = 3

log = logging.getLogger(__name__)


class _Reading(NamedTuple):
    """The folder and the values, as they were on disk at one moment."""

    folder: LoadedFolder
    identity: tuple[int, int] | None
    """Of the directory. If another takes its place, MCP servers are left in the old one."""
    values: Json
    values_problem: str = ""

    @property
    def problems(self) -> tuple[str, list[Finding]]:
        return self.values_problem, errors_in(self.folder.report.findings)


class Reloader:
    """Keeps a running server up to date with its folder and its file of values."""

    def __init__(
        self, server: RunningServer, config: ServerConfig, inputs: ServerInputs, layout: LogLayout
    ) -> None:
        self._server = server
        self._inputs = inputs
        self._layout = layout
        self._directory = config.folder.directory
        self._arguments = inputs.arguments._replace(directory=self._directory)
        self._good = config
        self._seen = _Reading(config.folder, identity_of(self._directory), inputs.values)
        self._copy_is_current = False
        self._last_start = (inputs.started_at, time.time())
        self._refused: dict[str, float] = {}
        """The files of an edit that could not start, with the times of their last saves."""

    async def run(self) -> None:
        file = self._inputs.values_file
        watcher = FolderWatcher(self._paths, file.path if file else None)
        async with aclosing(watcher.readings(self._read)) as readings:
            async for reading in readings:
                try:
                    await self._consider(reading)
                except Exception:
                    log.exception("internal fault in a reload")

    def _paths(self) -> dict[Path, set[str]]:
        """The folder's directory and the shared ones, each with the files that it may hold."""
        paths = {*self._good.folder.files.files, *self._seen.folder.files.files}
        found = {self._directory: paths}
        for shared in self._inputs.arguments.shared:
            below = filter(None, map(shared.relative, paths))
            found.setdefault(Path(os.path.realpath(shared.directory)), set()).update(below)
        return found

    async def _consider(self, reading: _Reading) -> None:
        before, self._seen = self._seen, reading
        edited = self._edited(before, reading)
        is_same_directory = before.identity == reading.identity
        if not edited and before.problems == reading.problems and is_same_directory:
            return
        began, self._refused = time.time(), {}
        try:
            await self._reload(reading, edited)
        except Exception as problem:
            self._report(failure_in(problem, "the reload failed"), reading.values_problem)
            await self._keep_last_good(reading)
            terminal.show("Not reloaded. The last good folder goes on serving.")
            if not any(reading.problems):
                self._refused = self._saved_at(edited)
        self._last_start = (began, time.time())

    def _read(self) -> _Reading:
        values, problem = self._seen.values, ""
        if file := self._inputs.values_file:
            try:
                values = file.read()
            except ValueError as mistake:
                problem = str(mistake)
        folder = load_folder(self._variables(values), self._arguments)
        return _Reading(folder, identity_of(self._directory), values, problem)

    def _variables(self, values: Json) -> Variables:
        return Variables({**self._inputs.environment, **as_variables(values)[0]})

    def _edited(self, before: _Reading, now: _Reading) -> set[str]:
        """The files that call for a reload. Saving a refused edit again is a request to retry."""
        paths = changed_paths(before.folder.files, now.folder.files)
        paths = {path for path in paths if not is_servers_output(path, now.folder.files)}
        change = FolderChange(before.folder.report, now.folder.report, paths)
        edited = change.edited(self._written_at_start(change))
        if (file := self._inputs.values_file) and before.values != now.values:
            edited.add(str(file.path))
        saved = self._saved_at(self._refused)
        return edited | {path for path in saved if saved[path] != self._refused[path]}

    def _written_at_start(self, change: FolderChange) -> set[str]:
        """The files that changed while the MCP servers were starting."""
        definition = change.after.definition
        if not (definition and has_stdio_servers(definition)):
            return set()
        began, ended = self._last_start
        return {path for path, at in self._saved_at(change.paths).items() if began <= at <= ended}

    def _saved_at(self, paths: Iterable[str]) -> dict[str, float]:
        times = {}
        for path in paths:
            with suppress(OSError):
                shared = shared_file(self._directory, self._arguments.shared, path)
                times[path] = os.path.getmtime(shared or self._directory / path)
        return times

    async def _reload(self, reading: _Reading, edited: Collection[str]) -> None:
        config = await asyncio.to_thread(self._configure, reading)
        self._layout.add_secrets(config.secrets)
        if findings := _needing_restart(self._good, config):
            raise StartupError(ExitCode.CONFIGURATION, *findings)
        # Even a start that fails may put its files into the workspace, which a new copy undoes.
        self._copy_is_current = False
        await self._server.switch_to(nullcontext(config))
        old, self._good = self._good, config
        log.info("reloaded", extra={"digest": config.digest})
        warnings = [self._arguments.located(f) for f in config.warnings if f not in old.warnings]
        terminal.show(*(self._layout.redact(str(each)) for each in warnings), _reloaded(edited))
        shown = terminal.addresses(config.settings.api, self._server.url)
        if shown != terminal.addresses(old.settings.api, self._server.url):
            terminal.show(*shown)

    def _configure(self, reading: _Reading) -> ServerConfig:
        if reading.values_problem:
            raise StartupError(ExitCode.CONFIGURATION)
        if not self._directory.is_dir():
            message = f"{self._directory} is gone; it is loaded again once it is back"
            finding = error(FolderCode.UNREADABLE, ".", None, message)
            raise StartupError(ExitCode.CONFIGURATION, finding)
        warn_of_skipped(as_variables(reading.values)[1])
        api = self._good.settings.api
        token = api.tokens[0] if api and api.token_generated else None
        arguments = self._inputs.arguments.with_values(reading.values)
        return configure(self._variables(reading.values), arguments, reading.folder, token)

    def _report(self, failure: StartupError, values_problem: str) -> None:
        errors = map(self._arguments.located, errors_in(failure.findings))
        found = [values_problem] if values_problem else errors
        lines = [self._layout.redact(str(each)) for each in found]
        log.error("not reloaded", extra={"error": "\n".join(lines)})
        terminal.show(*lines)

    async def _keep_last_good(self, reading: _Reading) -> None:
        if self._arguments.copy:
            # Programs already run in a copy, which only an edit that failed to start has reached.
            directory_to_run(self._good.folder, self._arguments)
            return
        if self._copy_is_current or not needs_copy(self._good, reading.folder.files):
            return
        try:
            await self._server.switch_to(last_good_copy(self._good, reading.folder.files))
        except (StartupError, OSError) as problem:
            message = f"Commands see the edit, as the last good copy could not start: {problem}"
            log.warning("%s", message)
            terminal.show(self._layout.redact(message))
        else:
            self._copy_is_current = True
            log.info("commands run in a copy of the last good folder")


def _needing_restart(old: ServerConfig, new: ServerConfig) -> list[Finding]:
    """What a process cannot change while it runs."""
    before, after = _fixed_settings(old), _fixed_settings(new)
    findings = [
        error(ServerCode.SETTING_INVALID, name, None, f"{name} has changed; restart the server")
        for name in before
        if before[name] != after[name]
    ]
    if (was := old.definition.name) != (name := new.definition.name):
        message = (
            f'the agent\'s name has changed from "{was}" to "{name}", and its conversations are '
            "stored under its name; change it back, or restart the server to go on without them"
        )
        findings.append(error(ServerCode.SETTING_INVALID, ".", None, message))
    return findings


def _fixed_settings(config: ServerConfig) -> dict[str, object]:
    settings, worker = config.settings, config.settings.worker
    return {
        "ROLE": settings.role,
        "LISTEN_ADDR": settings.listen,
        "METRICS_ADDR": settings.metrics,
        "DATABASE_URL": settings.database,
        "RUN_RETENTION_DAYS": settings.retention_days,
        "WORKERS": worker and worker.runs.workers,
        "RUN_LEASE_SECS": worker and worker.runs.lease_seconds,
    }


def _reloaded(edited: Collection[str]) -> str:
    names = [printable(Path(p).name if os.path.isabs(p) else p, 80) for p in sorted(edited)]
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return f"Reloaded: {', '.join(names[:MOST_NAMED])}{more}" if names else "Reloaded."
