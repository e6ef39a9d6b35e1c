"""Shorten the pauses of servers and clients in this process, for tests that are not about them."""

import asyncio
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from agentfolder.server.boot import lifecycle
from agentfolder.server.models.client import open_model
from agentfolder.server.runs import workers


@contextmanager
def quick_stops():
    """Uvicorn looks for a request to stop every 0.1 seconds, and then sleeps as long again."""
    hurried = {**vars(asyncio), "sleep": lambda seconds: asyncio.sleep(seconds / 5)}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("uvicorn.server.asyncio", SimpleNamespace(**hurried))
        yield


@contextmanager
def short_waits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.001)
        patch.setitem(open_model.__kwdefaults__, "backoff_seconds", 0.001)
        patch.setattr(lifecycle, "WATCH_POLL_SECONDS", 0.02)
        patch.setattr(workers, "POLL_SECONDS", 0.1)
        yield
