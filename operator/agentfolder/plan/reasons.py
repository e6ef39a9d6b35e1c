"""The reasons of an Agent's Ready condition, and the problems that give them."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from agentfolder.folder.findings import Finding, Severity
from agentfolder.plan.codes import AgentCode


class Reason(StrEnum):
    """A reason of the Ready condition. Of those that pods give, the first listed wins."""

    PROFILE_VIOLATION = "ProfileViolation"
    CONFIG_MAP_NOT_FOUND = "ConfigMapNotFound"
    DIGEST_MISMATCH = "DigestMismatch"
    FOLDER_INVALID = "FolderInvalid"
    SECRET_NOT_FOUND = "SecretNotFound"
    REQUIREMENTS_NOT_MET = "RequirementsNotMet"
    NAME_CONFLICT = "NameConflict"
    APPLY_REJECTED = "ApplyRejected"
    SUSPENDED = "Suspended"
    TESTS_FAILED = "TestsFailed"
    TESTS_NOT_RUN = "TestsNotRun"
    TESTING = "Testing"
    CONFIG_REJECTED = "ConfigRejected"
    MODEL_REJECTED = "ModelRejected"
    STORAGE_FULL = "StorageFull"
    PROGRESS_DEADLINE_EXCEEDED = "ProgressDeadlineExceeded"
    DEPENDENCY_UNAVAILABLE = "DependencyUnavailable"
    PODS_REJECTED = "PodsRejected"
    UNSCHEDULABLE = "Unschedulable"
    IMAGE_PULL_FAILED = "ImagePullFailed"
    CRASH_LOOP = "CrashLoop"
    ROLLING_OUT = "RollingOut"
    READY = "Ready"


READY_REASONS = frozenset({Reason.READY, Reason.SUSPENDED})
# Waiting will not help. A missing reference is not among these: it is usually the order of apply.
STALLED_REASONS = frozenset(
    {
        Reason.PROFILE_VIOLATION,
        Reason.FOLDER_INVALID,
        Reason.REQUIREMENTS_NOT_MET,
        Reason.NAME_CONFLICT,
        Reason.APPLY_REJECTED,
        Reason.TESTS_FAILED,
        Reason.CONFIG_REJECTED,
        Reason.MODEL_REJECTED,
        Reason.PROGRESS_DEADLINE_EXCEEDED,
    }
)


class Problem(NamedTuple):
    """A finding, and the reason that it gives when it is the first error."""

    reason: Reason
    finding: Finding

    @property
    def is_stalled(self) -> bool:
        return self.reason in STALLED_REASONS or self.finding.code == AgentCode.TESTS_STOPPED


def problems(reason: Reason, findings: Iterable[Finding]) -> list[Problem]:
    return [Problem(reason, finding) for finding in findings]


def by_precedence(found: Iterable[Problem]) -> list[Problem]:
    order = list(Reason)
    return sorted(found, key=lambda problem: order.index(problem.reason))


def as_warnings(found: Iterable[Problem]) -> list[Problem]:
    return [Problem(reason, each._replace(severity=Severity.WARNING)) for reason, each in found]


def first_error(found: Iterable[Problem]) -> Problem | None:
    return next((each for each in found if each.finding.severity is Severity.ERROR), None)
