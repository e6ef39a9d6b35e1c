"""The status of an Agent."""

from typing import Annotated, Literal

from pydantic import Field

from agentfolder.api.base import StrictModel

MAX_FINDINGS = 50


class Condition(StrictModel):
    type: str
    """Ready, FolderValid, Available, and while not ready one of Reconciling and Stalled."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: str
    """Why, in one stable word."""
    message: str
    """Why, and what to do about it."""
    last_transition_time: Annotated[str, Field(json_schema_extra={"format": "date-time"})]
    """When status last changed."""
    observed_generation: int = 0
    """The generation of the spec that it is about."""


class ReportedFinding(StrictModel):
    severity: Literal["error", "warning"]
    """An error keeps the Agent from being ready; a warning does not."""
    code: str
    """The kind of problem, in one stable word."""
    path: str
    """A file of the folder, or a field of the Agent."""
    line: int | None = None
    """The line in that file."""
    message: str
    """The cause and the fix."""


class FolderStatus(StrictModel):
    format: str = ""
    """The format, given or detected."""
    name: str = ""
    """The agent's name in its files, under which its runs are stored."""
    digest: str = ""
    """The digest of all paths, bytes and executable bits."""


class RolloutStatus(StrictModel):
    snapshot: str = ""
    """The snapshot of the last good folder."""
    name: str = ""
    """The agent's name in that folder."""
    template: str = ""
    """A hash of the pod template, once it is fully rolled out."""
    tokens: str = ""
    """A keyed hash of the A2A_BEARER_TOKENS that were last fully rolled out."""


class AgentStatus(StrictModel):
    """What the operator found, and what is running."""

    observed_generation: int = -1
    """The generation of the spec that this status is about; -1 until the operator has seen it."""
    conditions: list[Condition] = Field(
        default_factory=list,
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]},
    )
    """The state, as Flux and Helm read it."""
    findings: list[ReportedFinding] = Field(default_factory=list, max_length=MAX_FINDINGS)
    """Every problem, errors first; at most 50."""
    errors: int = 0
    """How many errors there are in all."""
    warnings: int = 0
    """How many warnings there are in all."""
    folder: FolderStatus = Field(default_factory=FolderStatus)
    """The folder that was last read, valid or not."""
    serving_digest: str = ""
    """The digest of the last good folder: the one last fully rolled out."""
    rollout: RolloutStatus = Field(default_factory=RolloutStatus)
    """The operator's own record of the last finished rollout."""
    url: str = ""
    """The address on the agent's card."""
    replicas: int = 0
    """How many pods exist."""
    ready_replicas: int = 0
    """How many of them are ready."""
    selector: str = ""
    """The label selector of the pods, for autoscalers."""
