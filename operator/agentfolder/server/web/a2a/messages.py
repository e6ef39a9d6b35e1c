"""Read a caller's A2A message."""

from a2a.types import ListTasksResponse, Message, Role, Task
from a2a.utils.errors import ContentTypeNotSupportedError, InvalidParamsError
from google.protobuf.json_format import MessageToDict, ParseError, SerializeToJsonError
from google.protobuf.message import DecodeError

from agentfolder.a2a_client.reply import data_as_json
from agentfolder.server.attachments import AttachedFile
from agentfolder.server.runs.events import ApprovalAnswered, MessageReceived
from agentfolder.server.runs.requests import IncomingMessage
from agentfolder.server.web.adapter import MAX_ID_LENGTH, MAX_REASON_CHARACTERS
from agentfolder.typedefs import Json

_OWN_FIELDS = ("contextId", "messageId", "metadata", "role", "taskId")


def read_message(message: Message, traceparent: str) -> IncomingMessage:
    """Raises an A2AError for a message that this server does not take."""
    files = _take_files(message)
    fields = _checked_fields(message)
    parts = fields.get("parts", [])
    text = "\n".join(data_as_json(p["data"]) if "data" in p else p.get("text", "") for p in parts)
    if not (text.strip() or files):
        raise InvalidParamsError("The message is empty.")
    sent = {name: value for name, value in fields.items() if name not in _OWN_FIELDS}
    if parts == [{"text": text}]:
        del sent["parts"]
    return IncomingMessage(
        MessageReceived(
            id=message.message_id, text=text, metadata=fields.get("metadata", {}), sent=sent
        ),
        run_id=message.task_id,
        context_id=message.context_id,
        decision=_decision(parts),
        traceparent=traceparent[:MAX_ID_LENGTH],
        files=files,
    )


def check_ids(*ids: str) -> None:
    if any(len(id) > MAX_ID_LENGTH or not id.isprintable() for id in ids):
        raise InvalidParamsError(f"An id is at most {MAX_ID_LENGTH} printable characters.")


def _take_files(message: Message) -> list[AttachedFile]:
    """Remove the parts that hold files, which are stored apart from the message."""
    if any(part.HasField("url") for part in message.parts):
        raise ContentTypeNotSupportedError(
            "This agent fetches no file from its address. Send the file's bytes in the part."
        )
    found = {index: part for index, part in enumerate(message.parts) if part.HasField("raw")}
    files = [AttachedFile(part.filename, part.media_type, part.raw) for part in found.values()]
    for index in reversed(found):
        del message.parts[index]
    return files


def _checked_fields(message: Message) -> Json:
    check_ids(message.task_id, message.context_id)
    if message.role != Role.ROLE_USER:
        raise InvalidParamsError("The message's role must be that of the user.")
    try:  # Every reply must be able to hold it, and a list of tasks is the deepest.
        listed = MessageToDict(ListTasksResponse(tasks=[Task(history=[message])]))
    except (DecodeError, ParseError, SerializeToJsonError, OverflowError, ValueError):
        problem = "The message is nested too deeply, or a number is not finite."
        raise InvalidParamsError(problem) from None
    fields: Json = listed["tasks"][0]["history"][0]
    return fields


def _decision(parts: list[Json]) -> ApprovalAnswered | None:
    """The answer to an approval, if the parts hold exactly one."""
    data = [part["data"] for part in parts if isinstance(part.get("data"), dict)]
    match [each["approval"] for each in data if "approval" in each]:
        case [{"id": str(id), "approved": bool(approved)} as answer]:
            reason = str(answer.get("reason") or "")[:MAX_REASON_CHARACTERS]
            return ApprovalAnswered(id=id, approved=approved, reason=reason)
    return None
