"""A guarded tool never runs without its own approval, in any order of answers, cancels and kills.

The model makes identical calls in a row, all with one id. `--seeds N` tries N orders.
"""

import asyncio
import json
import random
from collections import Counter
from contextlib import AsyncExitStack
from typing import NamedTuple

import pytest

from hack.scripted_model import Call, Say
from tests.support.mcp.recording_server import recording_server
from tests.support.server.agent_servers import (
    RpcError,
    instructions,
    message,
    state_of,
    status_of,
    until,
)
from tests.support.server.forked_servers import ForkedServer
from tests.support.server.guarded_agents import approval_of
from tests.support.server.stored_runs import sql

# After each answer a script starts over, and this one then wants other arguments.
SCRIPT = """async function run(ctx, inputs) {
  for (const text of inputs.texts)
    await ctx.tools.mcp__ledger__note({text: text.replace("?", "?" + Math.random())});
}"""
OTHER_TEXTS = ("yes please", "ok", "y", "true", "yes\nno", "not yes")
REFUSED = -32004


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("seeds") or 1))


def adam_folder(recorder):
    return {
        "instructions.md": instructions(),
        "mcp.json": recorder.mcp_json,
        "subagents/clerk/instructions.md": instructions("tools: ['*']", name="clerk"),
        "subagents/clerk/mcp.json": recorder.mcp_json,
    }


def a3s_folder(recorder):
    url = recorder.mcp_json["mcpServers"]["ledger"]["url"]
    ledger = f"kind: mcp\nname: ledger\ntransport: streamable-http\nurl: {url}"
    job = "kind: script\npath: job.js\nallowed_tools: [mcp__ledger__note]"
    return {
        "instructions.md": "You keep a ledger.",
        "agent.acl": "",
        "tools/ledger.md": f"---\n{ledger}\n---",
        "tools/job.md": f"---\n{job}\n---\nDoes the job.",
        "job.js": SCRIPT,
    }


def follow_plan(request):
    """The prompt is a list of responses, and each of those a list of calls."""
    given = sum(turn.role == "assistant" for turn in request.messages)
    responses = json.loads(request.prompt)[given:]
    return Say(calls=[Call(*call, id="call_0") for call in responses[0]]) if responses else "Done."


def direct_calls(texts):
    return [("ledger__note", {"text": text}) for text in texts]


def subagent_calls(texts):
    return [("clerk", {"message": json.dumps([direct_calls(texts[:2]), direct_calls(texts[2:])])})]


def script_calls(texts):
    return [("job", {"inputs": {"texts": texts}})]


PLACES = {
    "root": (adam_folder, direct_calls),
    "subagent": (adam_folder, subagent_calls),
    "script": (a3s_folder, script_calls),
}


class Request(NamedTuple):
    """A request for approval, as the caller is shown it."""

    id: str
    text: str
    """The call's one argument."""
    was_cut_off: bool


class RandomCaller:
    """Starts tasks, and does every move once in a random order, with disturbances between them.

    A move answers the waiting request. It returns how often the tool may then have run.
    """

    def __init__(self, rng, servers, recorder, database_url):
        self.rng, self.servers, self.recorder, self.url = rng, servers, recorder, database_url
        self.moves = [
            self.approve_by_id,
            self.approve_by_text,
            self.approve_twice_at_once,
            self.refuse_by_id,
            self.refuse_by_text,
            self.approve_and_refuse_at_once,
            self.approve_and_kill,
            self.kill_in_the_tool,
            self.cancel,
            self.cancel_in_the_tool,
            self.approve_and_cancel_at_once,
        ]
        rng.shuffle(self.moves)
        self.sent, self.requests, self.approved = [], [], Counter()

    async def carry_out(self, responses, texts):
        """Run a task whose calls have these texts, and check the tool's runs after each move."""
        self.task = await self.send(message(json.dumps(responses)))
        request = await self.waiting()
        assert request, self.task
        while request:
            assert request.id not in [earlier.id for earlier in self.requests]
            assert request.text.startswith(texts[0])
            self.requests.append(request)
            before = self.recorder.notes.count(request.text)
            for _ in range(self.rng.randint(1, 2)):
                await self.disturb(request)
                assert await self.waiting() == request
            assert self.recorder.notes.count(request.text) == before

            move = self.moves.pop() if self.moves else self.approve_by_id
            print(move.__name__, request)
            expected = await move(request)
            self.approved[request.text] += max(expected)
            following = await self.waiting()
            runs = self.recorder.notes.count(request.text) - before
            assert runs in expected
            assert Counter(self.recorder.notes) <= self.approved
            if following and following.was_cut_off:
                assert move in (self.approve_and_kill, self.kill_in_the_tool)
                assert following.text == request.text
            else:
                assert runs or move != self.approve_and_kill
                texts = texts[1:]
            request = following
        is_cancelled = "cancel" in move.__name__
        assert state_of(self.task) == ("CANCELED" if is_cancelled else "COMPLETED")
        assert is_cancelled or not texts

    async def disturb(self, request):
        """Do something that approves nothing."""
        stale = self.rng.choice(["call_0", *(earlier.id for earlier in self.requests[-3:-1])])
        [kind] = self.rng.choices(["stale id", "other text", "resend", "kill"], [4, 3, 6, 1])
        print(kind)
        if kind == "stale id":
            await self.send_or_be_refused(self.decision(stale, approved=True))
        elif kind == "other text":
            await self.send_or_be_refused(self.text(self.rng.choice(OTHER_TEXTS)))
        elif kind == "resend":
            for earlier in self.rng.sample(self.sent, min(3, len(self.sent))):
                await self.send_or_be_refused(earlier)
        elif request:
            await self.kill()

    async def approve_by_id(self, request):
        await self.send(self.decision(request.id, approved=True))
        return {1}

    async def approve_by_text(self, _):
        await self.send(yes := self.text(self.rng.choice(["yes", " Yes\n"])))
        await self.waiting()
        await self.send(yes)
        return {1}

    async def approve_twice_at_once(self, request):
        by_id = [self.decision(request.id, approved=True) for _ in range(2)]
        await self.send_at_once(*self.rng.choice([by_id, [self.text("yes")] * 2]))
        return {1}

    async def refuse_by_id(self, request):
        await self.send(self.decision(request.id, approved=False))
        return {0}

    async def refuse_by_text(self, _):
        await self.send(self.text("no"))
        return {0}

    async def approve_and_refuse_at_once(self, request):
        yes, no = (self.decision(request.id, approved=each) for each in (True, False))
        await self.send_at_once(*self.rng.sample([yes, no], 2))
        taken = [entry["messageId"] for entry in (await self.any().get(self.task))["history"]]
        assert (yes["messageId"] in taken) != (no["messageId"] in taken)
        return {int(yes["messageId"] in taken)}

    async def approve_and_kill(self, request):
        await self.approve_by_id(request)
        await asyncio.sleep(self.rng.uniform(0, 0.05))
        await self.kill()
        return {0, 1}

    async def kill_in_the_tool(self, request):
        await self.enter_the_tool(request)
        await self.kill()
        self.recorder.released.set()
        assert (await self.waiting()).was_cut_off
        return {1}

    async def cancel(self, request):
        await self.any().call("CancelTask", id=self.task["id"])
        with pytest.raises(RpcError, match="waits for no answer"):
            await self.approve_by_id(request)
        return {0}

    async def cancel_in_the_tool(self, request):
        await self.enter_the_tool(request)
        await self.any().call("CancelTask", id=self.task["id"])
        self.recorder.released.set()
        return {1}

    async def approve_and_cancel_at_once(self, request):
        self.recorder.released.clear()  # Or the task might end first.
        await asyncio.gather(
            self.send_or_be_refused(self.decision(request.id, approved=True), self.servers[0]),
            self.servers[-1].client.call("CancelTask", id=self.task["id"]),
        )
        self.recorder.released.set()
        return {0, 1}

    async def enter_the_tool(self, request):
        self.recorder.released.clear()
        before = self.recorder.notes.count(request.text)
        await self.approve_by_id(request)
        await until(lambda: self.recorder.notes.count(request.text) > before)
        await self.disturb(None)

    async def kill(self):
        """Kill the server that works on the task, or else any, and start it again."""
        query = f"SELECT holder FROM agentfolder_runs WHERE id = '{self.task['id']}'"
        number, [(holder,)] = self.rng.randrange(len(self.servers)), await sql(self.url, query)
        number = int(holder.partition("/")[0] or number)
        self.servers[number].kill()
        lapse = f"UPDATE agentfolder_runs SET lease_until = 0 WHERE holder LIKE '{number}/%'"
        await sql(self.url, lapse)
        await self.servers[number].start()

    async def waiting(self):
        """The request that the task comes to wait for, or None if it ends."""
        self.task = await self.any().settled(self.task)
        if state_of(self.task) != "INPUT_REQUIRED":
            return None
        shown = approval_of(self.task)
        assert json.dumps(shown["arguments"]) in status_of(self.task)
        return Request(shown["id"], shown["arguments"]["text"], "cut off" in status_of(self.task))

    def any(self):
        return self.rng.choice(self.servers).client

    def text(self, text):
        return message(text, taskId=self.task["id"])

    def decision(self, id, *, approved):
        part = {"data": {"approval": {"id": id, "approved": approved}}}
        return message("", taskId=self.task["id"], parts=[part])

    async def send(self, sent, server=None):
        if sent not in self.sent:
            self.sent.append(sent)
        client = server.client if server else self.any()
        configuration = {"returnImmediately": True}
        return (await client.call("SendMessage", message=sent, configuration=configuration))["task"]

    async def send_or_be_refused(self, sent, server=None):
        """A task that does not wait refuses a message."""
        try:
            await self.send(sent, server)
        except RpcError as error:
            assert error.code == REFUSED and "waits for no answer" in str(error)

    async def send_at_once(self, one, other):
        await asyncio.gather(
            self.send_or_be_refused(one, self.servers[0]),
            self.send_or_be_refused(other, self.servers[-1]),
        )


@pytest.mark.parametrize("place", PLACES)
async def test_each_run_of_the_tool_has_its_own_approval(
    environment, database_url, model, place, seed
):
    folder, calls_of = PLACES[place]
    model.script = follow_plan
    rng = random.Random(f"{place} {database_url[:6]} {seed}")
    async with recording_server() as recorder, AsyncExitStack() as stack:
        recorder.released.set()
        settings = environment(folder(recorder), DATABASE_URL=database_url)
        servers = [
            await stack.enter_async_context(
                ForkedServer(settings | {"WORKER_ID": str(n)}, values={"tools": {"ask": ["*note"]}})
            )
            for n in range(1 if database_url.startswith("sqlite") else 2)
        ]
        caller, tasks = RandomCaller(rng, servers, recorder, database_url), 0
        while caller.moves:
            tasks += 1
            texts = [f"slow {tasks} {mark}" for mark in rng.choice(["aaa", "aa?", "?aa", "aba"])]
            await caller.carry_out([calls_of(texts)] * 2, texts * 2)

        assert len(await caller.any().tasks()) == tasks
    assert Counter(recorder.notes) <= caller.approved
    assert len(recorder.notes) >= 5
