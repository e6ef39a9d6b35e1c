"""Stdio MCP servers across reloads, including those that write into the folder."""

import os
import shutil
import sys
from pathlib import Path

from tests.support.mcp import scripted_server_main
from tests.support.server.agent_servers import instructions, until

PROGRAM = f"""
import os, runpy
open("state.json", "a").write(f"{{os.getpid()}}\\n")
open(os.environ["STARTS"], "a").write(f"{{os.getpid()}}\\n")
tools = [{{"name": "TOOL", "inputSchema": {{"type": "object"}}}}]
runpy.run_path({scripted_server_main.__file__!r})["serve_stdio"](tools=tools)
"""


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


async def test_a_server_restarts_once_for_each_good_edit_and_the_old_one_ends(reloading, tmp_path):
    def starts():
        return list(map(int, Path(tmp_path / "starts").read_text().split()))

    server = {"command": sys.executable, "args": ["s.py"], "env": {"STARTS": f"{tmp_path}/starts"}}
    files = {
        "instructions.md": instructions(),
        "mcp.json": {"mcpServers": {"s": server}},
        "s.py": PROGRAM.replace("TOOL", "old"),
    }
    async with reloading(files, MCP_ALLOW_STDIO=1) as local:
        assert (await local.edit({"s.py": PROGRAM.replace("TOOL", "new")})).endswith(": s.py")
        assert "s__new" in await local.ask("/tools")
        await until(lambda: not is_running(starts()[0]))

        assert "Not reloaded" in await local.edit({"instructions.md": "---\n[\n---\n"})
        assert await local.edit({"instructions.md": instructions()}) == "Reloaded: instructions.md"
        assert len(starts()) == 3

        # The running server's directory is deleted, though no file differs.
        twin = shutil.copytree(local.folder, tmp_path / "twin")
        old = local.folder.rename(tmp_path / "old")
        twin.rename(local.folder)
        shutil.rmtree(old)
        assert await local.outcome() == "Reloaded."
        assert len(starts()) == 4

        assert "is unavailable" in await local.edit({"s.py": "raise SystemExit(1)"})
        assert "new {}" in await local.ask("/call s__new {}")
    assert not any(map(is_running, starts()))
