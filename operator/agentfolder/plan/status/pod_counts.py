"""The counts of pods in a status, which alone are not worth a write early in a rollout."""

from datetime import datetime, timedelta

from agentfolder.plan.reasons import Reason
from agentfolder.plan.status.conditions import ready_condition
from agentfolder.typedefs import Json

_POD_COUNTS = ("replicas", "readyReplicas")
# Most rollouts end within this time, with a write that has the counts.
_UNWRITTEN_SECONDS = 30


def postponed_until(previous: Json, status: Json, now: datetime) -> datetime | None:
    """When to write a status that can wait. One with fewer ready pods cannot."""
    ready = ready_condition(status)
    changed = {key for key in previous | status if previous.get(key) != status.get(key)}
    if not (changed and changed.issubset(_POD_COUNTS) and ready["reason"] == Reason.ROLLING_OUT):
        return None
    if status["readyReplicas"] < previous.get("readyReplicas", 0):
        return None
    due = datetime.fromisoformat(ready["lastTransitionTime"])
    due += timedelta(seconds=_UNWRITTEN_SECONDS)
    return due if now < due else None
