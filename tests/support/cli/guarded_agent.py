"""The built-in server with a tool that needs approval, for the commands and the chat page."""

import asyncio
import json
from contextlib import asynccontextmanager

from tests.support.cli.command_line import run
from tests.support.server.agent_servers import AgentClient, serve
from tests.support.server.callers_files import digest, mount_callers, token_entry

ADMIN, ALICE, BOB, LEAD = "admin-token", "alice-token", "bob-token", "lead-token"


def writing(*names, content="Hi"):
    """A message that makes the scripted model write these files, one after the other."""
    calls = (json.dumps({"file_path": name, "content": content}) for name in names)
    return "\n".join(f"/call write {call}" for call in calls)


class GuardedAgent:
    def __init__(self, url, workspace):
        self.url, self._workspace = url, workspace

    @property
    def written(self):
        return sorted(path.name for path in self._workspace.glob("*.txt"))

    async def send(self, text, token=ALICE):
        """The id of a run that has ended or waits."""
        return (await AgentClient(self.url, token).send(text))["id"]

    async def command(self, name, *words, token=ADMIN, **options):
        return await asyncio.to_thread(run, name, self.url, *words, "--token", token, **options)


@asynccontextmanager
async def guarded_agent(environment, directory, *, steps="none", admin=ADMIN, budget=(), **tools):
    """Its `write` needs approval and its `ls` does not. A model's call costs $0.002."""
    callers = map(token_entry, ("alice", "bob", "lead"))
    async with serve(
        environment,
        callers_file=mount_callers(directory, *callers, adminTokenDigest=digest(admin)),
        model={"prices": {"input": 100, "output": 200}},
        values={
            "a2a": {"steps": steps},
            "tools": {"ask": ["write"], **tools},
            "budget": dict(budget),
        },
        builtin_tools=("ask_user", "ls", "write"),
    ) as agent:
        yield GuardedAgent(agent.url, directory / "workspace")
