"""Check the files of a whole message against its limits."""

from collections.abc import Sequence
from typing import NamedTuple

from agentfolder.server.attachments.kinds import (
    CheckedFile,
    UnusableFileError,
    checked_file,
    shown_name,
)
from agentfolder.server.conversation import AttachedFile, Message
from agentfolder.server.history import MAX_REQUEST_FILES, with_note
from agentfolder.server.redaction import Redactor

MAX_FILES = 10
"""Of one message, or of one tool's result."""


class MessageLimits(NamedTuple):
    """How large a caller's message may be."""

    text_bytes: int
    file_bytes: int
    """Of its files together. 0 allows none."""


class AttachedMessage(NamedTuple):
    """An earlier user message with files, in a history that the caller keeps and sends again."""

    text: str
    files: Sequence[AttachedFile]


async def checked_files(
    files: Sequence[AttachedFile], max_bytes: int, redact: Redactor
) -> list[CheckedFile]:
    """The files of one message, all or none. Raises UnusableFileError."""
    total = 0
    for number, file in enumerate(files, 1):
        name, total = shown_name(file, redact), total + len(file.data)
        if not max_bytes:
            raise UnusableFileError(
                f'"{name}" cannot be attached: this agent takes no files (MAX_ATTACHMENT_BYTES).'
            )
        if number > MAX_FILES:
            raise UnusableFileError(
                f'"{name}" is one file too many: a message may carry {MAX_FILES}.'
            )
        if total > max_bytes:
            raise UnusableFileError(
                f'"{name}" is too large: it brings the message\'s files to {total:,} bytes, '
                f"and the limit is {max_bytes:,} (MAX_ATTACHMENT_BYTES)."
            )
    return [await checked_file(file, redact) for file in files]


async def checked_history(
    history: Sequence[Message | AttachedMessage], max_bytes: int, redact: Redactor
) -> tuple[list[Message], list[CheckedFile]]:
    """A caller's history as it is stored, and its files.

    A note takes the place of files that are refused. A front end keeps such a message and sends it
    with every later one, so an error would end the conversation.
    """
    messages: list[Message] = []
    files: list[CheckedFile] = []
    room = MAX_REQUEST_FILES
    for earlier in reversed(history):
        message = earlier if isinstance(earlier, Message) else Message(role="user")
        message = message.model_copy(update={"text": redact(earlier.text)})
        if isinstance(earlier, AttachedMessage) and earlier.files:
            room -= len(earlier.files)
            try:
                if room < 0:
                    raise UnusableFileError("The conversation has too many.")
                own = await checked_files(earlier.files, max_bytes, redact)
            except UnusableFileError as problem:
                message = with_note(message, f"[This message's files were left out. {problem}]")
            else:
                message = message.model_copy(update={"files": tuple(f.reference for f in own)})
                files += own
        messages.append(message)
    return messages[::-1], files
