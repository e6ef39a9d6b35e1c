"""Turn the changes of a run into the assistant's message, as pieces that are only ever added."""

from collections.abc import Iterator

from agentfolder.server.caller import Caller
from agentfolder.server.runs.events import (
    Chunk,
    Ended,
    RunEvent,
    TextWritten,
    ToolFinished,
    ToolStarted,
)
from agentfolder.server.runs.record import RunRecord
from agentfolder.server.runs.rules import CallerRules
from agentfolder.server.runs.steps import MAX_LISTED_STEPS, steps_of
from agentfolder.server.web.openai.dispatch import ReplySource
from agentfolder.server.web.openai.waiting import request_text
from agentfolder.typedefs import Json


class ReplyWriter:
    """One reply. Its content is all that the agent has written, a paragraph for each response.

    A stream cannot take back the text before a tool call, so a plain reply has that too.
    """

    def __init__(self, source: ReplySource, rules: CallerRules, caller: Caller) -> None:
        self.run = source.run
        self._source = source
        self._rules = rules
        self._caller = caller
        self._steps = rules.visibility(caller, source.run.row).steps
        self._next_event = source.start
        self._tools = {start.id: start.tool for start in source.run.all(ToolStarted)}
        self._draft = ""
        """The response that the model is writing."""
        self._sent = ""
        """What has gone out of the current paragraph."""
        self._separator = ""

    def opening(self) -> Iterator[Json]:
        """The deltas of what had happened before the request came."""
        yield from self._paragraph(self._source.notice)
        yield from self.deltas(self.run)

    def deltas(self, change: RunRecord | Chunk) -> Iterator[Json]:
        if isinstance(change, Chunk):
            self._draft = change.text if change.first else self._draft + change.text
            if not self._sent.startswith(self._draft):
                yield from self._extend_to(self._draft)
            return
        self.run, new = change, change.events[self._next_event :]
        self._next_event = len(change.events)
        for event in new:
            yield from self._deltas_of(event)
        if new and (request := change.waits_for):
            yield from self._paragraph(request_text(change, request, self._rules, self._caller))

    def usage(self) -> Json:
        """That of this reply alone, so that a client can add up a chat's."""
        used = self.run._replace(events=self.run.events[self._source.start :]).usage
        return {
            "prompt_tokens": used.tokens - used.output_tokens,
            "completion_tokens": used.output_tokens,
            "total_tokens": used.tokens,
        }

    def details(self) -> Json:
        """What OpenAI's API has no field for."""
        details: Json = {"run": self.run.row.id, "state": self.run.row.state.value}
        if self._steps != "none":
            details["steps"] = steps_of(self.run, self._steps)[-MAX_LISTED_STEPS:]
        return details

    def _deltas_of(self, event: RunEvent) -> Iterator[Json]:
        match event:
            case TextWritten():
                yield from self._paragraph(event.text)
            case Ended(answer=str(answer)):
                # At a limit of turns, the answer is the last response and a note.
                last = "".join(each.text for each in self.run.all(TextWritten)[-1:])
                yield from self._paragraph(answer.removeprefix(last).strip())
            case ToolStarted() if self._steps != "none":
                self._tools[event.id] = event.tool
                yield {"reasoning_content": f"Calling `{event.tool}`.\n"}
            case ToolFinished() if self._steps != "none":
                outcome = "worked" if event.ok else "failed"
                yield {"reasoning_content": f"`{self._tools[event.id]}` {outcome}.\n"}

    def _paragraph(self, text: str) -> Iterator[Json]:
        if text:
            yield from self._extend_to(text)
            self._sent = ""

    def _extend_to(self, text: str) -> Iterator[Json]:
        """Send what the current paragraph lacks. A response that starts over gets a new one."""
        if not text.startswith(self._sent):
            self._sent = ""
        if text != self._sent and not text.isspace():
            yield {"content": text[len(self._sent) :] if self._sent else self._separator + text}
            self._sent, self._separator = text, "\n\n"
