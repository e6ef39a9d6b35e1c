"""Over /mcp a person approves, by elicitation or elsewhere. The calling model never does."""

import asyncio
import re
import shlex

from click.testing import CliRunner
from mcp import types

from agentfolder.cli.commands import approve
from agentfolder.server.runs.task_queue import TaskQueue
from tests.support.mcp.endpoint_clients import MCP, QUESTION, Person, ask, fields_of, mcp_client
from tests.support.mcp.recording_server import note
from tests.support.server.agent_servers import state_of
from tests.support.server.guarded_agents import (
    ASK,
    approval_of,
    decide,
    guarded_agent,
    steps_in,
    token_of,
)

LEAD_APPROVES = {"ask": ["ledger__*"], "approvers": ["lead"]}


async def test_accept_approves_decline_refuses_and_cancel_leaves_it_waiting(start, model):
    person = Person("accept", "decline", "cancel", "accept")
    async with start() as agent, mcp_client(agent.alice, elicitation_callback=person) as client:
        waiting = await ask(client, "\n".join(map(note, "abc")))
        assert (waiting["status"], agent.recorder.notes) == ("approval", ["a"])
        assert "a person refused" in model.requests[-1].results[1]
        assert "shows the user a form" in waiting["next"]

        done = await ask(client, "", waiting)
        assert (done["status"], agent.recorder.notes) == ("completed", ["a", "c"])
        assert person.shown == [
            f'helper needs your approval. May the agent call ledger__note with {{"text": "{x}"}}?'
            for x in "abcc"
        ]
        [task] = await agent.root.tasks()
        assert {step.get("approvedBy") for step in steps_in(task) if step["ok"]} == {"alice"}


async def test_text_approves_nothing_and_the_named_command_does(environment, tmp_path):
    agents = guarded_agent(environment, tmp_path, MCP | ASK, AGENT_UI="true")
    async with agents as agent, mcp_client(agent.alice) as client:
        waiting = await ask(client, note("a"))
        assert "http://agent.test/ui/" in waiting["next"]
        id = approval_of(await agent.alice.get({"id": waiting["run"]}))["id"]
        for text in ("yes", "no", f'{{"approval": {{"id": "{id}", "approved": true}}}}', note("a")):
            refused = await ask(client, text, waiting)
            assert "was not sent" in refused.pop("error")
            assert refused == waiting
        assert agent.recorder.notes == []

        command = re.search(r"`agentfolder approve (.*?)`", waiting["next"])[1]
        command = command.replace("http://agent.test/", agent.url)
        arguments = shlex.split(command.replace("TOKEN", token_of("alice")))
        outcome = await asyncio.to_thread(CliRunner().invoke, approve.command, arguments)
        assert outcome.exit_code == 0, outcome.output
        for _ in range(2):
            assert "noted a" in (await ask(client, "", waiting))["answer"]
        assert agent.recorder.notes == ["a"]


async def test_a_yes_to_a_question_that_has_become_an_approval(start, monkeypatch):
    send = TaskQueue.send

    async def after_another_answer(queue, caller, incoming):
        monkeypatch.undo()
        assert approval_of(await agent.alice.send("Seven", taskId=incoming.run_id))
        return await send(queue, caller, incoming)

    async with start() as agent, mcp_client(agent.alice) as client:
        asked = await ask(client, f"{QUESTION}\n{note('a')}")
        monkeypatch.setattr(TaskQueue, "send", after_another_answer)
        result = await ask(client, " YES\n", asked)
        assert (result["status"], agent.recorder.notes) == ("approval", [])
        assert "answered elsewhere" in result["error"]


async def test_a_form_answers_only_the_call_that_it_showed(start):
    async def accept_once_root_has_refused():
        [task] = await agent.root.tasks()
        await decide(agent.root, task, approved=False)
        return "accept"

    person = Person(accept_once_root_has_refused, "cancel", accept_once_root_has_refused)
    async with start() as agent, mcp_client(agent.alice, elicitation_callback=person) as client:
        waiting = await ask(client, f"{note('a')}\n{note('b')}")
        assert '"b"' in waiting["approval"]
        done = await ask(client, "", waiting)
        assert (done["status"], agent.recorder.notes) == ("completed", [])
        assert "too late: root had refused" in done["notice"]


async def test_only_approvers_are_shown_a_form_or_may_answer_one(start):
    async def accept(client, run, id):
        responses = {id: types.ElicitResult(action="accept")}
        options = {"input_responses": responses, "request_state": run}
        return fields_of(await client.session.call_tool("ask", {"message": "Hi"}, **options))

    async with start(tools=LEAD_APPROVES) as agent:
        async with mcp_client(agent.alice, elicitation_callback=Person()) as client:
            waiting = await ask(client, note("a"))
            assert "lead or an admin (tools.approvers)" in waiting["next"]
            assert "/ui/" not in waiting["next"]
            task = await agent.alice.get({"id": waiting["run"]})
            id = approval_of(task)["id"]
            assert (await accept(client, task["id"], id))["cause"] == "tools.approvers"
            assert (await accept(client, None, id))["status"] == "refused"
        async with mcp_client(agent.bob) as client:
            assert "no such conversation" in (await accept(client, task["id"], id))["error"]
        assert [state_of(task) for task in await agent.root.tasks()] == ["INPUT_REQUIRED"]

        async with mcp_client(agent.lead, elicitation_callback=Person("accept")) as client:
            assert (await ask(client, note("b")))["status"] == "completed"
        assert agent.recorder.notes == ["b"]


async def test_a_client_that_cannot_be_asked_gets_the_waiting_call(start):
    only_urls = types.ElicitationCapability(url=types.UrlElicitationCapability())
    async with start() as agent:
        for options in ({"mode": "legacy"}, {"elicitation_capabilities": only_urls}):
            async with mcp_client(agent.alice, elicitation_callback=Person(), **options) as client:
                waiting = await ask(client, note("a"))
                assert waiting["status"] == "approval"
                assert "form" not in waiting["next"]


async def test_more_approvals_than_a_client_takes_in_one_call(start):
    person, texts = Person(*["accept"] * 11), list("abcdefghijk")
    async with start() as agent, mcp_client(agent.alice, elicitation_callback=person) as client:
        waiting = await ask(client, "\n".join(map(note, texts)))
        assert (waiting["status"], len(person.shown)) == ("approval", 10)
        assert (await ask(client, "", waiting))["status"] == "completed"
        assert agent.recorder.notes == texts
