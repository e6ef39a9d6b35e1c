"""A task's metadata: what its run has used so far, subagents included, and why it failed."""

from typing import Self

from a2a.types import Task
from google.protobuf.json_format import MessageToDict
from pydantic import BaseModel, Field


class TaskMetadata(BaseModel):
    tokens: int = 0
    cost: float = 0
    """In dollars; nothing for a model whose prices are unknown."""
    files_read: list[str] = Field(default=[], alias="filesRead")
    error: str = ""
    """The machine-readable reason of a failure."""

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls.model_validate(MessageToDict(task.metadata))

    def write_to(self, task: Task) -> None:
        task.metadata.update(self.model_dump(by_alias=True, exclude_defaults=True))
