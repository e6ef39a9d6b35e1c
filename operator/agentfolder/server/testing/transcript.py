"""What a run did, in the forms that graders read. All of it is redacted."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from agentfolder.folder.evals.cases import RunEnding, RunText, Target, WorkspaceFile
from agentfolder.folder.evals.mock_bodies import as_text
from agentfolder.server.conversation import json_or_text
from agentfolder.server.runs.events import (
    ApprovalRequested,
    QuestionAsked,
    TextWritten,
    ToolFinished,
    ToolStarted,
)
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.store.records import RunState
from agentfolder.server.testing.results import RunStep
from agentfolder.server.tools import ToolError
from agentfolder.server.tools.workspace.directory import Workspace
from agentfolder.typedefs import Json


class Transcript(NamedTuple):
    record: RunRecord
    workspace: Workspace
    created: list[str]
    """The paths of the workspace's new files."""
    mock_calls: list[Json]
    redact: Callable[[str], str]
    limit_note: str
    """What the loop has added to the answer of a run that it stopped."""

    @property
    def ending(self) -> RunEnding | None:
        """None if the run has failed."""
        if waiting := self.record.waits_for:
            return RunEnding.QUESTION if isinstance(waiting, QuestionAsked) else RunEnding.APPROVAL
        if self.record.row.state != RunState.COMPLETED:
            return RunEnding.REFUSAL if self.record.row.state == RunState.REJECTED else None
        if self.limit_note:
            return RunEnding.LIMIT
        return RunEnding.ANSWER if self.last_message.strip() else RunEnding.EMPTY

    @property
    def last_message(self) -> str:
        if isinstance(waiting := self.record.waits_for, QuestionAsked):
            return waiting.text
        end = self.record.end
        text = (end.answer or end.message) if end else ""
        return text.removesuffix(self.limit_note).rstrip() if self.limit_note else text

    @property
    def waiting_call(self) -> RunStep | None:
        """The call that waits for its approval."""
        if isinstance(waiting := self.record.waits_for, ApprovalRequested):
            return RunStep(waiting.tool, as_text(_parsed(waiting.arguments)), None, ok=False)
        return None

    @property
    def steps(self) -> tuple[RunStep, ...]:
        """Every call that started, also those of subagents and those that were refused."""
        ends = {event.id: event for event in self.record.all(ToolFinished)}
        return tuple(
            RunStep(
                start.tool,
                as_text(_parsed(start.arguments)),
                end.result if (end := ends.get(start.id)) else None,
                ok=bool(end and end.ok),
            )
            for start in self.record.all(ToolStarted)
        )

    def text_of(self, target: Target) -> str | None:
        """None for a file that cannot be read as text."""
        if isinstance(target, WorkspaceFile):
            return self._file(target.path)
        if target is RunText.LAST_MESSAGE:
            return self.last_message
        if target is RunText.FILES:
            return self.redact("\n".join(self.created))
        lines = self._trace() if target is RunText.TRACE else self.mock_calls
        return self.redact("\n".join(map(as_text, lines)))

    def _file(self, path: str) -> str | None:
        with suppress(ToolError, UnicodeDecodeError), self.workspace.resolve(path) as real:
            return self.redact(self.workspace.read(real).decode("utf-8-sig"))
        return None

    def _trace(self) -> Iterator[Json]:
        """Messages in the shape of Claude Code's, so that patterns written for those hold."""
        for event in self.record.events:
            match event:
                case TextWritten(text=text):
                    yield _message("assistant", type="text", text=text)
                case ToolStarted(id=id, tool=tool, arguments=arguments):
                    given = _parsed(arguments)
                    yield _message("assistant", type="tool_use", id=id, name=tool, input=given)
                case ToolFinished(id=id, ok=ok, result=text):
                    yield _message(
                        "user", type="tool_result", tool_use_id=id, content=text, is_error=not ok
                    )


def _message(role: str, **block: Any) -> Json:
    return {"type": role, "message": {"role": role, "content": [block]}}


def _parsed(arguments: str | None) -> Any:
    return json_or_text(arguments or "{}")
