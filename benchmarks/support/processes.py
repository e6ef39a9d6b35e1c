"""Run a program, and read from /proc what it has used."""

import asyncio
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import aiohttp

from benchmarks.support.figures import require

AGENTFOLDER = str(Path(sys.executable).with_name("agentfolder"))
PATIENCE_SECONDS = 900


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float


class Process:
    def __init__(self, child: subprocess.Popen[bytes], started: float) -> None:
        self._child, self._started = child, started

    def timing(self) -> Timing:
        """Since it was started."""
        return Timing(time.perf_counter() - self._started, cpu_seconds(self._child.pid))

    def memory_mib(self) -> float:
        return self._status_mib("VmRSS")

    def peak_memory_mib(self) -> float:
        return self._status_mib("VmHWM")

    def written_bytes(self) -> int:
        """What it has written to files and pipes. Sending on a socket does not count."""
        counters = Path(f"/proc/{self._child.pid}/io").read_text()
        return int(re.findall(r"wchar: (\d+)", counters)[0])

    def require_running(self) -> None:
        require(self._child.poll() is None, f"exit status {self._child.returncode}")

    async def answers(self, url: str) -> None:
        async with aiohttp.ClientSession() as http, asyncio.timeout(PATIENCE_SECONDS):
            while True:
                self.require_running()
                with suppress(aiohttp.ClientConnectionError):
                    async with http.get(url) as response:
                        if response.ok:
                            return
                await asyncio.sleep(0.01)

    def _status_mib(self, field: str) -> float:
        status = Path(f"/proc/{self._child.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) / 1024


@contextmanager
def running(command: Sequence[str], environment: Mapping[str, str] = {}) -> Iterator[Process]:
    """Stopped at the end. An exception carries the last of its output."""
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        variables = {**_inherited(), **environment}
        child = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
        try:
            yield Process(child, started)
        except Exception as failure:
            log.seek(0)
            failure.add_note(log.read()[-2000:].decode(errors="replace"))
            raise
        finally:
            # An operator that is asked first gives up its Lease.
            child.terminate()
            with suppress(subprocess.TimeoutExpired):
                child.wait(30)
            child.kill()


def run_to_end(command: Sequence[str]) -> tuple[Timing, str]:
    """With its standard output. It must succeed."""
    started = time.perf_counter()
    with subprocess.Popen(command, env=_inherited(), stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    require(status == 0, f"{command} failed: {output}")
    return Timing(time.perf_counter() - started, usage.ru_utime + usage.ru_stime), output


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def _inherited() -> dict[str, str]:
    """No proxy or setting of the caller's reaches a child. PYTHONPATH selects another checkout."""
    return {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
