"""The events of a run. They are all that is kept of it, and every way in is a view of them.

They are stored as JSON that later releases read: add only fields with defaults.
"""

import json
from typing import Any, ClassVar, NamedTuple
from uuid import uuid4

from pydantic import BaseModel, field_validator

from agentfolder.server.conversation import FileReference, as_stored, encodable, from_stored
from agentfolder.server.store.events import EventRow
from agentfolder.server.store.records import RunState
from agentfolder.typedefs import Json

MAX_NESTING = 24
"""How deep the JSON in an event may be for every client's parser to take it."""


def new_id() -> str:
    return str(uuid4())


class RunEvent(BaseModel, frozen=True):
    kind: ClassVar[str]

    @field_validator("*")
    @classmethod
    def _encodable(cls, value: Any) -> Any:
        """One character that no reply can hold would make every list of runs fail."""
        return encodable(value) if type(value) is str else value

    def as_row(self) -> EventRow:
        return EventRow(self.kind, as_stored(self))


class MessageReceived(RunEvent, frozen=True):
    """A caller's message: the run's prompt, or an answer."""

    kind = "message"
    id: str
    text: str
    metadata: Json = {}
    sent: Json = {}
    """What else its adapter needs to give the message back as it was sent."""
    answers: str = ""
    """The id of the question or approval that it answers."""
    may_wait: bool = True
    """False if its sender cannot answer. The run is then cancelled where it would wait."""
    files: tuple[FileReference, ...] = ()
    model_only: bool = False
    """The model alone answers it, without the agent's instructions, tools or hooks."""


class TextWritten(RunEvent, frozen=True):
    """The text of one of the root agent's responses."""

    kind = "text"
    id: str
    text: str
    before_tools: bool = False


class ToolStarted(RunEvent, frozen=True):
    kind = "tool_started"
    id: str
    step: str
    """The call's name in the journal. A call that is cut off starts again under a new id."""
    tool: str
    at: int
    arguments: str | None = None
    approval: str = ""
    """The id of the approval that this call uses up."""


class ToolFinished(RunEvent, frozen=True):
    kind = "tool_finished"
    id: str
    ok: bool
    ms: int
    result: str | None = None


class QuestionAsked(RunEvent, frozen=True):
    kind = "question"
    id: str
    step: str
    text: str
    """The whole question, with its choices in words."""
    preamble: str = ""
    choices: tuple[Json, ...] = ()
    """For a client that draws buttons. It shows them after `preamble`, in place of `text`."""


class ApprovalRequested(RunEvent, frozen=True):
    """A call that waits for a person. If it is approved, these are the arguments that it gets."""

    kind = "approval"
    id: str
    step: str
    tool: str
    arguments: str
    """JSON, with its secrets masked."""
    masked: tuple[str, ...] = ()
    was_cut_off: bool = False
    """The call was approved before, and its server stopped while it ran."""
    reason: str = ""
    """Why a hook asks for it."""

    @property
    def notice(self) -> str:
        warning = "This call was cut off, and may have taken effect." if self.was_cut_off else ""
        return f"{warning} {self.reason}".strip()

    @property
    def shown_arguments(self) -> str:
        """The arguments on one line. What a screen would not show is escaped."""
        return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in self.arguments)

    @property
    def text(self) -> str:
        question = f"May the agent call {self.tool} with {self.shown_arguments}? Answer yes or no."
        return f"{self.notice} {question}".lstrip()


class ApprovalAnswered(RunEvent, frozen=True):
    kind = "approval_answer"
    id: str
    approved: bool
    reason: str = ""
    by: str = ""


class Attached(RunEvent, frozen=True):
    """Something for the caller beside the answer, such as a screen."""

    kind = "attachment"
    id: str
    name: str
    content: Json
    """Its `data`, with a `mediaType`."""


class Usage(RunEvent, frozen=True):
    """What a model call or a tool call used."""

    kind = "usage"
    tokens: int = 0
    output_tokens: int = 0
    """Those of `tokens` that the model wrote."""
    cost: float = 0
    """In dollars; nothing for a model whose prices are unknown."""
    files_read: tuple[str, ...] = ()


class Ended(RunEvent, frozen=True):
    kind = "end"
    state: RunState
    answer: str | None = None
    message: str = ""
    """For people: why the run has no answer."""
    error: str = ""
    """For programs: the reason of a failure."""
    id: str = "end"
    """The id of `message`."""


class Chunk(NamedTuple):
    """Text that the model is still writing. It is never stored."""

    text: str
    first: bool
    """It starts a new response, which replaces the text so far."""


InputRequest = QuestionAsked | ApprovalRequested
EVENT_TYPES = {event_type.kind: event_type for event_type in RunEvent.__subclasses__()}


def decode_event(row: EventRow) -> RunEvent:
    return from_stored(EVENT_TYPES[row.kind], row.body)


def ended(state: RunState, message: str, error: str = "") -> Ended:
    return Ended(id=new_id(), state=state, message=message, error=error)


def shown_characters(event: RunEvent) -> int:
    """The length of what the agent shows its caller in an event. Tools' details are cut apart."""
    match event:
        case TextWritten(text=text) | QuestionAsked(text=text) | ApprovalRequested(arguments=text):
            return len(text)
        case Attached(content=content):
            return len(json.dumps(content, ensure_ascii=False))
    return 0


def is_portable(value: Any, largest: float, nesting: int = MAX_NESTING) -> bool:
    """Whether any client can read this JSON: it is shallow, valid Unicode and within `largest`."""
    match value:
        case dict():
            return is_portable([*value, *value.values()], largest, nesting)
        case list():
            return nesting > 0 and all(is_portable(item, largest, nesting - 1) for item in value)
        case str():
            return value == encodable(value)
        case int() | float():
            return abs(value) <= largest
    return True
