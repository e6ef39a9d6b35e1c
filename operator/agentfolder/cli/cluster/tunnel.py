"""One HTTP exchange with a pod's port, over the API server's port-forward WebSocket.

The Kubernetes client's own relay is a thread. When the far end closes early, it dies or drops the
reply, and leaves its caller waiting.
"""

import io
from typing import Any

from websocket import WebSocket, WebSocketException

_DATA, _ERRORS = b"\0", b"\1"
_PORT_BYTES = 2


class Tunnel:
    """A port-forward WebSocket as a socket, or as much of one as `http.client` uses."""

    def __init__(self, websocket: WebSocket) -> None:
        self._websocket, self._request = websocket, b""

    def settimeout(self, seconds: float) -> None:
        self._websocket.settimeout(seconds)

    def sendall(self, data: bytes) -> None:
        """Buffer the request, since a server may refuse the headers and close before the body."""
        self._request += data

    def makefile(self, _mode: str) -> io.BufferedReader:
        try:
            self._websocket.send_binary(_DATA + self._request)
        except WebSocketException as problem:
            raise ConnectionError(str(problem)) from None
        return io.BufferedReader(_Reply(self._websocket))

    def close(self) -> None:
        """Do nothing: this is called while the reply is being read, so the reply closes."""


class _Reply(io.RawIOBase):
    def __init__(self, websocket: WebSocket) -> None:
        self._websocket, self._unread = websocket, b""
        self._opened: set[bytes] = set()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._unread and (frame := self._receive()):
            channel, content = frame[:1], frame[1:]
            if channel not in self._opened:
                self._opened.add(channel)
                content = content[_PORT_BYTES:]  # Each channel opens with the port's number.
            if channel == _ERRORS and content:
                raise ConnectionError(content.decode(errors="replace"))
            self._unread = content
        count = min(len(buffer), len(self._unread))
        buffer[:count], self._unread = self._unread[:count], self._unread[count:]
        return count

    def close(self) -> None:
        self._websocket.shutdown()  # type: ignore[no-untyped-call]
        super().close()

    def _receive(self) -> bytes:
        """Empty once the far end has closed in good order."""
        try:
            frame = self._websocket.recv() if self._websocket.connected else b""
        except WebSocketException as problem:
            raise ConnectionError(str(problem)) from None
        return frame if isinstance(frame, bytes) else b""
