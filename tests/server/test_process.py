"""`agentfolder serve` as a process: its log, exit codes and termination log."""

import json
import signal
import socket
import sys

import pytest
from click.testing import CliRunner

from agentfolder.cli.commands.serve import command
from agentfolder.server.codes import StartupError
from tests.support.server.agent_servers import (
    AgentClient,
    ServerProcess,
    answer_of,
    instructions,
    serve,
    until,
    write_folder,
)


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


async def test_a_folder_on_the_command_line_is_served_and_left_untouched(tmp_path, model):
    folder = write_folder(tmp_path / "agent", {"instructions.md": instructions("colour: red")})
    variables = {"MODEL": "m", "MODEL_BASE_URL": model.url, "HOME": str(tmp_path)}
    with ServerProcess(variables | {"LISTEN_ADDR": "127.0.0.1:0"}, tmp_path, folder) as server:
        await until(lambda: "Token:" in server.stderr)
        shown = dict(line.split() for line in server.stderr.strip().splitlines())
        agent = AgentClient(shown["Agent:"], shown["Token:"])
        assert "You are a helper." in answer_of(await agent.send("Hello"))
        assert (await agent.http.get(shown["Chat:"])).status_code == 200
        assert (await agent.http.get(".well-known/agent-card.json")).json()["url"] == agent.url
        server.process.send_signal(signal.SIGINT)
        assert await server.exit_code() == 0

    assert [path.name for path in folder.iterdir()] == ["instructions.md"]
    assert shown["Token:"] not in server.stdout
    files, warning, listening = map(json.loads, server.stdout.splitlines()[:3])
    assert list(files) == ["timestamp", "level", "target", "fields"]
    assert files["fields"].pop("digest").startswith("sha256:")
    assert files["fields"] == {
        "message": "agent files",
        "source": "folder",
        "path": str(folder),
        "agent": "helper",
        "warnings": 1,
    }
    assert warning["level"] == "WARN"
    assert warning["fields"]["warning"].startswith("instructions.md:4: warning: ")
    assert list(listening["fields"]) == ["message", "addr", "role", "workers", "worker_id"]


async def exit_and_findings(variables, tmp_path):
    termination_log = tmp_path / "termination-log"
    with ServerProcess(variables | {"AGENT_TERMINATION_LOG": termination_log}, tmp_path) as server:
        code = await server.exit_code()
    (failed,) = server.logged("adam-agent failed")
    assert (failed["code"], server.stderr) == (code, "")
    return code, failed["error"], json.loads(termination_log.read_text())["findings"]


async def test_bad_files_exit_78_with_their_findings(environment, tmp_path):
    variables = environment({"instructions.md": instructions("tools: [ask_usr]")})
    code, logged, (finding,) = await exit_and_findings(variables, tmp_path)

    assert code == 78
    assert f"\n  - instructions.md:4: error: {finding.pop('message')}" in logged
    assert finding == {
        "severity": "error",
        "code": "UnknownTool",
        "path": "instructions.md",
        "line": 4,
    }


async def test_a_subagents_mcp_server_that_is_down_exits_69(environment, tmp_path, closed_port):
    server = {"type": "http", "url": f"http://127.0.0.1:{closed_port}/mcp"}
    files = {
        "instructions.md": instructions(),
        "subagents/clerk/instructions.md": instructions(name="clerk"),
        "subagents/clerk/mcp.json": {"mcpServers": {"docs": server}},
    }
    code, _, (finding,) = await exit_and_findings(environment(files), tmp_path)
    assert (code, finding["code"]) == (69, "McpUnavailable")


async def refusal(variables):
    with pytest.raises(StartupError) as failure:
        async with serve(variables):
            pass
    (finding,) = failure.value.findings
    assert "hunter22" not in finding.message
    return failure.value.exit_code, finding.code


async def test_a_database_that_cannot_be_used_is_69(environment, postgresql, closed_port, tmp_path):
    (tmp_path / "notes.txt").write_text("This is no database, but it is long enough to look at.")
    for url in (
        f"postgres://agent:hunter22@127.0.0.1:{closed_port}/runs",
        "postgres://agent:hunter22@127.0.0.1:port/runs",
        f"postgresql://agent:hunter22@{postgresql.url('postgres').partition('@')[2]}",
        postgresql.url("missing"),
        f"sqlite://{tmp_path}/notes.txt",
        f"sqlite://{tmp_path}/notes.txt/runs.db",
    ):
        assert await refusal(environment(DATABASE_URL=url)) == (69, "DatabaseUnavailable"), url


@pytest.mark.parametrize("variable", ["LISTEN_ADDR", "METRICS_ADDR"])
async def test_a_taken_port_is_71(environment, model, variable):
    taken = {variable: f"127.0.0.1:{model.port}"}
    assert await refusal(environment(**taken)) == (71, "AddressUnavailable")


async def test_a_second_server_cannot_open_the_sqlite_file(environment):
    async with serve(environment()):
        assert await refusal(environment(RUN_LEASE_SECS=1)) == (69, "DatabaseInUse")


def test_a_missing_extra_is_one_clear_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "a2a", None)
    result = CliRunner().invoke(command)
    assert result.exit_code == 1
    assert "agentfolder[server]" in result.stderr
