"""Keep the copies of large files and messages from piling up in the process's memory."""

import ctypes
import platform
from functools import cache

_M_MMAP_THRESHOLD = -3
_LARGE_BYTES = 1 << 20


@cache
def return_large_blocks() -> None:
    """Have glibc give large blocks back to the system as soon as they are freed.

    By default it comes to keep blocks of up to 32 MiB. A file is copied many times on its way, and
    a few at once would then take a pod past its default limit.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
