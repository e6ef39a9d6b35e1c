"""The server's floor: the A2A SDK's own handler and SQL store, and one streamed model call.

It reads LISTEN_ADDR, DATABASE_URL and the MODEL variables. Unlike the built-in server it checks no
token, keeps no conversation, and cannot resume a run.
"""

import asyncio
import os
from functools import partial

import openai
import psycopg
import uvicorn
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import DatabaseTaskStore, TaskUpdater
from a2a.types import AgentCard, Part
from sqlalchemy import event
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from benchmarks.support.folders import PROMPT


class OneModelCall(AgentExecutor):
    def __init__(self) -> None:
        url, key = os.environ["MODEL_BASE_URL"], os.environ["MODEL_API_KEY"]
        self._completions = openai.AsyncOpenAI(base_url=url, api_key=key).chat.completions

    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        assert context.message
        task = new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        chunks = await self._completions.create(
            model=os.environ["MODEL"],
            messages=[
                {"role": "system", "content": PROMPT},
                {"role": "user", "content": context.get_user_input()},
            ],
            stream=True,
        )
        words = [choice.delta.content or "" async for chunk in chunks for choice in chunk.choices]
        await updater.add_artifact([Part(text="".join(words))], name="answer")
        await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise NotImplementedError("the SDK requires this method, and no benchmark cancels")


def engine_for(url: str) -> AsyncEngine:
    """With the built-in server's pool size and durability."""
    scheme, _, rest = url.partition("://")
    if scheme == "postgresql":
        # libpq reads the URL itself: SQLAlchemy would pass its query on as keywords.
        connect = partial(psycopg.AsyncConnection.connect, url, prepare_threshold=None)
        return create_async_engine(
            "postgresql+psycopg://", async_creator=connect, pool_size=5, max_overflow=0
        )
    engine = create_async_engine(f"sqlite+aiosqlite:///{rest}", pool_size=1, max_overflow=0)
    for pragma in ("PRAGMA journal_mode = WAL", "PRAGMA synchronous = NORMAL"):
        event.listen(engine.sync_engine, "connect", lambda db, _, sql=pragma: db.execute(sql))
    return engine


async def main() -> None:
    store = DatabaseTaskStore(engine_for(os.environ["DATABASE_URL"]))
    await store.initialize()
    handler = DefaultRequestHandler(OneModelCall(), store, AgentCard(name="bare"))
    ready = Route("/readyz", PlainTextResponse("ok"))
    app = Starlette(routes=[ready, *create_jsonrpc_routes(handler, "/")])
    host, _, port = os.environ["LISTEN_ADDR"].partition(":")
    await uvicorn.Server(uvicorn.Config(app, host, int(port), log_level="warning")).serve()


if __name__ == "__main__":
    asyncio.run(main())
