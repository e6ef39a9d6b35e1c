"""The adapter's routes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agentfolder.server.web.adapter import Adapter, ServedAgent


@asynccontextmanager
async def open_mcp_adapter(agent: ServedAgent) -> AsyncIterator[Adapter]:
    yield Adapter(())
