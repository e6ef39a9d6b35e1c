"""The gate: a revision reaches the Deployment only once it has passed its tests, or has served."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from datetime import datetime

from agentfolder.api.status import Outcome, Revision, Verdict
from agentfolder.folder.findings import error, warning
from agentfolder.folder.messages import Suggester
from agentfolder.plan.agent import Agent
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.names import CONTAINER, short_hash
from agentfolder.plan.reasons import Problem, Reason, as_warnings, first_error, problems
from agentfolder.plan.revisions import attempts
from agentfolder.plan.revisions.attempts import Attempt, AttemptState, subject_of
from agentfolder.plan.revisions.history import History, verdict_of
from agentfolder.plan.server_values import checks_model
from agentfolder.plan.status.findings import from_status, to_status
from agentfolder.plan.workload import Program, Store, Workload
from agentfolder.typedefs import Json


@dataclass(frozen=True)
class Gate:
    """The state of the wanted revision's tests. By default there is nothing to wait for."""

    is_waiting: bool = False
    """A verdict is yet to come."""
    problems: tuple[Problem, ...] = ()
    new_job: Json | None = None
    jobs: Set[str] = frozenset()
    """The names of the Jobs that it needs."""
    look_again_at: datetime | None = None

    @property
    def outcome(self) -> Outcome | None:
        """That of the revision, unless it is free to roll out."""
        blocker = first_error(self.problems)
        if blocker and blocker.reason is Reason.TESTS_FAILED:
            return "TestsFailed"
        if blocker and blocker.is_stalled:
            return "Failed"
        return "Testing" if self.is_waiting else None


def tests_of(workload: Workload, history: History) -> str:
    """What a revision must pass: a hash of `spec.tests`, or MODEL_CHECK. Empty with no gate."""
    if workload.program is not Program.BUILTIN:
        return ""
    if tests := workload.agent.spec.tests:
        return short_hash(tests.model_dump())
    # On a claim the old pod stops before a new one could check the model.
    has_pod_to_lose = workload.store is Store.CLAIM and history.serving is not None
    return attempts.MODEL_CHECK if has_pod_to_lose and checks_model(workload) else ""


def may_serve(revision: Revision, tests: str) -> bool:
    verdict = verdict_of(revision, tests)
    return not tests or bool(revision.served_order) or bool(verdict and verdict.passed)


def with_verdicts(history: History, made: Sequence[Attempt]) -> History:
    """Record what Jobs have found, also those of a revision that is no longer wanted."""
    for attempt in made:
        if attempt.state in (AttemptState.PASSED, AttemptState.FAILED):
            for revision in history.revisions:
                if subject_of(revision) == attempt.subject:
                    history = history.with_verdict(revision, _verdict(attempt))
    return history


def last_failed_job(made: Sequence[Attempt]) -> set[str]:
    failed = [each.job for each in made if each.state is AttemptState.FAILED]
    return set(failed[-1:])


def missing_cases(workload: Workload, *, had_cases: bool = False) -> list[Problem]:
    """The problem with `tests` and no case to run. Losing `evals/` must not open the gate."""
    tests, report = workload.agent.spec.tests, workload.report
    is_checked = report is not None and report.valid and workload.program is Program.BUILTIN
    if not (tests and is_checked) or workload.cases:
        return []
    if tests.tags:
        known = sorted({tag for case in report.cases for tag in case.tags or ()}) if report else ()
        fix = Suggester().suggest(tests.tags[0], known, "tag a case, or correct them")
        message = f"no case in evals/ has one of these tags; {fix}"
        found = error(AgentCode.NO_TEST_CASES, "spec.tests.tags", None, message)
    elif had_cases:
        message = "the folder has lost all its cases; put evals/ back, or remove spec.tests"
        found = error(AgentCode.NO_TEST_CASES, "spec.tests", None, message)
    else:
        message = "the folder has no case in evals/, so only the model is checked; add one"
        found = warning(AgentCode.NO_TEST_CASES, "spec.tests", None, message)
    return [Problem(Reason.TESTS_FAILED, found)]


def is_due(revision: Revision, tests: str) -> bool:
    """Whether a revision lacks a verdict that it needs. Once served, it needs one only if asked."""
    has_passed_since = bool(revision.verdicts) and revision.verdicts[0].passed
    is_exempt = revision.served_order and (not revision.retest or has_passed_since)
    return not (is_exempt or verdict_of(revision, tests))


def failures(
    revision: Revision, tests: str, agent: Agent, made: Sequence[Attempt]
) -> list[Problem]:
    """The findings of a failed verdict, and what to do about it."""
    if (verdict := verdict_of(revision, tests)) is None or verdict.passed:
        return []
    message = f"revision {revision.revision} failed its tests; "
    if verdict.job in last_failed_job(made):
        logs = f"kubectl logs -n {agent.namespace} job/{verdict.job} -c {CONTAINER}"
        message += f"for the answers see {logs}; "
    message += "to run them again, give the annotation agentfolder.dev/retest a new value"
    advice = warning(AgentCode.TESTS_FAILED, "spec.tests", None, message)
    found = problems(Reason.TESTS_FAILED, [*map(from_status, verdict.findings), advice])
    # What has served counts as passed, unless it failed a retest. Even that fails no rollback.
    counts_as_passed = revision.served_order and (agent.spec.pin_revision or not revision.retest)
    return as_warnings(found) if counts_as_passed else found


def _verdict(attempt: Attempt) -> Verdict:
    return Verdict(
        tests=attempt.tests,
        passed=attempt.state is AttemptState.PASSED,
        job=attempt.job,
        findings=[to_status(problem.finding) for problem in attempt.problems],
    )
