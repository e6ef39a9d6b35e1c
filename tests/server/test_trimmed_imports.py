"""The import hooks leave out what they are meant to, with the libraries as they are pinned."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("sdk", ["openai", "anthropic"])
def test_unused_parts_of_the_sdk_are_not_loaded(sdk):
    program = f"import sys, agentfolder.server.models.providers.{sdk}_api; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"aiohttp", "rich"}.isdisjoint(loaded)
    assert 100 < sum(name.startswith(f"{sdk}.") for name in loaded) < 1500


def test_what_only_some_servers_use_is_not_loaded():
    program = "import sys, agentfolder.server.boot.process; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"markdown_it", "pypdfium2", "watchfiles"}.isdisjoint(loaded)


def test_the_framework_of_the_mcp_sdk_is_not_loaded():
    program = "import sys, agentfolder.server, mcp; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"cryptography", "mcp.server.mcpserver.server"}.isdisjoint(loaded)
