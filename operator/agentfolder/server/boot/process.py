"""The server as a process: signals, exit codes and the report of a failure."""

import asyncio
import gc
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress

from agentfolder.folder.findings import error
from agentfolder.server.boot.command_line import ServeArguments, as_variables
from agentfolder.server.boot.credentials import hide_process
from agentfolder.server.boot.lifecycle import running
from agentfolder.server.boot.logs import start_logging, write_termination_log
from agentfolder.server.boot.startup import ServerConfig, prepare
from agentfolder.server.codes import ExitCode, ServerCode, StartupError
from agentfolder.server.redaction import Redactor
from agentfolder.server.web.adapter import ApiSettings
from agentfolder.typedefs import Json

SIGNALS = (signal.SIGTERM, signal.SIGINT)

log = logging.getLogger(__name__)


def main(arguments: ServeArguments, values: Json) -> int:
    """Serve until a signal, and return the exit code. `values` is a valid, partial Agent spec."""
    hide_process()
    variables, skipped = as_variables(values)
    os.environ.update(variables)  # Libraries read some from there, such as a proxy's address.
    log_layout = start_logging(os.environ.get("RUST_LOG", ""))
    for field in skipped:
        log.warning("--values: %s needs a cluster, so it is skipped", field)
    try:
        config = prepare(dict(os.environ), arguments.with_values(values))
        log_layout.redact = config.redact
        asyncio.run(_serve_until_signalled(config, is_local=arguments.is_local))
    except Exception as problem:
        failure = next(_startup_errors(problem), None) or _internal_fault(problem)
        _report(failure, log_layout.redact, is_local=arguments.is_local)
        return failure.exit_code
    log.info("stopped")
    return 0


async def _serve_until_signalled(config: ServerConfig, *, is_local: bool) -> None:
    started, stop = asyncio.Event(), asyncio.Event()

    async def serve() -> None:
        async with running(config) as listening:
            # What start-up made lives for good: spare the collector from walking it under load.
            gc.freeze()
            gc.enable()
            started.set()
            if is_local and config.settings.api:
                _show_addresses(config.settings.api, listening.url)
            await stop.wait()
            log.info("stopping")

    def on_signal() -> None:
        if stop.is_set() or not started.is_set():
            server.cancel()
        stop.set()

    server = asyncio.create_task(serve())
    for number in SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, on_signal)
    with suppress(asyncio.CancelledError):
        await server


def _show_addresses(api: ApiSettings, url: str) -> None:
    shown = {
        "Agent:": url,
        "Chat:": api.ui and f"{url}ui/",
        "MCP:": api.endpoints.mcp and f"{url}mcp",
        "OpenAI:": api.endpoints.openai and f"{url}v1",
        "Token:": api.token_generated and api.tokens[0],
    }
    lines = (f"{label:8}{value}" for label, value in shown.items() if value)
    print("", *lines, "", sep="\n", file=sys.stderr, flush=True)


def _startup_errors(problem: BaseException) -> Iterator[StartupError]:
    """The StartupErrors in an exception, which task groups may have wrapped."""
    if isinstance(problem, StartupError):
        yield problem
    elif isinstance(problem, BaseExceptionGroup):
        for inner in problem.exceptions:
            yield from _startup_errors(inner)


def _internal_fault(problem: Exception) -> StartupError:
    log.error("internal fault", exc_info=problem)
    message = f"the server stopped on an internal fault ({type(problem).__name__}); read its log"
    return StartupError(ExitCode.INTERNAL, error(ServerCode.INTERNAL_FAULT, ".", None, message))


def _report(failure: StartupError, redact: Redactor, *, is_local: bool) -> None:
    findings = [finding._replace(message=redact(finding.message)) for finding in failure.findings]
    listing = "".join(f"\n  - {finding}" for finding in findings)
    fields = {"code": int(failure.exit_code), "error": f"the agent cannot run:{listing}"}
    log.error("adam-agent failed", extra=fields)
    if is_local:
        print(*findings, sep="\n", file=sys.stderr)
    write_termination_log(findings)
