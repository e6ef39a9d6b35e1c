"""Show a run as an A2A task."""

from collections.abc import Iterable, Iterator
from itertools import islice

from a2a.types import Artifact, Message, Part, Role, Task, TaskState, TaskStatus
from google.protobuf.json_format import ParseDict

from agentfolder.server.conversation import FileReference
from agentfolder.server.runs.events import (
    ApprovalRequested,
    Attached,
    Ended,
    MessageReceived,
    QuestionAsked,
    RunEvent,
    TextWritten,
)
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.rules import Visibility
from agentfolder.server.runs.steps import MAX_LISTED_STEPS, exact_arguments, steps_of
from agentfolder.server.store.records import RunRow, RunState
from agentfolder.typedefs import Json

ANSWER = "answer"
"""The id and name of the artifact that holds the agent's answer."""
TASK_STATES = {state: TaskState.Value(f"TASK_STATE_{state.name}") for state in RunState}
# More than protobuf can copy, so that whatever was stored can be read.
_MAX_DEPTH = 200


def as_task(run: RunRecord, visible: Visibility, history: int | None = None) -> Task:
    """`history` is how many of the latest messages it has. None is all."""
    task = Task(id=run.row.id, context_id=run.row.context_id, status=status_of(run, visible))
    if visible.content:
        latest = filter(None, (as_message(run.row, event) for event in reversed(run.events)))
        task.history.extend(reversed(list(islice(latest, history))))
        task.artifacts.extend(artifacts_in(run.events))
    if metadata := metadata_of(run, visible):
        task.metadata.update(metadata)
    return task


def status_of(run: RunRecord, visible: Visibility) -> TaskStatus:
    status = bare_status(run.row, run.row.state)
    request = run.waits_for
    if request and (visible.content or isinstance(request, ApprovalRequested)):
        status.message.CopyFrom(as_message(run.row, request))
    elif run.end and run.end.message and visible.content:
        status.message.CopyFrom(_agent_message(run.row, run.end.id, run.end.message))
    return status


def bare_status(row: RunRow, state: RunState) -> TaskStatus:
    status = TaskStatus(state=TASK_STATES[state])
    status.timestamp.FromMilliseconds(row.updated_at)
    return status


def metadata_of(run: RunRecord, visible: Visibility) -> Json:
    metadata: Json = {"caller": visible.caller and run.row.caller}
    steps = steps_of(run, visible.steps)
    if visible.content:
        usage = run.usage
        metadata |= {
            "schedule": run.row.schedule,
            "tokens": usage.tokens,
            "cost": usage.cost,
            "filesRead": list(usage.files_read),
            "error": run.end and run.end.error,
            "stepsOmitted": max(0, len(steps) - MAX_LISTED_STEPS),
        }
    # An empty list says that no tool was called, and none that the caller may not know.
    listed = {} if visible.steps == "none" else {"steps": steps[-MAX_LISTED_STEPS:]}
    return {name: value for name, value in metadata.items() if value} | listed


def as_message(row: RunRow, event: RunEvent) -> Message | None:
    """The event as a message of the task's history, if it is one."""
    match event:
        case MessageReceived():
            fields: Json = {"parts": [{"text": event.text}] if event.text else [], **event.sent}
            fields["parts"] = [*fields["parts"], *map(_file_part, event.files)]
            fields |= {"metadata": event.metadata} if event.metadata else {}
            message = _message(row, event.id, Role.ROLE_USER)
            ParseDict(fields, message, ignore_unknown_fields=True, max_recursion_depth=_MAX_DEPTH)
            return message
        case TextWritten() | QuestionAsked():
            return _agent_message(row, event.id, event.text)
        case ApprovalRequested():
            call = {"tool": event.tool, "arguments": exact_arguments(event.arguments)}
            call |= {"notice": event.notice} if event.notice else {}
            message = _agent_message(row, event.id, event.text)
            message.parts.append(_part({"data": {"approval": {"id": event.id, **call}}}))
            return message
    return None


def _file_part(file: FileReference) -> Json:
    """A part that names a file. With the file's bytes, every poll and list would be large."""
    return {
        "text": f"[File: {file.name}]",
        "filename": file.name,
        "metadata": {"file": {"name": file.name, "mediaType": file.media_type, "size": file.size}},
    }


def artifacts_in(events: Iterable[RunEvent]) -> Iterator[Artifact]:
    for event in events:
        if isinstance(event, Attached):
            yield Artifact(artifact_id=event.id, name=event.name, parts=[_part(event.content)])
        elif isinstance(event, Ended) and event.answer is not None:
            yield answer_artifact(event.answer)


def answer_artifact(text: str) -> Artifact:
    return Artifact(artifact_id=ANSWER, name=ANSWER, parts=[Part(text=text)])


def _message(row: RunRow, id: str, role: Role) -> Message:
    return Message(message_id=id, context_id=row.context_id, task_id=row.id, role=role)


def _agent_message(row: RunRow, id: str, text: str) -> Message:
    message = _message(row, id, Role.ROLE_AGENT)
    message.parts.add(text=text)
    return message


def _part(fields: Json) -> Part:
    part: Part = ParseDict(fields, Part(), max_recursion_depth=_MAX_DEPTH)
    return part
