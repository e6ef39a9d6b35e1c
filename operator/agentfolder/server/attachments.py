"""The files that a message may carry: text files, images and PDFs."""

from typing import NamedTuple


class AttachedFile(NamedTuple):
    """A file as a caller sent it. The task queue checks it."""

    name: str
    media_type: str
    """As the caller declared it, which may be empty or wrong."""
    data: bytes
