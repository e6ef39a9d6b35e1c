"""A tool under `tools.ask` runs only once a person has approved that very call."""

import json

import pytest

from hack.scripted_model import Call, in_turn
from tests.support.mcp.recording_server import note
from tests.support.server.agent_servers import (
    MODEL_KEY,
    RpcError,
    answer_of,
    instructions,
    serve,
    state_of,
    status_of,
    until,
)
from tests.support.server.guarded_agents import (
    ASK,
    approval_of,
    decide,
    guarded_agent,
    send_data,
    steps_in,
    via_clerk,
)
from tests.support.server.stored_runs import sql

SCRIPT = {
    "instructions.md": "You keep notes.",
    "agent.acl": "",
    "tools/job.md": "---\nkind: script\npath: job.js\nallowed_tools: [bash, write]\n---\nGo.",
    "job.js": """async function run(ctx) {
      const key = await ctx.bash("echo once >> log; printf %s $SHOP_TOKEN");
      await ctx.tools.write({file_path: "a", content: `${key} ${Math.random()}`});
      await ctx.tools.write({file_path: "b", content: key});
    }""",
}
WITH_APPROVER = {"tools": {"ask": ["ledger__note"], "approvers": ["lead"]}}


async def test_each_call_waits_for_its_own_answer(environment, tmp_path):
    async with guarded_agent(environment, tmp_path, ASK) as agent:
        first = await agent.send("\n".join(map(note, "abcd")))
        assert agent.recorder.notes == []
        second = await decide(agent, first)
        third = await decide(agent, second, approved=False, reason="Too early.")
        fourth = await agent.send(" Yes\n", taskId=first["id"])
        done = await agent.send("no", taskId=first["id"])

    shown = [approval_of(task) for task in (first, second, third, fourth)]
    assert shown[0] == {"id": shown[0]["id"], "tool": "ledger__note", "arguments": {"text": "a"}}
    assert 'ledger__note with {"text": "a"}' in status_of(first)
    assert len({approval["id"] for approval in shown}) == 4
    assert agent.recorder.notes == ["a", "c"]
    refused = "Not run: a person refused this call."
    assert answer_of(done) == f"noted a\n{refused} Their reason: Too early.\nnoted c\n{refused}"


async def test_anything_else_leaves_the_same_approval_waiting(environment, tmp_path):
    async with guarded_agent(environment, tmp_path, ASK) as agent:
        earlier = await agent.send(f"{note('a')}\n{note('b')}")
        task = await decide(agent, earlier)
        id = approval_of(task)["id"]
        for text in ("yes please", "ok", json.dumps({"approval": {"id": id, "approved": True}})):
            assert await agent.send(text, taskId=task["id"]) == task
        for answer in (
            {"id": approval_of(earlier)["id"], "approved": True},
            {"id": id, "approved": "true"},
            {"id": id, "approved": 1},
            {"approved": True},
            True,
        ):
            assert await send_data(agent, task, {"approval": answer}) == task
    assert agent.recorder.notes == ["a"]


async def test_a_late_approval_does_not_answer_a_question(environment, tmp_path):
    async with guarded_agent(environment, tmp_path, ASK) as agent:
        task = await agent.send(note("a") + '\n/call ask_user {"question": "Delete all?"}')
        question = await decide(agent, task)
        assert await decide(agent, task) == question
    assert status_of(question) == "Delete all?"


async def test_a_subagents_call_waits_and_its_earlier_steps_are_not_repeated(
    environment, tmp_path, model
):
    values = {"tools": {"ask": ["clerk", "ledger__note"]}}
    async with guarded_agent(environment, tmp_path, values) as agent:
        task, tools = await agent.send(via_clerk(note("a"), note("b"))), []
        while state_of(task) == "INPUT_REQUIRED":
            tools.append(approval_of(task)["tool"])
            task = await decide(agent, task)
    assert tools == ["clerk", "ledger__note", "ledger__note"]
    assert (agent.recorder.notes, len(model.requests)) == (["a", "b"], 5)


async def test_a_scripts_call_runs_as_shown_and_its_earlier_calls_run_once(environment, tmp_path):
    secret = 'shop"sec\\ret'
    settings = environment(SCRIPT, AGENT_ALLOW_SHELL=1, SHOP_TOKEN=secret)
    async with serve(settings, values={"tools": {"ask": ["write"]}}) as agent:
        task = await agent.send("/call job {}")
        assert not (tmp_path / "workspace/a").exists()
        assert "Tool calls: 3" in answer_of(await decide(agent, await decide(agent, task)))

    shown = approval_of(task)["arguments"]["content"]
    assert shown.startswith("[redacted] 0.")
    written = {name: (tmp_path / "workspace" / name).read_text() for name in ("log", "a", "b")}
    assert written == {"log": "once\n", "a": shown.replace("[redacted]", secret), "b": secret}


async def test_a_script_stops_if_a_secret_that_it_had_read_has_changed(environment, tmp_path):
    def with_secret(secret):
        settings = environment(SCRIPT, AGENT_ALLOW_SHELL=1, SHOP_TOKEN=secret)
        return serve(settings, values={"tools": {"ask": ["write"]}})

    async with with_secret("first-secret") as agent:
        task = await agent.send("/call job {}")
    async with with_secret("second-secret") as agent:
        assert "The script cannot go on" in answer_of(await decide(agent, task))
    assert [path.name for path in (tmp_path / "workspace").iterdir()] == ["log"]


async def test_only_approvers_and_admins_may_answer(environment, tmp_path):
    async with guarded_agent(environment, tmp_path, WITH_APPROVER) as agent:
        task = await agent.alice.send(f"{note('a')}\n{note('b')}")
        for client, code in ((agent.alice, -32004), (agent.bob, -32001), (agent, -32001)):
            with pytest.raises(RpcError) as refusal:
                await decide(client, task)
            assert refusal.value.code == code
        with pytest.raises(RpcError, match=r"Only lead or an admin .*tools\.approvers"):
            await agent.alice.send("yes", taskId=task["id"])
        assert agent.recorder.notes == []

        done = await decide(agent.root, await decide(agent.lead, task))
        assert answer_of(await agent.alice.get(task)) == "noted a\nnoted b"
        with pytest.raises(RpcError, match="already answered, by lead"):
            await decide(agent.root, task)
    assert [step["approvedBy"] for step in steps_in(done)] == ["lead", "root"]


async def test_an_approver_sees_the_waiting_call_and_nothing_else(environment, tmp_path):
    async with guarded_agent(environment, tmp_path, WITH_APPROVER) as agent:
        plain = await agent.alice.send("Hello")
        task = await agent.alice.send(f'{note("a")}\n/call ask_user {{"question": "Private?"}}')
        (listed,) = await agent.lead.tasks(includeArtifacts=True)
        assert (approval_of(listed), listed["metadata"]) == (approval_of(task), {"caller": "alice"})
        asked = await decide(agent.lead, listed)
        assert await agent.lead.tasks() == []

        for client in (agent.lead, agent.root):
            with pytest.raises(RpcError, match="Only its own caller may answer"):
                await client.send("yes", taskId=task["id"])
        with pytest.raises(RpcError, match="may cancel"):
            await agent.lead.call("CancelTask", id=task["id"])
        with pytest.raises(RpcError, match="not found"):
            await agent.lead.get(plain)
    for seen in (listed, asked):
        assert {key for key in seen if seen[key]} == {"id", "contextId", "status", "metadata"}
    assert "Private?" not in str(asked)


async def test_a_refusal_stands_after_a_restart_without_the_rule(
    environment, tmp_path, database_url
):
    async with guarded_agent(environment, tmp_path, ASK, DATABASE_URL=database_url) as agent:
        refused, approved = await agent.send(note("a")), await agent.send(note("b"))
    async with guarded_agent(environment, tmp_path, {}, DATABASE_URL=database_url) as agent:
        assert "refused" in answer_of(await decide(agent, refused, approved=False))
        assert answer_of(await decide(agent, approved)) == "noted b"
    assert agent.recorder.notes == ["b"]


async def test_a_call_that_was_cut_off_asks_again(environment, tmp_path):
    url = f"sqlite://{tmp_path}/runs.db"
    async with guarded_agent(environment, tmp_path, ASK, RUN_LEASE_SECS=1) as agent:
        task = await agent.send(note("slow a"))
        await agent.start("yes", taskId=task["id"])
        await until(lambda: agent.recorder.notes)
        await sql(url, "UPDATE agentfolder_runs SET holder = 'a server that died'")
        again = await agent.settled(task)
        assert agent.recorder.notes == ["slow a"]
        agent.recorder.released.set()
        await decide(agent, again)
        steps = steps_in(await agent.root.get(task))

    assert approval_of(again)["id"] != approval_of(task)["id"]
    assert status_of(again).startswith(notice := approval_of(again)["notice"])
    assert "may have taken effect" in notice
    assert [(step["id"], step["ok"]) for step in steps] == [("1.1", False), ("1.1#2", True)]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('{"text": "a", "text": "\\u0062"}', '{"text": "b"}'),
        ('{"text": "pay \u202e001\u200b"}', '{"text": "pay \\u202e001\\u200b"}'),
        ('{"text": "", "order": 12345678901234567891}', "12345678901234567891"),
        (json.dumps({"text": MODEL_KEY}), '{"text": "[redacted]"}'),
    ],
)
async def test_what_is_shown_is_what_the_tool_would_read(
    environment, tmp_path, model, written, shown
):
    model.script = in_turn(Call("ledger__note", written), "Done.")
    async with guarded_agent(environment, tmp_path, ASK) as agent:
        task = await agent.send("Go")
        await decide(agent, task)

    assert shown in status_of(task)
    data = approval_of(task)["arguments"]
    expected = json.loads(written.replace(MODEL_KEY, "[redacted]"))
    assert (json.loads(data) if isinstance(data, str) else data) == expected
    assert agent.recorder.notes == [json.loads(written)["text"]]


async def test_nobody_is_asked_about_a_call_that_cannot_run(environment, tmp_path):
    async with guarded_agent(environment, tmp_path, ASK) as agent:
        assert "Invalid arguments" in answer_of(await agent.send("/call ledger__note {}"))


async def test_an_approval_is_the_confirmation_that_an_untrusted_tool_needs(environment):
    prompt = '/call execute_code {"steps": [{"code": "echo hi"}]}'
    settings = environment({"default.json": {}}, AGENT_ALLOW_SHELL=1)
    async with serve(settings) as agent:
        assert "was refused" in answer_of(await agent.send(prompt))
    async with serve(settings, values={"tools": {"ask": ["execute_code"]}}) as agent:
        assert answer_of(await decide(agent, await agent.send(prompt))) == "hi\n"


async def test_the_model_cannot_approve_for_a_remote_subagent(environment, tmp_path):
    def ask(text):
        return f"/call expert {json.dumps({'message': text})}"

    async with guarded_agent(environment, tmp_path, ASK) as remote:
        expert = instructions(f"a2a: {remote.url}\nauth: bearer:PEER", name="expert")
        settings = environment(
            {"instructions.md": instructions(name="front"), "subagents/expert.md": expert},
            DATABASE_URL=f"sqlite://{tmp_path}/front.db",
            PEER="token-of-bob",
        )
        async with serve(settings) as agent:
            answer = answer_of(await agent.send(f"{ask(note('a'))}\n{ask('yes')}"))
        states = [state_of(task) for task in await remote.bob.tasks()]
    assert "it needs a person's approval, which you cannot give" in answer
    assert (states, remote.recorder.notes) == (["COMPLETED", "CANCELED"], [])


async def test_the_plain_stream_cannot_approve_and_says_so(environment, tmp_path):
    async with guarded_agent(environment, tmp_path, ASK) as agent:
        reply = await agent.http.post("api/agents", json={"agent": "helper", "prompt": note("a")})
        assert [state_of(task) for task in await agent.tasks()] == ["CANCELED"]
    last = {"error": "approval_required", "agent": "helper", "tool": "ledger__note"}
    assert json.loads(reply.text.removeprefix("data: ")) == last
