"""What adapters need to wait for a run without holding memory."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request

T = TypeVar("T")

END_OF_EVENT = b""
"""It sends nothing. A response keeps its last event, so a stream yields this after a large one."""


async def unless_disconnected(request: Request, work: Coroutine[Any, Any, T]) -> T:
    """The work's result. Raises ClientDisconnect, and cancels the work, if the client goes first.

    The request's body must have been read, after which it receives nothing else.
    """
    leaving, working = asyncio.ensure_future(request.receive()), asyncio.create_task(work)
    try:
        done, _ = await asyncio.wait([leaving, working], return_when=asyncio.FIRST_COMPLETED)
    finally:
        leaving.cancel()
        working.cancel()
    if leaving in done:
        raise ClientDisconnect
    return working.result()
