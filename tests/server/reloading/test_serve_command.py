"""`agentfolder serve` as a process: when it reloads, what it prints, and a signal in a reload."""

import os
import signal
import sys

import pytest
from click.testing import CliRunner

from agentfolder.cli.commands.serve import command
from agentfolder.server.boot import process
from tests.support.server.agent_servers import TOKEN, ServerProcess, until, write_folder

NEVER_ANSWERS = "import os, sys; print(os.getpid(), file=open(sys.argv[1], 'w')); sys.stdin.read()"


async def test_it_prints_its_addresses_and_stops_cleanly_in_a_reload(environment, tmp_path):
    variables, folder, pid = environment(MCP_ALLOW_STDIO=1), tmp_path / "agent", tmp_path / "pid"
    values = write_folder(tmp_path, {"values.yaml": {}}) / "values.yaml"
    with ServerProcess(variables, tmp_path, folder, "--values", values) as server:
        agent = await server.ready()
        values.write_text("endpoints: {mcp: true, openai: true}")
        await until(lambda: "OpenAI:" in server.stderr)
        shown = dict(line.split() for line in server.stderr.splitlines() if line)
        assert shown == {
            "Agent:": agent.url,
            "Chat:": f"{agent.url}ui/",
            "Reloaded:": "values.yaml",
            "MCP:": f"{agent.url}mcp",
            "OpenAI:": f"{agent.url}v1",
        }
        assert (await agent.http.get("v1/models")).status_code == 200

        slow = {"command": sys.executable, "args": ["-c", NEVER_ANSWERS, str(pid)]}
        write_folder(folder, {"mcp.json": {"mcpServers": {"slow": slow}}})
        await until(lambda: pid.exists() and pid.read_text())
        assert (await agent.http.get("healthz")).text == "ok"
        server.process.send_signal(signal.SIGTERM)
        assert await server.exit_code() == 0
    assert TOKEN not in server.stdout + server.stderr
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


@pytest.mark.parametrize(
    ("arguments", "expected"), [(["."], True), ([".", "--no-reload"], False), ([], False)]
)
def test_only_a_folder_on_the_command_line_reloads(monkeypatch, arguments, expected):
    calls = []
    monkeypatch.setattr(process, "main", lambda *_, reloads: calls.append(reloads))
    monkeypatch.setattr("gc.disable", lambda: None)
    assert CliRunner().invoke(command, arguments).exit_code == 0
    assert calls == [expected]
