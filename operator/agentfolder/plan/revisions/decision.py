"""The decision of a pass: which revision serves, which is tested, and what is kept."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import datetime

from agentfolder.api.status import Outcome, Revision
from agentfolder.folder.evals.selection import select_cases
from agentfolder.folder.findings import Finding, error, warning
from agentfolder.plan.agent import Agent
from agentfolder.plan.checks.pinned import revision_violations
from agentfolder.plan.checks.references import Source, SourceReference, secret_variables
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.environment import Environment
from agentfolder.plan.names import timestamp
from agentfolder.plan.objects.pod import pod_template
from agentfolder.plan.planning import Plan, make_plan
from agentfolder.plan.reasons import Problem, Reason, as_warnings, first_error
from agentfolder.plan.revisions import gate
from agentfolder.plan.revisions.attempts import Attempt, AttemptState, subject_of
from agentfolder.plan.revisions.gate import Gate
from agentfolder.plan.revisions.history import History
from agentfolder.plan.revisions.retries import DueTest, with_attempts
from agentfolder.plan.revisions.wanted import StoredFolders, wanted_revision
from agentfolder.plan.sources.data import SourceData
from agentfolder.plan.status.findings import summary
from agentfolder.plan.workload import Workload
from agentfolder.typedefs import Json


@dataclass(frozen=True)
class RevisionInputs:
    """What a pass has read, beside the Agent and its folder."""

    history: History
    stored: StoredFolders
    """The folders of `snapshots_to_read`, as far as they exist."""
    values: SourceData
    generated: Mapping[str, bytes]
    """The data of the operator's Secret."""
    attempts: Sequence[Attempt]
    now: datetime


@dataclass(frozen=True)
class Decision:
    """What to do about an Agent's revisions. A number of 0 stands for none."""

    plan: Plan
    """The plan of the wanted revision. Its folder and problems go into the status."""
    serve: Plan | None = None
    """The plan for the Deployment. None leaves its pods as they are."""
    history: History = field(default_factory=History)
    wanted: int = 0
    """The revision that is meant to serve."""
    chosen: int = 0
    """The revision of `serve`: the wanted one, or an earlier one while that is held back."""
    gate: Gate = field(default_factory=Gate)
    may_scale_up: bool = True
    """Whether the Deployment's template, if it is left as it is, may get more pods."""
    warnings: tuple[Finding, ...] = ()
    jobs: Set[str] = frozenset()
    """The names of the Jobs to keep."""
    is_queued: bool = False
    """`serve` waits for its turn in a change of the whole fleet."""

    @property
    def pod_plan(self) -> Plan:
        """The plan that stands for the pods: the one to serve, or else the wanted one."""
        return self.serve or self.plan

    @property
    def in_use(self) -> set[int | None]:
        return {self.wanted, self.chosen, self.plan.workload.agent.spec.pin_revision}

    @property
    def snapshots(self) -> set[str]:
        """Those to keep, whether or not a pod uses them."""
        planned = (plan.snapshot for plan in (self.plan, self.serve) if plan)
        kept = {each.snapshot for each in self.history.kept(self.in_use)}
        return kept | {snapshot.id for snapshot in planned if snapshot}


def earlier_revisions(agent: Agent, history: History) -> list[Revision]:
    """Those that the Deployment may get in place of what the spec and the folder give."""
    numbers = (agent.spec.pin_revision, history.deployed)
    return list(filter(None, (*map(history.get, numbers), history.serving)))


def earlier_references(agent: Agent, history: History) -> list[SourceReference]:
    """Those of their models' keys that the spec does not name."""
    refs = (each.model_spec.get("apiKeySecretRef") for each in earlier_revisions(agent, history))
    references = dict.fromkeys(
        SourceReference("spec.model.apiKeySecretRef", Source("Secret", ref["name"]), ref.get("key"))
        for ref in refs
        if ref
    )
    return [each for each in references if each not in secret_variables(agent.spec).values()]


def snapshots_to_read(asked: Plan, history: History) -> set[str]:
    """The stored folders that `decide` may need. None for a valid, unpinned Agent with no gate."""
    agent = asked.workload.agent
    if asked.snapshot and not (agent.spec.pin_revision or gate.tests_of(asked.workload, history)):
        return set()
    return {each.snapshot for each in earlier_revisions(agent, history)}


def decide(asked: Plan, inputs: RevisionInputs) -> Decision:
    """`asked` is the plan for the spec and the folder as they are."""
    agent = asked.workload.agent
    plan, history, wanted = wanted_revision(asked, inputs.history, inputs.stored, inputs.values)
    history = with_attempts(gate.with_verdicts(history, inputs.attempts), inputs.attempts)
    revision, deployed = history.get(wanted), history.get(history.deployed)
    workload = _with_tests_of(agent, plan.workload)
    tests = gate.tests_of(workload, history)
    state = Gate()
    if tests and revision:
        state = _gate(replace(plan, workload=workload), revision, tests, inputs)
    elif tests:
        state = Gate(jobs=_jobs_to_finish(asked, history, inputs.attempts))
    decision = Decision(
        plan=plan,
        history=history,
        wanted=wanted,
        gate=state,
        may_scale_up=deployed is None or gate.may_serve(deployed, tests),
        jobs=state.jobs | gate.last_failed_job(inputs.attempts),
    )
    if revision and gate.may_serve(revision, tests):
        decision = replace(decision, serve=plan, chosen=wanted)
    elif tests and (revision or not agent.spec.pin_revision):
        decision = _held_back(decision, agent, tests, inputs)
    else:
        decision = _with_pods_not_updated(decision, "until the errors are fixed")
    return with_outcomes(decision, inputs.now)


def _with_tests_of(agent: Agent, workload: Workload) -> Workload:
    """A pinned workload has its revision's spec, but today's `tests` decide about the gate."""
    if workload.agent is agent:
        return workload
    spec = workload.agent.spec.model_copy(update={"tests": agent.spec.tests})
    return replace(workload, agent=replace(workload.agent, spec=spec))


def _gate(plan: Plan, revision: Revision, tests: str, inputs: RevisionInputs) -> Gate:
    agent = plan.workload.agent
    had_cases = any(select_cases(f.report).names for f in inputs.stored.values() if f.report)
    missing = gate.missing_cases(plan.workload, had_cases=had_cases)
    if not gate.is_due(revision, tests):
        failures = gate.failures(revision, tests, agent, inputs.attempts)
        return Gate(problems=(*failures, *as_warnings(missing)))
    if first_error(missing):
        return Gate(problems=tuple(missing))
    if agent.spec.suspend:
        return Gate(is_waiting=True, problems=tuple(missing))
    if plan.workload.max_replicas == 0:
        message = "the tests did not run: the profile's maxReplicas is 0, so it allows no pod"
        finding = error(AgentCode.TESTS_NOT_RUN, "spec.tests", None, message)
        return Gate(is_waiting=True, problems=(Problem(Reason.TESTS_NOT_RUN, finding),))
    due = DueTest(agent.name, revision, tests, _test_pod(plan, inputs))
    state = due.gate(inputs.attempts, inputs.now)
    return replace(state, problems=(*state.problems, *missing))


def _test_pod(plan: Plan, inputs: RevisionInputs) -> Json:
    assert plan.snapshot, "a wanted revision has one"
    workload = replace(plan.workload, is_test=True)
    environment = Environment(workload, inputs.values, plan.snapshot.entry)
    fingerprint = environment.fingerprint(inputs.generated)
    return pod_template(workload, plan.snapshot, environment, fingerprint)


def _jobs_to_finish(asked: Plan, history: History, made: Sequence[Attempt]) -> set[str]:
    """An error elsewhere in the spec, such as a late Secret, cancels no test of the same folder."""
    snapshot, spec = asked.folder.snapshot, asked.workload.agent.spec
    if snapshot is None or spec.suspend or spec.pin_revision:
        return set()
    subjects = {subject_of(each) for each in history.revisions if each.snapshot == snapshot.id}
    return {a.job for a in made if a.subject in subjects and a.state is AttemptState.RUNNING}


def _held_back(decision: Decision, agent: Agent, tests: str, inputs: RevisionInputs) -> Decision:
    """Go on with an earlier revision, so that nothing but the revision waits for the gate."""
    usable = (
        each
        for each in _stand_ins(decision.history)
        if gate.may_serve(each, tests)
        and each.snapshot in inputs.stored
        and not (each.from_backup and any(revision_violations(agent, each)))
    )
    if (revision := next(usable, None)) is None:
        return _with_pods_not_updated(decision, "until a revision has passed its tests")
    plan = make_plan(agent, inputs.stored[revision.snapshot], inputs.values, revision)
    if blocker := first_error(plan.problems):
        cause = f"since revision {revision.revision} cannot run with this spec"
        return _with_pods_not_updated(decision, f"{cause} ({summary(blocker.finding)})")
    return replace(decision, serve=plan, chosen=revision.revision)


def _stand_ins(history: History) -> list[Revision]:
    """The best first. A rollout that is going well is not turned back for a newer edit."""
    deployed, serving = history.get(history.deployed), history.serving
    has_failed = deployed is not None and deployed.outcome == "Failed"
    return list(filter(None, (serving, deployed) if has_failed else (deployed, serving)))


def _with_pods_not_updated(decision: Decision, why: str) -> Decision:
    if not decision.history.deployed:
        return decision
    message = (
        "the running pods are left as they are, and follow only replicas, suspend, callers,"
        f" allowFrom, allowTo and expose, {why}"
    )
    return replace(decision, warnings=(warning(AgentCode.PODS_NOT_UPDATED, "spec", None, message),))


def with_outcomes(decision: Decision, now: datetime) -> Decision:
    """Give each revision of the history its outcome, and drop those that are too old."""
    history, under_way = decision.history, dict[int, Outcome]()
    if rolling := history.get(decision.chosen or history.deployed):
        has_failed = rolling.outcome == "Failed" and rolling.revision == history.deployed
        under_way[rolling.revision] = "Failed" if has_failed else "RollingOut"
    if outcome := decision.gate.outcome:
        under_way[decision.wanted] = outcome
    history = history.with_outcomes(under_way, timestamp(now)).trimmed(decision.in_use)
    return replace(decision, history=history)
