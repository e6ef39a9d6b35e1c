"""The room that a SQLite file has on its volume.

Even a deletion needs room for the write-ahead log, and that log can be used again only once the
file has grown by all that the log holds. So the file must stop growing before the volume is full.
Other writers, such as the workspace, know nothing of that, and a reserve file holds room against
them. All margins are multiples of that reserve's size.
"""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

MIN_RESERVE_BYTES = 256 << 10
MAX_RESERVE_BYTES = 8 << 20
RESERVES_IN_VOLUME = 64
"""Between those the reserve is this fraction of the volume, which takes messages at 90% full."""
RESERVE_BELOW_BYTES = 2 << 30
"""A volume with more free space gets no reserve file."""
SMALL_WRITE_BYTES = 256 << 10

# The margins, in reserves.
UNMEASURED_ABOVE = 16
TAKES_MESSAGES_ABOVE = 6
REFUSES_MESSAGES_BELOW = 5
LARGE_WRITES_LEAVE = 3
SMALL_WRITES_LEAVE = 1 / 2
LOG_NEEDS = 1 / 4

_NO_PAGE_LIMIT = 2**30 - 1


class DatabaseVolume:
    """The volume of one SQLite file. Only the thread that runs transactions may use it."""

    def __init__(self, database: Path) -> None:
        self._database = database
        self._log = database.with_name(f"{database.name}-wal")
        self._reserve = database.with_name(f"{database.name}.reserve")
        self._has_reserve = self._is_lent = self._is_limited = self._is_full = False

    @property
    def reserve_bytes(self) -> int:
        return self._usage()[1]

    def require_room(self) -> None:
        """Raise ENOSPC if the last measurement left too little room for new messages."""
        if self._is_full:
            raise OSError(errno.ENOSPC, f"the volume of {self._database} is full or nearly so")

    def measure(self, connection: sqlite3.Connection) -> None:
        """See whether messages have room, and limit the growth of the next transaction."""
        free, reserve = self._usage()
        if free < RESERVE_BELOW_BYTES and not (self._has_reserve or self._is_lent):
            self._fill_reserve(free, reserve)
            free, reserve = self._usage()
        if free >= UNMEASURED_ABOVE * reserve:
            if self._is_limited:
                _pragma(connection, f"max_page_count = {_NO_PAGE_LIMIT}")
            self._is_limited = self._is_full = False
            return
        page, pages = _pragma(connection, "page_size"), _pragma(connection, "page_count")
        # What is left once the log is written into the file, and the reserve is given up.
        spare = free + sum(map(_size, (self._database, self._log, self._reserve))) - pages * page
        room = spare + _pragma(connection, "freelist_count") * page
        needed = TAKES_MESSAGES_ABOVE if self._is_full else REFUSES_MESSAGES_BELOW
        self._is_full = room < needed * reserve or spare < LOG_NEEDS * reserve
        _pragma(connection, f"max_page_count = {max(1, pages + _growth(spare, reserve) // page)}")
        self._is_limited = True

    @contextmanager
    def reserve_lent(self) -> Iterator[None]:
        """Give the reserve's room to SQLite for the block, and take back what is left after it."""
        self._reserve.unlink(missing_ok=True)
        self._is_lent = True
        try:
            yield
        finally:
            self._is_lent = False
            self._fill_reserve(*self._usage())

    def _usage(self) -> tuple[int, int]:
        """The free bytes, and the reserve's due size. Both follow a volume that is expanded."""
        usage = os.statvfs(self._database.parent)
        if not usage.f_blocks:  # Some file systems tell no size.
            return RESERVE_BELOW_BYTES, MAX_RESERVE_BYTES
        share = usage.f_blocks * usage.f_frsize // RESERVES_IN_VOLUME
        reserve = min(max(share, MIN_RESERVE_BYTES), MAX_RESERVE_BYTES)
        return usage.f_bavail * usage.f_frsize, reserve

    def _fill_reserve(self, free: int, reserve: int) -> None:
        held = _size(self._reserve)
        if (missing := min(reserve - held, free)) > 0:
            with suppress(OSError), self._reserve.open("ab") as file:
                file.write(bytes(missing))
        self._has_reserve = _size(self._reserve) >= reserve


def _growth(spare: int, reserve: int) -> int:
    """By how many bytes one transaction may grow the file. It needs as many again in the log."""
    large = (spare - LARGE_WRITES_LEAVE * reserve) / 2
    small = min(SMALL_WRITE_BYTES, (spare - SMALL_WRITES_LEAVE * reserve) / 2)
    return int(max(large, small, 0))


def _pragma(connection: sqlite3.Connection, text: str) -> int:
    return int(connection.execute(f"PRAGMA {text}").fetchone()[0])


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0
