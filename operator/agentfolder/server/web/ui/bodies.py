"""What the page sends, in bodies and in queries."""

from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from agentfolder.server.attachments import AttachedFile
from agentfolder.server.memory.weights import has_more_values
from agentfolder.server.runs.errors import MessageTooLargeError
from agentfolder.server.store.conversations import Before
from agentfolder.server.web.adapter import MAX_ID_LENGTH, MAX_REASON_CHARACTERS

Id = Annotated[str, Field(max_length=MAX_ID_LENGTH, pattern=r"^[^\x00-\x1f]*$")]

MAX_VALUES = 1000


class RunPath(BaseModel):
    run: Id
    file: Id = ""


class ListQuery(BaseModel):
    """A page of a list. A later one names the time and id of the last row before it."""

    time: int = Field(Before().time, ge=0, le=Before().time)
    id: Id = ""
    conversation: Id = ""
    known: str = ""
    """The version that the page has."""

    @property
    def before(self) -> Before:
        return Before(self.time, self.id)


class SentBody(BaseModel):
    @classmethod
    def read(cls, body: bytes) -> Self:
        """Only its texts and files may be long. Parsed, many small values would fill the memory."""
        if has_more_values(body, MAX_VALUES):
            raise MessageTooLargeError("The message holds too many JSON values.")
        return cls.model_validate_json(body)


class SentFile(BaseModel, val_json_bytes="base64"):
    name: str
    type: str
    data: bytes

    def as_attached(self) -> AttachedFile:
        return AttachedFile(self.name, self.type, self.data)


class SentMessage(SentBody):
    """It starts a run in a conversation, or answers the `question` of a `run`."""

    id: Id = Field(min_length=1)
    """The same when the page sends it again, so that it has no second effect."""
    conversation: Id = ""
    run: Id = ""
    question: Id = ""
    text: str
    files: list[SentFile] = []

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if not (self.text.strip() or self.files):
            raise ValueError("the message is empty")
        # Without the question's id, a yes would approve whichever call waits by now.
        if bool(self.run) != bool(self.question):
            raise ValueError("an answer names both its run and its question")
        return self


class SentDecision(SentBody, strict=True):
    """The answer to the approval with this id."""

    id: Id
    approved: bool
    reason: str = Field("", max_length=MAX_REASON_CHARACTERS)
