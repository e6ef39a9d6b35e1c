"""Turn the changes of a run into A2A stream events."""

from collections.abc import Iterator, Sequence
from hashlib import sha256

from a2a.server.events import Event
from a2a.types import Artifact, TaskArtifactUpdateEvent, TaskStatus, TaskStatusUpdateEvent

from agentfolder.server.runs.events import Chunk, RunEvent, TextWritten, ToolFinished, ToolStarted
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.rules import Visibility
from agentfolder.server.runs.steps import steps_of
from agentfolder.server.store.records import RunState
from agentfolder.server.web.a2a.tasks import (
    ANSWER,
    answer_artifact,
    artifacts_in,
    as_message,
    bare_status,
    metadata_of,
    status_of,
)
from agentfolder.typedefs import Json


class TaskEventStream:
    """One client's stream. It remembers what was sent, and makes events of the difference."""

    def __init__(self, run: RunRecord, visible: Visibility) -> None:
        self._sent = run
        self._visible = visible
        # Of the chunks sent. Every stream of a run would otherwise hold a copy of them.
        self._length, self._digest = 0, sha256()

    def events(self, change: RunRecord | Chunk) -> Iterator[Event]:
        if isinstance(change, Chunk):
            if change.first:
                self._length, self._digest = 0, sha256()
            self._length += len(change.text)
            self._digest.update(change.text.encode())
            if change.text or change.first:
                artifact = answer_artifact(change.text)
                yield self._update(artifact, append=not change.first, last=False)
            return
        sent, self._sent = self._sent, change
        new = change.events[len(sent.events) :]
        if self._visible.steps != "none":
            yield from self._progress(new)
        if self._visible.content:
            yield from map(self._finish, artifacts_in(new))
        if (status := status_of(change, self._visible)) != status_of(sent, self._visible):
            is_last = not change.row.state.is_active
            yield self._status(status, metadata_of(change, self._visible) if is_last else None)

    def _progress(self, new: Sequence[RunEvent]) -> Iterator[Event]:
        """An update for each text before a tool call, and for each step that has changed."""
        run = self._sent
        unsent = {step["id"]: step for step in steps_of(run, self._visible.steps)}
        for event in new:
            status = bare_status(run.row, RunState.WORKING)
            if isinstance(event, TextWritten) and event.before_tools:
                status.message.CopyFrom(as_message(run.row, event))
                yield self._status(status, None)
            elif isinstance(event, ToolStarted | ToolFinished) and event.id in unsent:
                yield self._status(status, {"steps": [unsent.pop(event.id)]})

    def _finish(self, artifact: Artifact) -> Event:
        """An artifact's last event.

        If the answer starts with the chunks sent, only its rest follows: some clients concatenate.
        """
        if artifact.artifact_id == ANSWER and self._length:
            text = artifact.parts[0].text
            if sha256(text[: self._length].encode()).digest() == self._digest.digest():
                return self._update(answer_artifact(text[self._length :]), append=True, last=True)
        return self._update(artifact, append=False, last=True)

    def _status(self, status: TaskStatus, metadata: Json | None) -> Event:
        row = self._sent.row
        return TaskStatusUpdateEvent(
            task_id=row.id, context_id=row.context_id, status=status, metadata=metadata or None
        )

    def _update(self, artifact: Artifact, *, append: bool, last: bool) -> Event:
        return TaskArtifactUpdateEvent(
            task_id=self._sent.row.id,
            context_id=self._sent.row.context_id,
            artifact=artifact,
            append=append,
            last_chunk=last,
        )
