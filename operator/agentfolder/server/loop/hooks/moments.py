"""The moments of a turn at which hooks can run, and what they can decide."""

from typing import NamedTuple

from pydantic import BaseModel

from agentfolder.server.conversation import ToolCall, ToolResult
from agentfolder.server.models import ModelError


class Starting(NamedTuple):
    """A conversation starts, or goes on from its summary."""

    after_compaction: bool = False


class BeforeMessage(NamedTuple):
    prompt: str


class BeforeCommand(NamedTuple):
    """A message starts a command."""

    name: str
    arguments: str
    prompt: str


class BeforeTool(NamedTuple):
    call: ToolCall
    """With the tool's own names."""


class AfterTool(NamedTuple):
    call: ToolCall
    result: ToolResult


class AfterAnswer(NamedTuple):
    answer: str
    follow_ups: int
    """How often hooks have made the turn go on."""


class BeforeCompaction(NamedTuple):
    pass


class AfterCompaction(NamedTuple):
    summary: str


class ModelFailure(NamedTuple):
    error: ModelError


Moment = (
    Starting
    | BeforeMessage
    | BeforeCommand
    | BeforeTool
    | AfterTool
    | AfterAnswer
    | BeforeCompaction
    | AfterCompaction
    | ModelFailure
)


class HookResult(BaseModel, frozen=True):
    """What a moment's hooks decided. It is journalled, so its fields are part of the schema."""

    blocked: bool = False
    text: str = ""
    """The reason for a block, or else what joins the conversation or the tool's result."""
    all_succeeded: bool = False
    """Commands ran, and each exited with 0."""
    ends_run: bool = False
    """`text` is then the reason."""
    notice: str = ""
    """For the caller, and not for the model."""
    asks: str = ""
    """Why the call that is about to run needs an approval, if it does."""
    note: str = ""
    """What joins the result of that call."""
    arguments: str | None = None
    """What it gets in place of its own, redacted."""
    masked: tuple[str, ...] = ()
    """What `Redactor.restore` needs to undo the masks in `arguments`."""
