"""The files of a message. Only their content counts: an address is never fetched."""

import base64

from agentfolder.server.attachments import AttachedFile, AttachedMessage
from agentfolder.server.runs.errors import AttachmentRefusedError
from agentfolder.server.web.openai.body import ChatMessage, ContentPart


def read_files(message: ChatMessage) -> list[AttachedFile]:
    """Raises AttachmentRefusedError."""
    return [_read_file(part) for part in message.file_parts]


def earlier_message(message: ChatMessage) -> AttachedMessage:
    """A front end keeps a refused message and sends it again, so an error would end its chat."""
    try:
        return AttachedMessage(message.text, read_files(message))
    except AttachmentRefusedError as refusal:
        note = f"[This message's files were left out. {refusal}]"
        return AttachedMessage(f"{message.text}\n\n{note}".lstrip(), ())


def _read_file(part: ContentPart) -> AttachedFile:
    if part.type == "image_url":
        if not (part.image_url and part.image_url.url.startswith("data:")):
            raise AttachmentRefusedError(
                "An image's address is never fetched. Send the image itself, as a data: URL."
            )
        return _decoded("image", part.image_url.url)
    if part.type == "file":
        if not (part.file and part.file.file_data):
            raise AttachmentRefusedError(
                "A file_id or an address is never fetched. Send the file itself, as file_data."
            )
        return _decoded(part.file.filename or "file", part.file.file_data)
    raise AttachmentRefusedError(
        f"The agent reads parts of the types text, image_url and file, but not {part.type!r}."
    )


def _decoded(name: str, content: str) -> AttachedFile:
    """Clients send a data: URL, or its base64 alone."""
    header, _, encoded = content.rpartition(";base64,")
    try:
        data = base64.b64decode("".join(encoded.split()), validate=True)
    except ValueError:
        raise AttachmentRefusedError(
            "A file must be sent as data:TYPE;base64,CONTENT. An address is never fetched."
        ) from None
    return AttachedFile(name, header.removeprefix("data:"), data)
