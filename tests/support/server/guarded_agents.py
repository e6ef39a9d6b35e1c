"""An agent with named callers and a recording tool, for tests of approvals, steps and budgets."""

import json
from contextlib import asynccontextmanager

from tests.support.mcp.recording_server import recording_server
from tests.support.server.agent_servers import AgentClient, instructions, message, serve, state_of
from tests.support.server.callers_files import mount_callers, token_entry

NAMES = ("alice", "bob", "lead", "root")
ASK = {"tools": {"ask": ["ledger__*"]}}


def token_of(name):
    return f"token-of-{name}"


@asynccontextmanager
async def guarded_agent(environment, tmp_path, values, files=None, **variables):
    """A server whose client also has the `recorder`, and a client for each name. root is an admin.

    The agent and its subagent `clerk` both have the tool `ledger__note`.
    """
    callers = (token_entry(name, token_of(name), admin=name == "root") for name in NAMES)
    file = mount_callers(tmp_path, *callers)
    async with recording_server() as recorder:
        team = {
            "instructions.md": instructions(),
            "mcp.json": recorder.mcp_json,
            "subagents/clerk/instructions.md": instructions("tools: ['*']", name="clerk"),
            "subagents/clerk/mcp.json": recorder.mcp_json,
        }
        settings = environment(files or team, **variables)
        async with serve(settings, values=values, callers_file=file) as agent:
            agent.recorder = recorder
            for name in NAMES:
                setattr(agent, name, AgentClient(agent.url, token_of(name)))
            yield agent


def via_clerk(*lines):
    return f"/call clerk {json.dumps({'message': chr(10).join(lines)})}"


def approval_of(task):
    assert state_of(task) == "INPUT_REQUIRED", task["status"]
    return task["status"]["message"]["parts"][1]["data"]["approval"]


async def send_data(client, task, data):
    sent = message("", taskId=task["id"], parts=[{"data": data}])
    return (await client.call("SendMessage", message=sent))["task"]


async def decide(client, task, approved=True, **fields):
    answer = {"id": approval_of(task)["id"], "approved": approved, **fields}
    return await send_data(client, task, {"approval": answer})


def steps_in(task):
    return task.get("metadata", {}).get("steps", [])
