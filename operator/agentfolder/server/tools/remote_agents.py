"""Subagents that run elsewhere, called over A2A."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

import httpx2
from a2a.client import A2ACardResolver, Client, ClientConfig, ClientFactory
from a2a.types import (
    AgentCard,
    CancelTaskRequest,
    GetTaskRequest,
    Part,
    Role,
    SendMessageRequest,
    Task,
    TaskState,
)
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
from a2a.utils.errors import A2AError

from agentfolder.folder.definition import RemoteAgent
from agentfolder.folder.requirements import Permission
from agentfolder.folder.urls import is_local
from agentfolder.server.conversation import Json, ToolResult
from agentfolder.server.outgoing import causes, http_url
from agentfolder.server.runs.messages import data_of, user_message
from agentfolder.server.store.records import state_name
from agentfolder.server.surroundings import Surroundings
from agentfolder.server.tools.network import http_client, network_reason, url_problem
from agentfolder.server.tools.tool import (
    BLANK_MESSAGE,
    CallContext,
    Tool,
    ToolError,
    describe_subagent,
)

TASK_SECONDS = 900.0
REQUEST_SECONDS = 30.0
OUTAGE_SECONDS = 60.0
CANCEL_SECONDS = 3.0
_BINDINGS = ["JSONRPC", "HTTP+JSON"]
_UNDER_WAY = (TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)
_WAITING = (TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED)


class RemoteError(Exception):
    """Its message is a clause that is safe to show."""


def remote_tool(agent: RemoteAgent, surroundings: Surroundings) -> Tool:
    """Dials nothing, so agents that call each other can start in any order."""
    token = surroundings.environment.get(agent.token_variable or "", "").strip()
    headers = {"Authorization": f"Bearer {token}"} if token else {}

    async def run(arguments: Json, _: CallContext) -> ToolResult:
        if not arguments["message"].strip():
            raise ToolError(BLANK_MESSAGE)
        try:
            async with http_client(surroundings, headers) as http, asyncio.timeout(TASK_SECONDS):
                card = await _fetch_card(agent, http, surroundings)
                _redirect_interfaces(card, agent, surroundings)
                config = ClientConfig(
                    streaming=False,
                    polling=True,
                    httpx_client=http,
                    supported_protocol_bindings=_BINDINGS,
                )
                text = await _delegate(ClientFactory(config).create(card), arguments["message"])
        except Exception as failure:
            raise ToolError(f'Subagent "{agent.name}" failed: {_reason(failure)}') from None
        return ToolResult(text=text)

    return Tool(describe_subagent(agent.name, agent.description), run, (agent.path, agent.line))


def _reason(failure: Exception) -> str:
    if isinstance(failure, RemoteError):
        return str(failure)
    if isinstance(failure, TimeoutError):
        return "it did not answer in time"
    if reason := network_reason(failure):
        return reason
    # An error without a cause is the agent's own reply; the others wrap a parser's.
    own_words = isinstance(failure, A2AError) and not failure.__cause__
    return str(failure) if own_words else "its answer is not valid A2A"


async def _fetch_card(
    agent: RemoteAgent, http: httpx2.AsyncClient, surroundings: Surroundings
) -> AgentCard:
    if problem := url_problem(agent.card_url, Permission.INSECURE_REMOTES, surroundings):
        raise RemoteError(f"its URL {problem}")
    url = httpx2.URL(agent.card_url)
    if url.path == "/":
        url = url.copy_with(path=AGENT_CARD_WELL_KNOWN_PATH)
    async with asyncio.timeout(REQUEST_SECONDS):
        return await A2ACardResolver(http, str(url), agent_card_path="").get_agent_card()


def _redirect_interfaces(card: AgentCard, agent: RemoteAgent, surroundings: Surroundings) -> None:
    """The card is another party's word: it may not send us, or the token, just anywhere.

    A Service has many names and a card gives one, so the folder's origin takes the card's place.
    """
    spoken = [i for i in card.supported_interfaces if i.protocol_binding in _BINDINGS]
    if not spoken:
        raise RemoteError(f"its card offers neither {' nor '.join(_BINDINGS)}")
    home = httpx2.URL(agent.card_url)
    for interface in spoken:
        if (url := http_url(interface.url)) is None:
            raise RemoteError("the URL on its card is not an http or https URL with a host")
        if (
            agent.token_variable
            or url_problem(interface.url, Permission.INSECURE_REMOTES, surroundings)
            or (is_local(url.host) and not is_local(home.host))
        ):
            interface.url = str(home.copy_with(raw_path=url.raw_path, fragment=None))


async def _delegate(client: Client, text: str) -> str:
    request = SendMessageRequest(message=user_message(text))
    [response] = [event async for event in client.send_message(request)]
    if response.HasField("message"):
        return _text(response.message.parts)
    task = response.task
    try:
        pause = 0.05
        while task.status.state in _UNDER_WAY:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 1)
            task = await _look_up(client, task.id)
        return _answer(task)
    finally:
        if task.status.state in _UNDER_WAY + _WAITING:
            with suppress(Exception):
                async with asyncio.timeout(CANCEL_SECONDS):
                    await client.cancel_task(CancelTaskRequest(id=task.id))


async def _look_up(client: Client, task_id: str) -> Task:
    """Sits out a restart of the remote agent, whose task may well survive it."""
    clock = asyncio.get_running_loop().time
    give_up = clock() + OUTAGE_SECONDS
    while True:
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                return await client.get_task(GetTaskRequest(id=task_id))
        except (A2AError, TimeoutError) as failure:
            if clock() >= give_up or not any(map(_is_outage, causes(failure))):
                raise
        await asyncio.sleep(0.5)


def _is_outage(failure: BaseException) -> bool:
    if isinstance(failure, httpx2.HTTPStatusError):
        return failure.response.status_code in (502, 503, 504)
    return isinstance(failure, httpx2.TransportError | TimeoutError)


def _answer(task: Task) -> str:
    note = _text(task.status.message.parts)
    if task.status.state in _WAITING:
        raise RemoteError(f"it needs more to go on, so call it again with that. It says: {note}")
    if task.status.state != TaskState.TASK_STATE_COMPLETED:
        state = state_name(task.status.state)
        raise RemoteError(f"its task ended as {state}. {note}".strip())
    artifacts = "\n\n".join(filter(None, (_text(artifact.parts) for artifact in task.artifacts)))
    said = [_text(message.parts) for message in task.history if message.role == Role.ROLE_AGENT]
    return artifacts or note or "".join(said[-1:])


def _text(parts: Sequence[Part]) -> str:
    # Streamed text arrives as many parts, cut at any character.
    return "".join(map(_part_text, parts))


def _part_text(part: Part) -> str:
    match part.WhichOneof("content"):
        case "text":
            return part.text
        case "data":
            return f"\n{data_of(part)}\n"
    return f"\n[file: {part.url or part.filename or 'unnamed'}]\n"
