"""Turn the changes of a task into A2A stream events."""

from collections.abc import Iterator

from a2a.server.events import Event
from a2a.types import Artifact, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent

from agentfolder.server.a2a_messages import ANSWER, answer_artifact
from agentfolder.server.runs.broadcaster import Chunk


class TaskEventStream:
    """One client's stream. It remembers what was sent, and makes events of the difference."""

    def __init__(self, task: Task) -> None:
        self._sent = task
        self._chunks: list[str] = []

    def events(self, change: Task | Chunk) -> Iterator[Event]:
        if isinstance(change, Chunk):
            if change.first:
                self._chunks.clear()
            self._chunks.append(change.text)
            yield self._update(answer_artifact(change.text), append=not change.first, last=False)
            return
        sent, self._sent = self._sent, change
        yield from (self._finish(a) for a in change.artifacts if a not in sent.artifacts)
        if change.status != sent.status:
            yield TaskStatusUpdateEvent(
                task_id=change.id, context_id=change.context_id, status=change.status
            )

    def _finish(self, artifact: Artifact) -> Event:
        """An artifact's last event.

        If the answer starts with the chunks sent, only its rest follows: some clients concatenate.
        """
        so_far = "".join(self._chunks)
        if artifact.artifact_id == ANSWER and so_far and artifact.parts[0].text.startswith(so_far):
            rest = answer_artifact(artifact.parts[0].text.removeprefix(so_far))
            return self._update(rest, append=True, last=True)
        return self._update(artifact, append=False, last=True)

    def _update(self, artifact: Artifact, *, append: bool, last: bool) -> Event:
        return TaskArtifactUpdateEvent(
            task_id=self._sent.id,
            context_id=self._sent.context_id,
            artifact=artifact,
            append=append,
            last_chunk=last,
        )
