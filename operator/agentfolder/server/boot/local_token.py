"""The token that a local server makes up, which it keeps in a file from one start to the next."""

import errno
import fcntl
import logging
import os
import re
from pathlib import Path

FILE_NAME = "token"
_USABLE = re.compile(rb"[\w.~+/=-]{16,512}")

log = logging.getLogger(__name__)


def kept_token(state: Path, folder: Path, new: str) -> str:
    """The token of an earlier start, or else `new`, which is then kept if it can be."""
    file = state / FILE_NAME
    try:
        if file.resolve().is_relative_to(folder):
            raise OSError(errno.EPERM, "It is inside the agent's folder")
        return _read_or_write(file, new)
    except OSError as problem:
        fields = {"path": str(file), "error": problem.strerror}
        log.warning("cannot keep the token, so the next start makes another", extra=fields)
        return new


def _read_or_write(path: Path, new: str) -> str:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+b") as file:
        # Without HOME the state is under /tmp, where anyone could have left a token.
        if os.fstat(file.fileno()).st_uid != os.geteuid():
            raise OSError(errno.EPERM, "It belongs to another user")
        os.fchmod(file.fileno(), 0o600)
        fcntl.flock(file, fcntl.LOCK_EX)  # Of two starts at once, the second reads the first's.
        stored = file.read().strip()
        if _USABLE.fullmatch(stored):
            return stored.decode()
        if stored:
            log.warning("the token's file held no usable token", extra={"path": str(path)})
        file.seek(0)
        file.truncate()
        file.write(f"{new}\n".encode())
    return new
