"""Local files as parts of a message. The agent decides which kinds it takes."""

import base64
import mimetypes
import os
import shlex
from contextlib import suppress
from pathlib import Path

from agentfolder.cli.errors import CommandError
from agentfolder.typedefs import Json

MAX_FILE_BYTES = 64 << 20


class UnreadableFileError(CommandError):
    """A file cannot be attached. The chat can go on."""


def file_part(path: Path) -> Json:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as problem:
        raise UnreadableFileError(f"cannot attach {path}: {problem.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        limit = MAX_FILE_BYTES >> 20
        raise UnreadableFileError(f"cannot attach {path}: it is larger than {limit} MiB")
    return {
        "raw": base64.b64encode(data).decode(),
        "filename": os.fsencode(path.name).decode(errors="replace"),
        "mediaType": mimetypes.guess_type(path)[0] or "application/octet-stream",
    }


def typed_paths(text: str) -> list[Path]:
    """One path as it stands, or several as a terminal quotes the files that are dropped on it."""
    words = [text]
    if not os.path.exists(os.path.expanduser(text)):
        with suppress(ValueError):
            words = shlex.split(text)
    return [Path(os.path.expanduser(word)) for word in words]
