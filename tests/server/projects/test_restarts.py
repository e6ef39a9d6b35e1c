"""A run that a kill cuts off inside a subagent goes on there, under the same rules."""

from tests.support.mcp.recording_server import recording_server
from tests.support.server.agent_servers import ServerProcess, answer_of, serve, until
from tests.support.server.projects import call, hooks, markdown, project, via


async def test_only_the_call_that_was_cut_off_is_repeated(environment, tmp_path, workspace):
    notes = [call("mcp__ledger__note", text=text) for text in ("a", "slow b")]
    task = via("general-purpose", *notes, call("Write", file_path="c", content=""))
    command = markdown(f"!`echo inline >> log`\n{task}", disallowed_tools="Write")
    async with recording_server() as recorder:
        files = project(
            {".claude/commands/go.md": command, ".mcp.json": recorder.mcp_json},
            hooks=hooks("PreToolUse", "echo hook >> log", matcher="Agent|mcp__ledger__note"),
        )
        settings = environment(files, AGENT_ALLOW_SHELL="true", RUN_LEASE_SECS=3)
        with ServerProcess(settings, tmp_path) as server:
            started = await (await server.ready()).start("/go")
            await until(lambda: "slow b" in recorder.notes)
        recorder.released.set()
        async with serve(settings) as agent:
            answer = answer_of(await agent.settled(started))

    assert answer.startswith("noted a\nnoted slow b\nWrite was refused")
    assert recorder.notes == ["a", "slow b", "slow b"]
    assert (workspace / "log").read_text().split() == ["inline", "hook", "hook", "hook"]
