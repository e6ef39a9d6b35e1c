"""The status of an Agent."""

from typing import Annotated, Literal

from pydantic import Field

from agentfolder.api.base import StrictModel, matching
from agentfolder.typedefs import Json

MAX_FINDINGS = 50
MAX_REVISIONS = 10

Outcome = Literal["Testing", "TestsFailed", "RollingOut", "Serving", "Superseded", "Failed"]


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


class Verdict(StrictModel):
    tests: str
    """A hash of the value of spec.tests that it was reached under."""
    passed: bool
    """Whether the revision passed."""
    job: str
    """The Job that ran the tests. Only the last one that failed is kept."""
    findings: list[ReportedFinding] = Field(default_factory=list)
    """The graders that failed."""


class LastAttempt(StrictModel):
    tests: str
    """A hash of the value of spec.tests that it ran under."""
    number: int
    """How many attempts there have been."""
    job: str
    """Its Job."""
    pod_template: str
    """A hash of that Job's pod template. When the template changes, the counts start anew."""
    time: Annotated[str, matching("[0-9]{4}(-[0-9]{2}){2}T[0-9:]{8}Z", "a time in UTC")]
    """When it ended."""
    broken: int = 0
    """How many ran out of time or memory, or met a fault that waiting does not mend."""
    cut_short: int = 0
    """How many were ended by an error of the model or a remote agent, after paid calls."""
    reason: Literal["TestsNotRun", "ModelRejected", "RequirementsNotMet"]
    """The reason that it gives the Ready condition."""
    findings: Annotated[list[ReportedFinding], Field(min_length=1)]
    """Why it reached no verdict."""


class Revision(StrictModel):
    revision: Annotated[int, Field(ge=0, le=2**31 - 1)]
    """Its number, for pinRevision. A revision that comes back keeps it."""
    digest: str = ""
    """The digest of its folder."""
    model: str = ""
    """The name of its model, unless the folder chooses that."""
    image: str = ""
    """Its server's image. The tools image counts as the slim one of the same version."""
    outcome: Outcome
    """What became of it. Failed means that its pods or its tests could not start."""
    time: str = ""
    """When outcome last changed."""
    snapshot: str
    """The snapshot of its folder, which may have been removed since."""
    model_spec: Json = Field(default_factory=dict)
    """All of model, as its pods get it."""
    runtime: Literal["builtin", "adam"] = "builtin"
    """Its runtime.type; builtin when omitted."""
    image_is_default: bool = False
    """Whether the operator chose the image, and not runtime.image."""
    tools_image: str = ""
    """The tools image, if it runs that in place of a default image."""
    served_order: int = 0
    """Highest for the revision that served last. Omitted if it has never served."""
    verdicts: list[Verdict] = Field(default_factory=list)
    """The results of its latest tests, newest first."""
    last_attempt: LastAttempt | None = None
    """Its latest test Job, if that ended without a verdict."""
    retest: str = ""
    """A hash of the retest annotation that last asked for its tests again."""
    from_backup: bool = False
    """It was read from the backup, so it is held to today's profile before it serves again."""


class FleetStatus(StrictModel):
    operator: str = ""
    """A hash of the operator's version and images, as the Agent last got them."""
    profile: str = ""
    """A hash of its profile, likewise."""
    waiting: bool = False
    """One of those changed while it was ready, and has yet to reach its pods."""
    place: str = ""
    """The change for which it holds one of maxConcurrentRollouts places."""
    spec: str = ""
    """A hash of its own spec. With the next three, it tells its own changes from the fleet's."""
    snapshot: str = ""
    """The snapshot of its folder."""
    references: str = ""
    """A hash of the names of the Secrets and ConfigMaps that its pods read."""
    fingerprint: str = ""
    """A keyed hash of their values."""


class RolloutStatus(StrictModel):
    revision: int = 0
    """The revision that is meant to serve, whether or not it does yet."""
    snapshot: str = ""
    """The snapshot of the last good folder."""
    name: str = ""
    """The agent's name in that folder."""
    template: str = ""
    """A hash of the pod template, once it is fully rolled out."""
    tokens: str = ""
    """A keyed hash of the A2A_BEARER_TOKENS that were last fully rolled out."""
    retest: str = ""
    """A hash of the retest annotation that was last acted on."""
    profile_callers: list[Json] = Field(default_factory=list)
    """The callers that its profile gave it, for use while that profile is invalid."""
    replica_limit: int = 0
    """While its profile is invalid: the replicas that it had before, and may not exceed."""
    fleet: FleetStatus = Field(default_factory=FleetStatus)
    """Its part in changes of the operator or of its profile."""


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
    history: list[Revision] = Field(default_factory=list, max_length=MAX_REVISIONS)
    """The latest revisions, newest first; at most 10. Each is a folder, a model and an image."""
    rollout: RolloutStatus = Field(default_factory=RolloutStatus)
    """The operator's own record of its rollouts."""
    url: str = ""
    """The address on the agent's card."""
    replicas: int = 0
    """How many pods exist."""
    ready_replicas: int = 0
    """How many of them are ready."""
    selector: str = ""
    """The label selector of the pods, for autoscalers."""
