"""What takes the place of images and PDFs that a model refuses: a note, or a PDF's text.

A file of the run's own caller is never left out, since the answer would be a guess.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from agentfolder.server import history
from agentfolder.server.conversation import TEXT, FileReference, Message
from agentfolder.server.models.errors import ModelRefusedError
from agentfolder.server.models.request import ModelRequest

_TEXT_ONLY = r"content must be a string"
# Only words that cannot be about one faulty file, since the lesson holds for every caller.
_UNSUPPORTED = {
    "images": re.compile(
        r"(not|n't) support (images|vision|multi.?modal)|(support|required for) image input"
        r"|image input is not supported|image_url is only supported|not a multi.?modal"
        rf"|unknown variant .(input_)?image|{_TEXT_ONLY}",
        re.I,
    ),
    "PDFs": re.compile(
        r"(part type:|unknown variant|invalid value:) .?(input_)?(file|document)\b"
        r"|'input_file' is not supported|(not|n't) support (pdf|file|document) input"
        rf"|unsupported content\[\]\.type|invalid message format|{_TEXT_ONLY}",
        re.I,
    ),
}
_NOTE = "was left out: the model cannot take it"


def kind_of(file: FileReference) -> str:
    return "images" if file.is_image else "PDFs"


def binary_files(request: ModelRequest) -> list[FileReference]:
    return [file for file in history.files_in(request.messages) if file.media_type != TEXT]


def unsupported_kinds(sent: ModelRequest, refusal: ModelRefusedError) -> set[str]:
    """The kinds of files in a request of which the refusal says that the model takes none."""
    kinds = set(map(kind_of, binary_files(sent)))
    return {kind for kind in kinds if _UNSUPPORTED[kind].search(refusal.error_text)}


def suspects(sent: ModelRequest) -> Iterator[set[str]]:
    """The ids of the files to replace after a refusal that names no cause, the least loss first."""
    files = [file for file in binary_files(sent) if _is_replaceable(sent, file)]
    newest = next((message.files for message in reversed(sent.messages) if message.files), ())
    yield {file.id for file in files if file.characters}
    yield {file.id for file in files if file not in newest}
    yield {file.id for file in files}


def without_refused(
    request: ModelRequest, kinds: Collection[str], ids: Collection[str]
) -> ModelRequest:
    def is_refused(file: FileReference) -> bool:
        is_named = file.media_type != TEXT and (kind_of(file) in kinds or file.id in ids)
        return is_named and _is_replaceable(request, file)

    def changed(message: Message) -> Message:
        return history.without_files(history.with_pdf_text(message, is_refused), _NOTE, is_refused)

    if not (kinds or ids):
        return request
    return request._replace(messages=list(map(changed, request.messages)))


def explained(sent: ModelRequest, refusal: ModelRefusedError) -> ModelRefusedError:
    """A final refusal, with the names of the caller's files that may have caused it."""
    own = [file for file in history.files_in(sent.messages) if file.id in sent.required_files]
    kinds = unsupported_kinds(sent, refusal)
    if file := next((f for f in own if f.media_type != TEXT and kind_of(f) in kinds), None):
        no_text = "" if file.is_image else ", which holds no text"
        cause = f'The model takes no {kind_of(file)}, so it cannot read "{file.name}"{no_text}.'
        return replace(
            refusal, message=f"{cause} {refusal}", kind="unknown", retryable=False, denied=False
        )
    if own and not refusal.retryable and refusal.status in (400, 413, 415, 422):
        names = f'"{own[0].name}"' + (f" and {len(own) - 1} more" if own[1:] else "")
        cause = "is too large for" if refusal.kind == "context_overflow" else "was refused by"
        return replace(refusal, message=f"The message with {names} {cause} the model. {refusal}")
    return refusal


def _is_replaceable(request: ModelRequest, file: FileReference) -> bool:
    return bool(file.characters) or file.id not in request.required_files
