"""Check one file. Its kind comes from its content, since declared types are often wrong."""

import asyncio
import base64
import hashlib
import json
import re
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from agentfolder.server.conversation import (
    PDF,
    TEXT,
    AttachedFile,
    FileContent,
    FileReference,
)
from agentfolder.server.memory.malloc import return_large_blocks
from agentfolder.server.memory.pool import FairPool
from agentfolder.server.memory.request import request_memory
from agentfolder.server.redaction import Redactor
from agentfolder.server.tools.base import ToolError
from agentfolder.server.tools.subprocesses import run_subprocess
from agentfolder.server.tools.toolbox import storable

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
"""Those that every provider takes."""
MEDIA_TYPES = (TEXT, *IMAGE_TYPES, PDF)
MAX_NAME_CHARACTERS = 120
PDF_SECONDS = 20

_READABLE = "An agent reads text files, PDFs, and PNG, JPEG, GIF and WebP images."
# Scripts that make PDFs often print a byte order mark or a blank line first.
_PDF_START = re.compile(rb"[\s\xef\xbb\xbf]{0,1000}%PDF-")
# Each reader is a process, whose memory counts towards the pod's limit.
_pdf_readers: WeakKeyDictionary[asyncio.AbstractEventLoop, FairPool] = WeakKeyDictionary()


class UnusableFileError(Exception):
    """A file that an agent cannot take. The message names the file and the cause."""


class CheckedFile(NamedTuple):
    """A file as it is stored."""

    reference: FileReference
    content: FileContent


def shown_name(file: AttachedFile, redact: Redactor) -> str:
    """The file's name without its directories, as one short line."""
    last = re.split(r"[/\\]", redact(file.name))[-1]
    name = "".join(c if c.isprintable() else " " for c in last[-MAX_NAME_CHARACTERS:])
    return name.strip() or "attachment"


async def checked_file(file: AttachedFile, redact: Redactor) -> CheckedFile:
    """The file with its true type, and secrets masked in its text. Raises UnusableFileError."""
    return_large_blocks()
    name = shown_name(file, redact)
    media_type, data, text = await asyncio.to_thread(_identified, name, file.data, redact)
    pages = 0
    if media_type == PDF:
        pages, text = await _read_pdf(name, data, redact)
    digest = hashlib.sha256(f"{name}\0".encode())
    digest.update(data)
    reference = FileReference(
        id=digest.hexdigest()[:32],
        name=name,
        media_type=media_type,
        size=len(data),
        characters=len(text),
        pages=pages,
    )
    return CheckedFile(reference, FileContent(data, text if media_type == PDF else ""))


def _identified(name: str, data: bytes, redact: Redactor) -> tuple[str, bytes, str]:
    """A file's media type, the bytes to store, and its text if it is a text file."""
    if _PDF_START.match(data):  # A PDF can be all ASCII.
        return PDF, data, ""
    if (text := _decoded(data)) is None:
        return _image_type(name, data), data, ""
    if not text.strip():
        raise UnusableFileError(f'"{name}" is empty.')
    # A secret of several lines may have either kind of line end.
    text = redact(re.sub(r"\r\n?", "\n", redact(text)))
    return TEXT, text.encode(), text


def _image_type(name: str, data: bytes) -> str:
    """The media type of a file that is neither Unicode text nor a PDF, if it is an image."""
    import filetype  # Only a server that gets files needs it in memory.

    if b"\0" not in data:  # Every image has one, and a text may well start with "BM" or "GIF".
        raise UnusableFileError(f'"{name}" is not in UTF-8. Save it as UTF-8, if it is text.')
    if (kind := filetype.guess(data)) is None:
        raise UnusableFileError(
            f'"{name}" is of an unknown type. {_READABLE} '
            "If it is text, save it as UTF-8, without NUL characters."
        )
    media_type: str = kind.mime.replace("image/apng", "image/png")
    if media_type not in IMAGE_TYPES:
        raise UnusableFileError(f'"{name}" is a file of the type {kind.extension}. {_READABLE}')
    return media_type


def _decoded(data: bytes) -> str | None:
    """The text of a file in one of Unicode's encodings, or None for any other file."""
    with suppress(UnicodeDecodeError):
        text = data.decode(json.detect_encoding(data))
        return None if "\0" in text else text
    return None


async def _read_pdf(name: str, data: bytes, redact: Redactor) -> tuple[int, str]:
    """A PDF's number of pages and its text."""
    readers = _pdf_readers.setdefault(asyncio.get_running_loop(), FairPool(1, largest=1))
    async with request_memory().turn_at(readers):
        try:
            async with run_subprocess("pdf_text.py", PDF_SECONDS) as reader:
                found = await reader.exchange({"data": base64.b64encode(data).decode()})
        except (TimeoutError, ToolError):
            found = {"error": "takes too much time or memory to read"}
    if "error" in found:
        raise UnusableFileError(f'The PDF "{name}" {found["error"]}.')
    return found["pages"], redact(storable(found["text"]))
