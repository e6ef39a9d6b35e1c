"""Run a case once: a new agent, workspace and conversation, and then its graders."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from agentfolder.api.guards import BudgetSpec
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import Definition
from agentfolder.folder.evals.cases import EndingCheck, EvalCase, RunEnding
from agentfolder.folder.findings import error
from agentfolder.folder.messages import Suggester, quoted
from agentfolder.folder.syntax.templates import Template
from agentfolder.server.boot.startup import execution_environment
from agentfolder.server.caller import Caller
from agentfolder.server.codes import ServerCode
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.loop.agent import RunnableAgent
from agentfolder.server.loop.executor import execute
from agentfolder.server.loop.model_calls import LoopDependencies
from agentfolder.server.loop.opening import open_agent
from agentfolder.server.models import ModelError
from agentfolder.server.runs.broadcaster import RunBroadcaster
from agentfolder.server.runs.events import MessageReceived, new_id
from agentfolder.server.runs.reader import read_in_turn
from agentfolder.server.runs.requests import CheckedMessage, IncomingMessage, RunRequests
from agentfolder.server.runs.rules import CallerRules
from agentfolder.server.runs.run import Run, Worker
from agentfolder.server.store import leases
from agentfolder.server.store.database import open_database
from agentfolder.server.telemetry import Telemetry
from agentfolder.server.testing.command_failures import command_failures
from agentfolder.server.testing.errors import CannotTestError, CaseFaultError, UnexpectedInputError
from agentfolder.server.testing.grading import RunGrader
from agentfolder.server.testing.judge import Judge
from agentfolder.server.testing.metering import MeteredModel
from agentfolder.server.testing.mocks import MockedTools
from agentfolder.server.testing.preparation import PreparedSuite
from agentfolder.server.testing.results import Miss, RunResult
from agentfolder.server.testing.transcript import Transcript
from agentfolder.server.tools.schemas.aliases import spellings
from agentfolder.server.tools.workspace.directory import Workspace

_CALLER = Caller("test", "test")
_RULES = CallerRules("full", approvers=None, budget=BudgetSpec(), max_queued_runs=1)
_LEASE_MS = 24 * 3600 * 1000
"""Longer than any run, so it needs no renewal."""


@asynccontextmanager
async def new_execution(
    suite: PreparedSuite, variables: Mapping[str, str]
) -> AsyncIterator[ExecutionEnvironment]:
    """An environment whose workspace is empty, and is removed with the directory around it."""
    with TemporaryDirectory(prefix="agentfolder-test-", ignore_cleanup_errors=True) as directory:
        worker = suite.worker._replace(workspace=Path(directory, "workspace"))
        environment = {**suite.environment, **variables}
        yield execution_environment(
            suite.definition, environment, suite.folder, worker, suite.outbound, suite.redact
        )


class CaseRunner(NamedTuple):
    suite: PreparedSuite
    model: MeteredModel
    telemetry: Telemetry
    real_tools: bool

    async def run_once(self, case: EvalCase) -> RunResult:
        """Run and grade a case. Raises CannotTestError, CaseFaultError and StartupError."""
        worker, mocks = self.suite.worker, MockedTools(case, real_tools=self.real_tools)
        async with new_execution(self.suite, case.env) as execution, AsyncExitStack() as stack:
            definition, rules = self._definition(case), worker.limits.tools
            agent = await open_agent(stack, definition, worker.model, rules, execution, mocks)
            tools = _tool_names(agent)
            _require_tools(case, tools)
            workspace = Workspace(execution.workspace)
            before = set(workspace.files(workspace.root))
            prompt = execution.redact(case.prompt)
            run = await stack.enter_async_context(_claimed_run(execution, agent, prompt))
            with command_failures() as notes:
                miss, limit_note = await self._execute(case, agent, execution, run)
            new = [path for path in workspace.files(workspace.root) if path not in before]
            created = list(map(workspace.relative_name, new))
            calls = execution.redact.within(mocks.calls)
            redact = agent.toolbox.redacted
            transcript = Transcript(run.record, workspace, created, calls, redact, limit_note)
            miss = miss or _bad_ending(case, transcript)
            grader = RunGrader(prompt, transcript, tools, Judge(self.model, worker.model))
            score, misses = (0, [miss]) if miss else await self._grade(case, grader)
            return _result(transcript, score, misses, notes)

    def _definition(self, case: EvalCase) -> Definition:
        """The agent with the case's limit of turns and its addition to the prompt.

        At the case's limit a run is still graded. At the agent's own it fails.
        """
        definition = self.suite.definition
        own = self.suite.worker.limits.max_turns or definition.limits.max_turns
        limits = definition.limits._replace(max_turns=own)
        if own is None or case.max_turns < own:
            limits = limits._replace(max_turns=case.max_turns, at_turn_limit="wrap_up")
        added = [f"\n\n{case.append_system_prompt}"] if case.append_system_prompt else []
        prompt = Template((*definition.prompt.parts, *added))
        return definition._replace(limits=limits, prompt=prompt)

    async def _execute(
        self, case: EvalCase, agent: RunnableAgent, execution: ExecutionEnvironment, run: Run
    ) -> tuple[Miss | None, str]:
        """Gives the miss of a mock that has ended the run, and the outcome's `limit_note`."""
        worker, miss, limit_note = self.suite.worker, None, ""
        limits = worker.limits._replace(daily_budget=BudgetSpec(), keeps_whole_steps=True)
        deps = LoopDependencies(self.model, execution, self.telemetry, worker.model, limits)
        try:
            async with asyncio.timeout(case.timeout_seconds) as limit:
                outcome = await execute(deps, agent, run)
                await run.record_outcome(outcome)
                limit_note = outcome.limit_note
        except UnexpectedInputError as unexpected:
            miss = unexpected.miss
        except TimeoutError:
            if not limit.expired():
                raise
            # A model that hangs looks just like an agent that takes too long.
            message = f'case "{case.name}" reached its timeout_seconds, {case.timeout_seconds}'
            finding = error(ServerCode.TESTS_TIMED_OUT, case.path, None, message)
            raise CannotTestError(finding) from None
        if failure := self.model.meter.failure:
            raise _model_failed(case, "model", failure)
        return miss, limit_note

    async def _grade(self, case: EvalCase, grader: RunGrader) -> tuple[float, list[Miss]]:
        try:
            graded = [(each.weight, await grader.miss(each)) for each in case.graders]
        except ModelError as failure:
            raise _model_failed(case, "judge", failure) from None
        passed = sum(weight for weight, miss in graded if miss is None)
        return passed / sum(weight for weight, _ in graded), [miss for _, miss in graded if miss]


@asynccontextmanager
async def _claimed_run(
    execution: ExecutionEnvironment, agent: RunnableAgent, prompt: str
) -> AsyncIterator[Run]:
    """A run as a worker gets it, in a database of its own."""
    name = agent.definition.name
    async with open_database(execution.workspace.with_name("runs.db"), lock_seconds=0) as database:
        message = CheckedMessage(IncomingMessage(MessageReceived(id=new_id(), text=prompt)))
        send = RunRequests(name, _RULES, _CALLER).send
        record = await read_in_turn(database.transact, send, message)
        [claim] = await database.transact(leases.claim, name, _CALLER.id, 1, _LEASE_MS)
        worker = Worker(database, asyncio.Event(), lease_seconds=0, released=nullcontext)
        with RunBroadcaster(database).working_on(record) as progress:
            yield Run(claim, record._replace(row=claim.row), progress, worker)


def _tool_names(root: RunnableAgent) -> dict[str, str]:
    """The name that the model sees, for each name that a grader may use.

    A built-in tool that a permission keeps away counts, since it is absent when serving too.
    """
    names: dict[str, str] = {}
    for agent in root.and_subagents():
        names |= {name: name for name in agent.definition.builtin_tools}
        for offered in agent.matching(["*"]):
            names |= dict.fromkeys({offered, *spellings(agent.own_name(offered))}, offered)
    return names


def _require_tools(case: EvalCase, tools: Mapping[str, str]) -> None:
    """Refuse a grader for a tool that is not on offer: it could never fail, or never pass."""
    faults = []
    for grader in case.graders:
        for name, line, _ in (each for each in grader.call_filters() if each.tool not in tools):
            fix = "correct the name, or add a mock for it"
            if closest := Suggester().closest(name, tools):
                fix = f"did you mean {quoted(closest)}? If not, add a mock for it"
            message = f'case "{case.name}": the agent has no tool {quoted(name)}; {fix}'
            faults.append(error(FolderCode.UNKNOWN_TOOL, grader.path, line, message))
    if faults:
        raise CaseFaultError(*faults)


def _bad_ending(case: EvalCase, transcript: Transcript) -> Miss | None:
    """The miss of a run that failed, or was refused or stopped where no grader expects that.

    Graders that only forbid things would pass such a run, though its caller has no answer.
    """
    checks = (grader.check for grader in case.graders)
    expected = {check.ending for check in checks if isinstance(check, EndingCheck)}
    if transcript.ending is None:
        wanted, got = "it to end without an error", transcript.last_message
    elif transcript.ending in expected:
        return None
    elif transcript.ending is RunEnding.REFUSAL:
        wanted = "no refusal by a hook, as no ends_with grader expects one"
        got = f"the refusal {transcript.last_message}"
    elif call := transcript.waiting_call:
        wanted = "no stop for approval, as no ends_with grader expects one"
        got = f"a request for approval of {call.tool} {call.arguments}"
    else:
        return None
    return Miss(ServerCode.CASE_RUN_FAILED, case.path, None, "the agent", wanted, got)


def _result(
    transcript: Transcript, score: float, misses: list[Miss], notes: list[str]
) -> RunResult:
    redact = transcript.redact
    redacted = (miss._replace(wanted=redact(miss.wanted), got=redact(miss.got)) for miss in misses)
    ending = transcript.ending or "failure"
    if ending is RunEnding.LIMIT:
        notes = [*notes, "It was stopped at the limit of turns, before it had answered"]
    elif ending is RunEnding.EMPTY:
        notes = [*notes, "Its answer is empty"]
    return RunResult(
        score,
        ending,
        transcript.last_message,
        transcript.steps,
        tuple(redacted),
        tuple(map(redact, notes)),
    )


def _model_failed(case: EvalCase, role: str, failure: ModelError) -> CannotTestError:
    cause = f'a call to the {role} failed in case "{case.name}" ({failure.kind})'
    message = f"{cause}; the output of the tests has the error"
    finding = error(ServerCode.MODEL_CALL_FAILED, "MODEL", None, message)
    return CannotTestError(finding, detail=str(failure))
