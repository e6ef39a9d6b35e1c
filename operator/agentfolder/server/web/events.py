"""Turn the changes of a task into A2A stream events."""

from collections.abc import Iterator

from a2a.server.events import Event
from a2a.types import Artifact, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent

from agentfolder.server.a2a_messages import ANSWER, answer_artifact
from agentfolder.server.runs.feed import Chunk


class TaskEventStream:
    """Knows what one client has been told."""

    def __init__(self, task: Task) -> None:
        self._known = task
        self._draft: list[str] = []

    def events(self, change: Task | Chunk) -> Iterator[Event]:
        if isinstance(change, Chunk):
            if change.first:
                self._draft.clear()
            self._draft.append(change.text)
            yield self._update(answer_artifact(change.text), append=not change.first, last=False)
            return
        known, self._known = self._known, change
        yield from (self._finish(a) for a in change.artifacts if a not in known.artifacts)
        if change.status != known.status:
            yield TaskStatusUpdateEvent(
                task_id=change.id, context_id=change.context_id, status=change.status
            )

    def _finish(self, artifact: Artifact) -> Event:
        """Send only the rest of an answer whose draft holds true, for clients that concatenate."""
        draft = "".join(self._draft)
        if artifact.artifact_id == ANSWER and draft and artifact.parts[0].text.startswith(draft):
            rest = answer_artifact(artifact.parts[0].text.removeprefix(draft))
            return self._update(rest, append=True, last=True)
        return self._update(artifact, append=False, last=True)

    def _update(self, artifact: Artifact, *, append: bool, last: bool) -> Event:
        return TaskArtifactUpdateEvent(
            task_id=self._known.id,
            context_id=self._known.context_id,
            artifact=artifact,
            append=append,
            last_chunk=last,
        )
