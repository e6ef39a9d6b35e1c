"""A real volume that can fill up: a tmpfs, which only one forked process sees."""

import asyncio
import ctypes
import errno
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from tests.support.server.forked_servers import FORKING
from tests.support.server.short_waits import quick_stops, short_waits

CLONE_NEWNS, CLONE_NEWUSER, MS_REMOUNT = 0x20000, 0x10000000, 32
LIBC = ctypes.CDLL(None)


class SmallVolume:
    def __init__(self, path, kib):
        self.path = path
        self.database = path / "runs.db"
        self._mount(kib, 0)

    def resize(self, kib):
        self._mount(kib, MS_REMOUNT)

    def fill(self):
        """Take every free byte, as a tool that writes to the workspace may."""
        with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
            _append_for_ever(self.path / "filler")

    def _mount(self, kib, flags):
        assert LIBC.mount(b"tmpfs", bytes(self.path), b"tmpfs", flags, b"size=%dk" % kib) == 0


def on_small_volume(scenario, path, kib, *arguments):
    """Await `scenario(volume, *arguments)` in a process that has such a volume at `path`."""
    path.mkdir(exist_ok=True)
    with ProcessPoolExecutor(1, FORKING) as process:
        if not process.submit(_run, scenario, path, kib, *arguments).result():
            pytest.skip("this machine gives a process no mount namespace of its own")


def _run(scenario, path, kib, *arguments):
    if not _enter_own_mounts():
        return False
    with quick_stops(), short_waits():
        asyncio.run(scenario(SmallVolume(path, kib), *arguments))
    return True


def _enter_own_mounts():
    """With a user namespace, which needs no privilege and lets no mount reach the machine."""
    user, group = os.geteuid(), os.getegid()
    if not hasattr(LIBC, "unshare") or LIBC.unshare(CLONE_NEWUSER | CLONE_NEWNS):
        return False
    try:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    except PermissionError:
        return False
    return True


def _append_for_ever(path):
    with path.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(1 << 16))
