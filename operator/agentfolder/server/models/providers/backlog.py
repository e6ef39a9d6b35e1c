"""Join the pieces of text that a model has sent faster than the server reads them.

The SDKs and pydantic-ai take as long over one word as over a page, so a busy server would fall
further behind with each. One that keeps up joins nothing, and no piece waits for the next.
"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import NamedTuple

from agentfolder.typedefs import Json


class TextPiece(NamedTuple):
    """Where an event has its text, if it has nothing else to say."""

    holder: Json
    key: str
    part: object = None
    """What tells the reply's parts apart."""


async def with_backlog_joined(
    events: AsyncGenerator[Json], piece_of: Callable[[Json], TextPiece | None]
) -> AsyncGenerator[Json]:
    """The events, read one ahead. Text that arrives meanwhile joins the event that waits."""
    waiting: asyncio.Queue[Json | Exception | None] = asyncio.Queue(1)

    async def read() -> None:
        last = None
        try:
            async with aclosing(events):
                async for event in events:
                    piece = piece_of(event)
                    if waiting.full() and last and piece and _continues(last, piece):
                        last.holder[last.key] += piece.holder[piece.key]
                    else:
                        await waiting.put(event)
                        last = piece
        except Exception as problem:
            if not reader.cancelling():  # Nobody would take it.
                await waiting.put(problem)
        else:
            await waiting.put(None)

    reader = asyncio.create_task(read())
    try:
        while (item := await waiting.get()) is not None:
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        reader.cancel()
        await asyncio.wait([reader])


def _continues(earlier: TextPiece, later: TextPiece) -> bool:
    is_same_part = (earlier.key, earlier.part) == (later.key, later.part)
    # At the start and around tags, the blanks that pydantic-ai drops depend on the pieces.
    end = earlier.holder[earlier.key].rstrip()[-len("</think>") :]
    return is_same_part and bool(end) and "<" not in end and ">" not in end
