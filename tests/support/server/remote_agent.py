"""A remote agent on the official A2A server, which does what its message says."""

import asyncio
from contextlib import asynccontextmanager

from a2a.helpers import new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, Part
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.routing import Mount

from tests.support.server.loopback import serving


class FakeRemoteAgent(AgentExecutor):
    def __init__(self, version, prefix, rpc_path):
        self.authorizations = []
        self.refusals = []
        """HTTP statuses for the next requests."""
        self.publish = None
        """A coroutine function of a TaskUpdater, which then answers every message."""
        self.working, self.released, self.cancelled = (asyncio.Event() for _ in range(3))
        self.card = AgentCard(
            name="expert",
            description="Knows things.",
            version="1",
            capabilities=AgentCapabilities(streaming=True),
            supported_interfaces=[
                AgentInterface(protocol_binding="JSONRPC", protocol_version=version)
            ],
        )
        handler = DefaultRequestHandler(self, InMemoryTaskStore(), self.card)
        rpc = create_jsonrpc_routes(handler, rpc_path, enable_v0_3_compat=True)
        cards = create_agent_card_routes(self.card)
        routes = [*cards, *create_agent_card_routes(self.card, card_url="/cards/stores"), *rpc]
        self._app = Starlette(routes=[Mount(prefix, routes=routes)])

    def advertise(self, url):
        self.card.supported_interfaces[0].url = url

    async def __call__(self, scope, receive, send):
        self.authorizations.append(Headers(scope=scope).get("authorization"))
        app = Response(status_code=self.refusals.pop()) if self.refusals else self._app
        await app(scope, receive, send)

    async def execute(self, context, event_queue):
        text = context.get_user_input()
        if text == "chat":
            await event_queue.enqueue_event(new_text_message("No task needed."))
            return
        await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        await task.start_work()
        self.working.set()
        if text == "wait":
            await self.released.wait()
        if self.publish:
            await self.publish(task)
        elif text == "ask":
            await task.requires_input(task.new_agent_message([Part(text="Which year?")]))
        elif text == "fail":
            await task.failed(task.new_agent_message([Part(text="Out of ink.")]))
        else:
            answer = "x" * 9_000_000 if text == "flood" else text
            await task.add_artifact([Part(text="Done: "), Part(text=answer)])
            await task.complete()

    async def cancel(self, context, event_queue):
        self.cancelled.set()
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


@asynccontextmanager
async def fake_remote_agent(version="1.0", prefix="", rpc_path="/", **tls):
    agent = FakeRemoteAgent(version, prefix, rpc_path)
    async with serving(agent, lifespan="off", **tls) as agent.port:
        agent.url = f"{'https' if tls else 'http'}://127.0.0.1:{agent.port}/"
        agent.advertise(agent.url.removesuffix("/") + prefix + rpc_path)
        yield agent
