"""The import hooks leave out what they are meant to, with the libraries as they are pinned."""

import subprocess
import sys

import pytest

IDLE_SERVER = """
import asyncio, os, sys
from agentfolder.server.boot.process import prepare, running

async def main():
    async with running(prepare(os.environ)):
        print(*sys.modules, flush=True)
        os._exit(0)

asyncio.run(main())
"""
OFF = {
    "MCP, as client or server": ("mcp", "mcp_types"),
    "/v1": ("agentfolder.server.web.openai",),
    "the chat page": ("markdown_it", "agentfolder.server.web.ui.api"),
    "JWTs": ("jwt", "cryptography"),
    "PostgreSQL": ("psycopg", "sqlalchemy.dialects.postgresql", "sqlalchemy.ext.asyncio"),
    "spans": ("opentelemetry.sdk", "opentelemetry.exporter"),
    "PDFs": ("pypdfium2",),
    "reloading": ("watchfiles", "agentfolder.server.boot.reloading"),
    "schedules": ("croniter",),
    "remote agents": ("agentfolder.server.tools.remote_agents",),
    "price tables": ("genai_prices.data",),
    "the other SDK": ("anthropic",),
    "the A2A SDK's stores": ("sqlalchemy.orm",),
    "tests, and the operator": ("agentfolder.server.testing", "agentfolder.plan", "kopf"),
}


@pytest.mark.parametrize("sdk", ["openai", "anthropic"])
def test_unused_parts_of_the_sdk_are_not_loaded(sdk):
    program = f"import sys, agentfolder.server.models.providers.{sdk}_api; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"aiohttp", "rich"}.isdisjoint(loaded)
    assert 100 < sum(name.startswith(f"{sdk}.") for name in loaded) < 1500


def test_an_idle_server_has_loaded_nothing_that_is_turned_off(environment):
    command = [sys.executable, "-c", IDLE_SERVER]
    loaded = subprocess.check_output(command, env=environment(), text=True).split()
    assert "agentfolder.server.models.providers.openai_api" in loaded
    assert [feature for feature, modules in OFF.items() if set(modules) & set(loaded)] == []


def test_the_framework_of_the_mcp_sdk_is_not_loaded():
    program = "import sys, agentfolder.server, mcp; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"cryptography", "mcp.server.mcpserver.server"}.isdisjoint(loaded)
