"""The diagnosis of a built-in server that runs but is not ready, which its database causes.

A pod's status does not tell why. The kubelet's Events have the HTTP status of its probe.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from agentfolder.folder.findings import error
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.names import CONTAINER
from agentfolder.plan.reasons import Problem, Reason
from agentfolder.plan.status.diagnosis import condition_of, newest_pods
from agentfolder.plan.status.observed import ObservedState
from agentfolder.plan.workload import Program, Store, Workload
from agentfolder.typedefs import Json

# A pod that starts well is ready before this, and so costs no request.
_READ_EVENTS_AFTER = timedelta(seconds=10)
# A kubelet posts 25 warnings about a pod and then one in five minutes, so an Event may be late.
_GUESS_AFTER = timedelta(seconds=30)
# A pod's status does not tell when its startup probe passed, which may take three minutes.
_GUESS_AFTER_START = timedelta(seconds=200)
# A kubelet may record a restart just after it. Probes take longer to pass and then to fail.
_READY_FOR_AT_LEAST = timedelta(seconds=10)
_LOOK_AGAIN_AFTER = timedelta(seconds=60)
_DATABASE_FULL_CODE = "DatabaseFull"


class UnreadyServer(NamedTuple):
    """A pod of the newest template whose server has started and fails its readiness probe."""

    workload: Workload
    uid: str
    since: datetime
    guess_at: datetime
    """From then on it is reported even if no Event tells why."""

    @property
    def event_selector(self) -> str:
        container = f"involvedObject.fieldPath=spec.containers{{{CONTAINER}}}"
        return f"involvedObject.uid={self.uid},{container},reason=Unhealthy"

    def needs_events(self, now: datetime) -> bool:
        """Not with PostgreSQL, whose outage would have the Events of many Agents read."""
        return _has_sqlite(self.workload) and now >= self.since + _READ_EVENTS_AFTER

    def look_again_at(self, now: datetime) -> datetime | None:
        """Events are not watched, and time alone changes the diagnosis."""
        times = [self.guess_at]
        if self.needs_events(now):
            times.append(now + _LOOK_AGAIN_AFTER)
        elif _has_sqlite(self.workload):
            times.append(self.since + _READ_EVENTS_AFTER)
        return min((time for time in times if time > now), default=None)

    def problems(self, events: Sequence[Json], now: datetime) -> list[Problem]:
        workload = self.workload
        if _last_probe_failure(events).endswith("statuscode: 507"):
            return [_full(f"{_volume(workload)} is full, so messages are refused", workload)]
        if now < self.guess_at:
            return []
        cause = "its PostgreSQL is down, full or read-only"
        if _has_sqlite(workload):
            cause = f"{_volume(workload)} may be full; if so, {_remedies(workload)}"
        message = f"the server runs but is not ready, and its log says why: {cause}"
        finding = error(AgentCode.DEPENDENCY_UNAVAILABLE, "spec", None, message)
        return [Problem(Reason.DEPENDENCY_UNAVAILABLE, finding)]


def unready_server(workload: Workload, observed: ObservedState) -> UnreadyServer | None:
    if workload.program is not Program.BUILTIN or observed.deployment is None:
        return None
    for pod in newest_pods(observed.deployment, observed.replica_sets, observed.pods):
        for each in pod["status"].get("containerStatuses", ()):
            is_unready = each.get("started") and each.get("ready") is False
            if each["name"] == CONTAINER and is_unready and "running" in each.get("state", {}):
                return _unready_since(workload, pod, each["state"]["running"]["startedAt"])
    return None


def _unready_since(workload: Workload, pod: Json, started_at: str) -> UnreadyServer:
    changed_at = condition_of(pod, "Ready").get("lastTransitionTime") or started_at
    since = datetime.fromisoformat(max(started_at, changed_at))
    was_ready = since >= datetime.fromisoformat(started_at) + _READY_FOR_AT_LEAST
    guess_at = since + (_GUESS_AFTER if was_ready else _GUESS_AFTER_START)
    return UnreadyServer(workload, pod["metadata"]["uid"], since, guess_at)


def failed_start_problems(workload: Workload, found: Sequence[Problem]) -> list[Problem]:
    """Name the volume, which a server that had no room to start knows only as a path."""
    if not (
        _has_sqlite(workload) and any(each.finding.code == _DATABASE_FULL_CODE for each in found)
    ):
        return []
    what = f"{_volume(workload)} is too full for the database to be set up or migrated"
    return [_full(what, workload, has_started=False)]


def _last_probe_failure(events: Sequence[Json]) -> str:
    failures = (
        (each.get("lastTimestamp") or "", each["message"])
        for each in events
        if each.get("message", "").startswith("Readiness probe")
    )
    return str(max(failures, default=("", ""))[1])


def _has_sqlite(workload: Workload) -> bool:
    return workload.store in (Store.CLAIM, Store.EMPTY_DIR)


def _volume(workload: Workload) -> str:
    is_claim = workload.store is Store.CLAIM
    return f'the claim "{workload.agent.name}"' if is_claim else "the node's disk"


def _remedies(workload: Workload, *, has_started: bool = True) -> str:
    room = "raise storage.size" if workload.store is Store.CLAIM else "set storage"
    return f"{room}, or lower RUN_RETENTION_DAYS in env" if has_started else room


def _full(what: str, workload: Workload, *, has_started: bool = True) -> Problem:
    message = f"{what}; {_remedies(workload, has_started=has_started)}"
    return Problem(
        Reason.STORAGE_FULL, error(AgentCode.STORAGE_FULL, "spec.storage", None, message)
    )
