"""Decode a file's bytes as text."""

import codecs
import unicodedata

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import FileContext
from agentfolder.folder.limits import MAX_FILE_BYTES

_SAMPLE_BYTES = 4096


def decode(file: FileContext, content: bytes) -> str | None:
    """UTF-8 text without BOM or CRLF. None after an error."""
    file.note_read()
    if len(content) > MAX_FILE_BYTES:
        return None  # check_paths has said so
    if wide := _wide_encoding(content):
        file.error(
            FolderCode.INVALID_ENCODING, 1, f"the file is {wide[:6].upper()}; save it as UTF-8"
        )
        return None
    try:
        text = content.decode()
    except UnicodeDecodeError as failure:
        line = content.count(b"\n", 0, failure.start) + 1
        message = "the file is not UTF-8 (perhaps Windows-1252, or not text); save it as UTF-8"
        file.error(FolderCode.INVALID_ENCODING, line, message)
        return None
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def is_blank(text: str) -> bool:
    """Whether it holds only space and invisible characters, such as a second BOM."""
    return all(c.isspace() or unicodedata.category(c) in ("Cc", "Cf") for c in text)


def has_cr_line_ends(text: str) -> bool:
    return "\r" in text.strip() and "\n" not in text.strip()


def file_start(content: bytes) -> str:
    """The start of a file in any encoding, to tell its format by."""
    encoding = _wide_encoding(content) or "utf-8"
    return content[:_SAMPLE_BYTES].decode(encoding, errors="replace").lstrip("\ufeff")


def _wide_encoding(content: bytes) -> str | None:
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    sample = content[:_SAMPLE_BYTES]
    for offset, encoding in enumerate(("utf-16-be", "utf-16-le")):
        if sample[offset::2].count(0) > len(sample) // 8:
            return encoding
    return None
