"""The revisions in an Agent's status."""

from agentfolder.api.status import MAX_REVISIONS, Revision, Verdict
from agentfolder.cli.errors import CommandError
from agentfolder.plan.status.conditions import ready_reason
from agentfolder.typedefs import Json

# By the reason of Ready. At other times, a revision with such an outcome is a thing of the past.
_STOPPED_OUTCOMES = {"TestsFailed": "TestsFailed", "TestsNotRun": "Failed"}


class AgentHistory:
    """An Agent's revisions, newest first, and the part that each plays now."""

    def __init__(self, agent: Json) -> None:
        self.agent = agent
        self.name: str = agent["metadata"]["name"]
        self.status: Json = agent.get("status", {})
        self.pin: int | None = agent["spec"].get("pinRevision")
        self.revisions = [_revision(entry) for entry in self.status.get("history", [])]

    @property
    def is_current(self) -> bool:
        """Whether the operator has seen the spec as it is now."""
        return bool(self.status.get("observedGeneration") == self.agent["metadata"]["generation"])

    @property
    def serving(self) -> Revision | None:
        return next((each for each in self.revisions if each.outcome == "Serving"), None)

    @property
    def candidate(self) -> Revision | None:
        """The revision that is on its way to serving, or was stopped on that way."""
        wanted = self.status.get("rollout", {}).get("revision")
        others = [each for each in self.revisions if each.outcome != "Serving"]
        outcomes = {"Testing", "RollingOut", _STOPPED_OUTCOMES.get(ready_reason(self.status))}
        found = [each for each in others if each.outcome in outcomes or each.revision == wanted]
        # Not simply the highest number: a revision that comes back keeps its own.
        return max(found, key=lambda each: (each.revision == wanted, each.time), default=None)

    def numbered(self, number: int) -> Revision:
        for revision in self.revisions:
            if revision.revision == number:
                return revision
        known = ", ".join(str(each.revision) for each in self.revisions)
        raise CommandError(
            f'Agent "{self.name}" has no revision {number}; '
            f"its history keeps at most {MAX_REVISIONS}, and has {known}"
        )

    def require_revisions(self) -> None:
        if not self.revisions:
            raise CommandError(f'Agent "{self.name}" has no history: {self._why_empty()}')

    def _why_empty(self) -> str:
        if not self.status.get("conditions"):
            return "the operator has not seen it; check that it runs and watches this namespace"
        older = "the operator or its CRD is too old to keep one; upgrade the agentfolder chart"
        if self.status.get("servingDigest"):
            return older
        return f"either it has never been valid, as agentfolder status would show, or {older}"


def _revision(entry: Json) -> Revision:
    # Not validated: the API server has done that, and a newer operator may add fields.
    # Empty values are given, as pydantic is slow to call a default_factory here.
    verdicts = [Verdict.model_construct(**{"findings": []} | v) for v in entry.get("verdicts", [])]
    fields: Json = {"modelSpec": {}, **entry, "verdicts": verdicts}
    return Revision.model_construct(**fields)
