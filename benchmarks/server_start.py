"""The built-in server from its start until it is ready, and its memory while it then waits."""

import asyncio
import sys
from functools import partial
from typing import NamedTuple

from benchmarks.support.figures import Effort, Figure, median_of, ratio_of
from benchmarks.support.processes import run_to_end
from benchmarks.support.servers import BUILT_IN, ready_server
from hack.scripted_model import ScriptedModel
from tests.support.server.agent_servers import AgentClient, answer_of

# Those that this folder needs: it names no MCP server, and its database is SQLite.
LIBRARIES = (
    "a2a.server.request_handlers, a2a.server.routes, click, jsonschema, prometheus_client,"
    " sqlalchemy, uvicorn, yaml"
)
SDKS = {"openai": "openai", "openai-responses": "openai", "anthropic": "anthropic"}
IDLE_SECONDS = 2
LIMIT_MIB = 150
LIMIT_RATIO = 1.1


class Start(NamedTuple):
    seconds: float
    cpu_seconds: float
    idle_mib: float = 0
    used_mib: float = 0
    """Idle again, after a run."""


async def measure(effort: Effort) -> list[Figure]:
    figures = []
    for api in list(SDKS)[: effort.size(len(SDKS))]:
        if effort.scale == 1:
            await _start(api)  # Compiles the bytecode.
        floor, starts = await effort.interleave(
            partial(_import, api), partial(_start, api, effort.scale * IDLE_SECONDS)
        )
        ratio, idle = ratio_of(starts, floor, "seconds"), median_of(starts, "idle_mib")
        used = median_of(starts, "used_mib")
        figures += [
            Figure(
                f"Server, `MODEL_API={api}`: start to ready",
                f"{median_of(starts, 'seconds'):.2f} s, {ratio:.2f} times importing its libraries"
                f" ({ratio_of(starts, floor, 'cpu_seconds'):.2f} by CPU time)",
                f"at most {LIMIT_RATIO} times",
                ratio <= LIMIT_RATIO,
            ),
            Figure(
                f"Server, `MODEL_API={api}`: idle memory",
                f"{idle:.0f} MiB, and {used:.0f} after a run",
                f"at most {LIMIT_MIB} MiB",
                max(idle, used) <= LIMIT_MIB,
            ),
        ]
    return figures


async def _import(api: str) -> Start:
    # An orderly exit would add the time to take all those modules down again.
    program = f"import os, {LIBRARIES}, pydantic_ai.models.{SDKS[api]}; os._exit(0)"
    return Start(*run_to_end([sys.executable, "-c", program])[0])


async def _start(api: str, idle_seconds: float = 0) -> Start:
    with ScriptedModel() as model:
        async with ready_server(BUILT_IN, model.url, MODEL_API=api) as (server, url):
            timing = server.timing()
            await asyncio.sleep(idle_seconds)
            idle = server.memory_mib()
            answer_of(await AgentClient(url).send("/call ui_catalog"))
            await asyncio.sleep(idle_seconds)
            return Start(*timing, idle, server.memory_mib())
