"""Bound what a connection holds, before anyone knows whose it is."""

import asyncio
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_IDLE_CONNECTIONS = 2048
"""Those without a caller's request. The oldest is closed, so that a probe always gets in."""
READ_BYTES = 32 << 10
WRITE_BUFFER_BYTES = 16 << 10
STALLED_SECONDS = 30
"""How long a reply waits for a client that has stopped reading."""


class BoundedConnection(H11Protocol, asyncio.BufferedProtocol):
    """Uvicorn's HTTP connection, with small buffers and an end for those that stall."""

    def __init__(self, *, idle: dict["BoundedConnection", None], **arguments: Any) -> None:
        """`idle` is shared by a port's connections, and has the oldest first."""
        super().__init__(**arguments)
        self._idle = idle
        self._buffer = bytearray()
        self._stalled: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        transport.set_write_buffer_limits(WRITE_BUFFER_BYTES)
        self._note_idle()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._idle.pop(self, None)
        if self._stalled:
            self._stalled.cancel()

    def get_buffer(self, sizehint: int) -> bytearray:
        self._buffer = bytearray(READ_BYTES)
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        data, self._buffer = bytes(self._buffer[:nbytes]), bytearray()
        self.data_received(data)
        # A body that waits for its turn stays with its sender. Asking for more of it resumes.
        if self._is_serving() and self.cycle.more_body and len(self.cycle.body) >= READ_BYTES // 2:
            self.flow.pause_reading()

    def on_response_complete(self) -> None:
        self._note_idle()
        super().on_response_complete()  # type: ignore[no-untyped-call, unused-ignore]

    def pause_writing(self) -> None:
        super().pause_writing()
        self._stalled = self.loop.call_later(STALLED_SECONDS, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._stalled:
            self._stalled.cancel()

    def _is_serving(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def _note_idle(self) -> None:
        self._idle.pop(self, None)
        if not self.transport.is_closing():
            self._idle[self] = None
        if len(self._idle) > MAX_IDLE_CONNECTIONS:
            oldest = next(iter(self._idle))
            del self._idle[oldest]
            if not (oldest._is_serving() and "auth" in oldest.scope):
                oldest.transport.abort()
