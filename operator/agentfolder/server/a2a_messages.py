"""Build and read A2A's messages, artifacts and tasks."""

from collections.abc import Sequence
from uuid import uuid4

from a2a.types import Artifact, ListTasksResponse, Message, Part, Role, Task, TaskState
from google.protobuf.json_format import MessageToDict, ParseDict, ParseError, SerializeToJsonError
from google.protobuf.message import DecodeError

from agentfolder.a2a_client.reply import data_as_json
from agentfolder.typedefs import Json

ANSWER = "answer"
"""The id and name of the artifact that holds the agent's answer."""

_SERIALIZATION_ERRORS = (DecodeError, ParseError, SerializeToJsonError, OverflowError, ValueError)


def user_message(text: str, context_id: str = "") -> Message:
    return Message(
        message_id=str(uuid4()), context_id=context_id, role=Role.ROLE_USER, parts=[Part(text=text)]
    )


def agent_message(task: Task, text: str) -> Message:
    return Message(
        message_id=str(uuid4()),
        context_id=task.context_id,
        task_id=task.id,
        role=Role.ROLE_AGENT,
        parts=[Part(text=text)],
    )


def new_task(message: Message) -> Task:
    task = Task(id=str(uuid4()), context_id=message.context_id or str(uuid4()), history=[message])
    task.history[0].task_id = task.id
    task.history[0].context_id = task.context_id
    return task


def answer_artifact(text: str) -> Artifact:
    return Artifact(artifact_id=ANSWER, name=ANSWER, parts=[Part(text=text)])


def ui_artifact(screen: Json) -> Artifact | None:
    """The artifact for an A2UI screen, or None if its data cannot be serialized."""
    try:
        part = ParseDict({"data": screen, "mediaType": "application/a2ui+json"}, Part())
        artifact = Artifact(artifact_id=str(uuid4()), name="ui", parts=[part])
    except _SERIALIZATION_ERRORS:
        return None
    return artifact if is_serializable(artifacts=[artifact]) else None


def is_serializable(*, history: Sequence[Message] = (), artifacts: Sequence[Artifact] = ()) -> bool:
    """Whether every reply can hold these. Protobuf refuses deep nesting, and JSON infinities."""
    try:
        MessageToDict(ListTasksResponse(tasks=[Task(history=history, artifacts=artifacts)]))
    except _SERIALIZATION_ERRORS:
        return False
    return True


def text_of(message: Message) -> str:
    """The text parts, and the data parts as JSON."""
    return "\n".join(data_of(p) if p.HasField("data") else p.text for p in message.parts)


def data_of(part: Part) -> str:
    return data_as_json(MessageToDict(part.data))


def state_name(state: int) -> str:
    """A task's state as the store, logs and metrics spell it, such as `input_required`."""
    return str(TaskState.Name(state)).removeprefix("TASK_STATE_").lower()
