"""Run a shell command within limits of time and output."""

import asyncio
import os
import shutil
import signal
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

MAX_OUTPUT_BYTES = 1 << 20
CUT_NOTICE = "\n[output cut]"
CANNOT_START = 126
# How long output may trail the shell's exit. A background child can hold the pipes for ever.
LINGER_SECONDS = 0.25


class ShellResult(NamedTuple):
    exit_code: int | None
    """None after a timeout. 128 plus the number of a fatal signal, as in a shell."""
    stdout: str
    stderr: str


class OutputCapture(asyncio.SubprocessProtocol):
    """Collects a subprocess's standard output and error, each up to MAX_OUTPUT_BYTES."""

    def __init__(self) -> None:
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()
        self._output = {1: bytearray(), 2: bytearray()}
        self._open = set(self._output)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if len(self._output[fd]) <= MAX_OUTPUT_BYTES:
            self._output[fd] += data

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._open.discard(fd)
        if not self._open:
            self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()

    def text(self, fd: int) -> str:
        output = self._output[fd]
        # PostgreSQL cannot store NUL in text.
        text = output[:MAX_OUTPUT_BYTES].decode(errors="replace").replace("\0", "\ufffd")
        return text + CUT_NOTICE if len(output) > MAX_OUTPUT_BYTES else text


def shell_for(environment: Mapping[str, str]) -> str:
    """`bash`, which people write for, or `sh` in an image without it."""
    return "bash" if shutil.which("bash", path=environment.get("PATH")) else "sh"


async def run_shell(
    command: str, *, cwd: Path, environment: Mapping[str, str], timeout: float, stdin: bytes = b""
) -> ShellResult:
    """Run a command with /bin/sh.

    A timeout or cancellation kills the process group. After a normal exit it may live on.
    """
    starting = asyncio.create_task(
        asyncio.get_running_loop().subprocess_exec(
            OutputCapture,
            "/bin/sh",
            "-c",
            command,
            cwd=cwd,
            env=environment,
            start_new_session=True,
        )
    )
    try:
        transport, capture = await asyncio.shield(starting)
    except asyncio.CancelledError:
        # Left to itself, asyncio would kill the shell and spare its children.
        with suppress(OSError, ValueError):
            await _finish(*await starting, kill=True)
        raise
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        return ShellResult(CANNOT_START, "", f"The command could not start: {reason}")
    pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
    in_time = False
    try:
        if not pipe.is_closing():
            pipe.write(stdin)
            pipe.close()
        in_time = await _wait_for(capture.exited, timeout)
    finally:
        await _finish(transport, capture, kill=not in_time)
        if pipe.get_write_buffer_size():
            pipe.abort()
    code = transport.get_returncode() if in_time else None
    return ShellResult(128 - code if code and code < 0 else code, capture.text(1), capture.text(2))


async def _finish(
    transport: asyncio.SubprocessTransport, capture: OutputCapture, *, kill: bool
) -> None:
    try:
        if kill:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(transport.get_pid(), signal.SIGKILL)
            await _wait_for(capture.exited, LINGER_SECONDS)
        await _wait_for(capture.drained, LINGER_SECONDS)
    finally:
        transport.close()


async def _wait_for(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
