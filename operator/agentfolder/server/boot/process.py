"""The server as a process: signals, exit codes and the report of a failure."""

import asyncio
import gc
import logging
import os
import signal
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from agentfolder.server.boot import terminal
from agentfolder.server.boot.command_line import (
    ServeArguments,
    ServerInputs,
    ValuesFile,
    as_variables,
)
from agentfolder.server.boot.credentials import hide_process
from agentfolder.server.boot.lifecycle import RunningServer, in_background, running
from agentfolder.server.boot.logs import (
    LogLayout,
    failure_in,
    start_logging,
    warn_of_skipped,
    write_termination_log,
)
from agentfolder.server.boot.startup import ServerConfig, prepare
from agentfolder.server.codes import StartupError
from agentfolder.server.redaction import Redactor
from agentfolder.typedefs import Json

SIGNALS = (signal.SIGTERM, signal.SIGINT)

log = logging.getLogger(__name__)


def main(
    arguments: ServeArguments,
    values: Json,
    values_file: ValuesFile | None = None,
    *,
    reloads: bool = False,
) -> int:
    """Serve until a signal, and return the exit code. `values` is a valid, partial Agent spec."""
    hide_process()
    inputs = ServerInputs(dict(os.environ), arguments, values, values_file, time.time())
    variables, skipped = as_variables(values)
    os.environ.update(variables)  # Libraries read some from there, such as a proxy's address.
    log_layout = start_logging(os.environ.get("RUST_LOG", ""))
    warn_of_skipped(skipped)
    try:
        config = prepare(dict(os.environ), arguments.with_values(values))
        log_layout.add_secrets(config.secrets)
        job = partial(_attend, config, inputs, log_layout, reloads=reloads)
        asyncio.run(_serve_until_signalled(config, job))
    except Exception as problem:
        failure = failure_in(problem, "the server stopped")
        _report(failure, log_layout.redact, arguments)
        return failure.exit_code
    log.info("stopped")
    return 0


async def _serve_until_signalled(
    config: ServerConfig, job: Callable[[RunningServer], Coroutine[Any, Any, None]]
) -> None:
    """The job runs from the start until the first signal."""
    started, stop = asyncio.Event(), asyncio.Event()

    async def serve() -> None:
        async with running(config) as server, in_background(job(server)):
            # What start-up made lives for good: spare the collector from walking it under load.
            gc.freeze()
            gc.enable()
            started.set()
            await stop.wait()
            log.info("stopping")

    def on_signal() -> None:
        if stop.is_set() or not started.is_set():
            serving.cancel()
        stop.set()

    serving = asyncio.create_task(serve())
    for number in SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, on_signal)
    with suppress(asyncio.CancelledError):
        await serving


async def _attend(
    config: ServerConfig,
    inputs: ServerInputs,
    layout: LogLayout,
    server: RunningServer,
    *,
    reloads: bool,
) -> None:
    """What only a local server does: it prints its addresses, and follows its folder."""
    if not inputs.arguments.is_local:
        return
    if lines := terminal.addresses(config.settings.api, server.url):
        terminal.show(*lines)
    if reloads:
        from agentfolder.server.boot.reloading.reloader import Reloader

        await Reloader(server, config, inputs, layout).run()


def _report(failure: StartupError, redact: Redactor, arguments: ServeArguments) -> None:
    findings = [finding._replace(message=redact(finding.message)) for finding in failure.findings]
    listing = "".join(f"\n  - {finding}" for finding in findings)
    fields = {"code": int(failure.exit_code), "error": f"the agent cannot run:{listing}"}
    log.error("adam-agent failed", extra=fields)
    if arguments.is_local:
        terminal.show(*map(arguments.located, findings))
    write_termination_log(findings)
