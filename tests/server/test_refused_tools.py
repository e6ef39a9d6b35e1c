"""Tools that `tools.deny`, or a loaded skill's `allowed-tools`, takes away."""

from tests.support.mcp.recording_server import note
from tests.support.server.agent_servers import answer_of, serve
from tests.support.server.guarded_agents import ASK, decide, guarded_agent, via_clerk

A3S = {
    "instructions.md": "You keep notes.",
    "agent.acl": "",
    "tools/job.md": "---\nkind: script\npath: job.js\nallowed_tools: [write]\n---\nWrites.",
    "job.js": "async function run(ctx) { return ctx.tools.write({file_path: 'b', content: ''}) }",
    "skills/audit.md": "---\ndescription: Audits.\nallowed-tools: ls, job\n---\nLook.",
}


def write(name):
    return f'/call write {{"file_path": "{name}", "content": ""}}'


def written(tmp_path):
    return sorted(path.name for path in (tmp_path / "workspace").iterdir())


async def test_a_denied_tool_is_not_offered_and_is_refused_in_subagents_too(
    environment, tmp_path, model
):
    values = {"tools": {"deny": ["*__no?e"], "ask": ["ledger__note"]}}
    async with guarded_agent(environment, tmp_path, values) as agent:
        answer = answer_of(await agent.send(f"{note('a')}\n{via_clerk(note('b'))}"))
    assert (answer.count("(tools.deny)"), agent.recorder.notes) == (2, [])
    assert not any("ledger__note" in request.tools for request in model.requests)
    assert "clerk" in model.requests[0].tools


async def test_deny_wins_over_an_approval_that_was_asked_for_earlier(environment, tmp_path):
    async with guarded_agent(environment, tmp_path, ASK) as agent:
        task = await agent.send(note("a"))
    async with guarded_agent(environment, tmp_path, {"tools": {"deny": ["ledger*"]}}) as agent:
        assert "(tools.deny)" in answer_of(await decide(agent, task))
    assert agent.recorder.notes == []


async def test_a_script_cannot_call_a_denied_tool(environment, tmp_path):
    async with serve(environment(A3S), values={"tools": {"deny": ["write"]}}) as agent:
        assert "(tools.deny)" in answer_of(await agent.send("/call job {}"))
    assert written(tmp_path) == []


async def test_a_pattern_that_matches_nothing_is_logged(environment, tmp_path, caplog):
    values = {"tools": {"ask": ["ledger_note", "ledger__note"], "deny": ["clerk"]}}
    async with guarded_agent(environment, tmp_path, values):
        logged = [r for r in caplog.records if r.message == "pattern matches no tool"]
    assert [(record.field, record.pattern) for record in logged] == [("tools.ask", "ledger_note")]


async def test_a_loaded_skill_limits_the_rest_of_its_run(environment, tmp_path):
    load = '/call load_skill {"name": "audit"}'
    prompt = "\n".join([write("before"), load, "/call ls {}", write("a"), "/call job {}"])
    async with serve(environment(A3S), values={"tools": {"ask": ["ls"]}}) as agent:
        task = await agent.send(prompt)
        answer = answer_of(await decide(agent, task))
        assert written(tmp_path) == ["before"]
        await agent.send(write("next"), contextId=task["contextId"])
    assert "audit" in answer and written(tmp_path) == ["before", "next"]
