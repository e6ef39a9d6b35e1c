"""What a pass saw in the cluster, from which the status is computed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from agentfolder.folder.findings import Finding
from agentfolder.plan.reasons import Problem
from agentfolder.typedefs import Json


@dataclass(frozen=True)
class ObservedState:
    before: Json | None = None
    """The Deployment as the pass found it."""
    deployment: Json | None = None
    """And as the pass left it."""
    replica_sets: Sequence[Json] = ()
    pods: Sequence[Json] = ()
    probe_events: Sequence[Json] = ()
    """The Events of failed probes, if a server runs but is not ready."""
    refusal: Problem | None = None
    """Why not every object could be applied."""
    shares_runs: bool = False
    """Another Agent keeps its runs in the same database under the same name."""
    is_up_to_date: bool = False
    """The pass applied the Deployment, so it has the template that was decided on."""
    caller_warnings: Sequence[Finding] = ()
    """Those from the making of the callers file."""
    tokens: str = ""
    """The fingerprint of A2A_BEARER_TOKENS, as new pods would get them."""
    fleet: Mapping[str, object] = field(default_factory=dict)
    """The record of the Agent's part in fleet-wide changes."""
