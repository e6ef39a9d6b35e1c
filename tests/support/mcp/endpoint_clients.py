"""The MCP project's own clients, for tests of an agent's /mcp."""

import asyncio
import json
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from tests.support.mcp.reference_servers import installed
from tests.support.server.agent_servers import PATIENCE

MCP = {"endpoints": {"mcp": True}}
QUESTION = '/call ask_user {"question": "Which order?"}'


@asynccontextmanager
async def mcp_client(agent, *others, mode="auto", headers=(), **options):
    """The Python client, with the token of an AgentClient. Other servers take requests in turn."""
    ports = [httpx2.URL(each.url).port for each in (agent, *others)]

    async def to_next_server(request):
        ports.append(ports.pop(0))
        request.url = request.url.copy_with(port=ports[0])

    http = httpx2.AsyncClient(
        headers={"Authorization": agent.http.headers["Authorization"], **dict(headers)},
        event_hooks={"request": [to_next_server]},
        timeout=PATIENCE,
        trust_env=False,
        verify=False,
    )
    transport = streamable_http_client(f"{agent.url}mcp", http_client=http)
    failure = None
    async with http, Client(transport, mode=mode, **options) as client:
        try:
            yield client
        except Exception as error:  # Task groups would bury it.
            failure = error
    if failure:
        raise failure


async def ask(client, message, earlier=None, **options):
    """Call `ask`, in the conversation of an earlier result. Gives the structured content."""
    arguments = {"message": message}
    arguments |= {"conversation": earlier["conversation"]} if earlier else {}
    return fields_of(await client.call_tool("ask", arguments, **options))


def fields_of(result):
    """The structured content, having checked that the text tells a model the same."""
    fields, [block] = result.structured_content, result.content
    assert bool(result.is_error) == ("error" in fields)
    for name in fields.keys() - {"status", "run"}:
        assert fields[name] in block.text
    return fields


class Person:
    """An elicitation callback that takes these actions in turn, and keeps what it was `shown`.

    An action may be a coroutine function that gives one.
    """

    def __init__(self, *actions):
        self._actions = list(actions)
        self.shown = []

    async def __call__(self, _, params):
        self.shown.append(params.message)
        action = self._actions.pop(0)
        return types.ElicitResult(action=action if isinstance(action, str) else await action())


async def typescript_conversation(package, agent, *messages):
    """Send the messages in one conversation, accepting every form. Gives what the client saw."""
    home = installed("clients")
    node = shutil.which("node") or pytest.skip("node is not on PATH; `make test-unit` installs it")
    plan = {
        "package": package,
        "url": f"{agent.url}mcp",
        "authorization": agent.http.headers["Authorization"],
        "messages": messages,
    }
    # Code that is given as an argument finds its packages in the working directory.
    source = Path(__file__).with_name("typescript_client.mjs").read_text()
    command = [node, "--input-type=module", "--eval", source, json.dumps(plan)]
    process = await asyncio.create_subprocess_exec(
        *command, cwd=home, stdout=asyncio.subprocess.PIPE
    )
    output, _ = await process.communicate()
    assert process.returncode == 0
    return json.loads(output)
