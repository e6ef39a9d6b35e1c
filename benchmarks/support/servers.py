"""Start the built-in server, or its floor, on a small folder."""

import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from benchmarks.support.folders import small_folder
from benchmarks.support.processes import AGENTFOLDER, Process, free_address, running
from tests.support.server.agent_servers import server_environment, write_folder

BUILT_IN = [AGENTFOLDER, "serve"]
BARE = [sys.executable, "-m", "benchmarks.support.bare_server"]


@asynccontextmanager
async def ready_server(
    command: list[str], model_url: str, **variables: str
) -> AsyncIterator[tuple[Process, str]]:
    """With its URL. It has a new SQLite file, unless `variables` name a database."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_folder(Path(scratch, "agent"), small_folder("small"))
        address = free_address()
        variables |= {
            "LISTEN_ADDR": address,
            "METRICS_ADDR": "127.0.0.1:0",
            # The built-in server turns the SDK's spans off, so the floor is spared them too.
            "OTEL_INSTRUMENTATION_A2A_SDK_ENABLED": "false",
        }
        environment = server_environment(folder, model_url, scratch, **variables)
        with running(command, environment) as server:
            await server.answers(f"http://{address}/readyz")
            yield server, f"http://{address}/"
