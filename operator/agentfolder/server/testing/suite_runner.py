"""Check the model, and run the chosen cases one after another."""

import asyncio
from contextlib import AsyncExitStack, aclosing
from typing import Protocol

from opentelemetry.trace import NoOpTracer

from agentfolder.folder.evals.cases import EvalCase
from agentfolder.folder.findings import error
from agentfolder.server.codes import ServerCode, StartupError
from agentfolder.server.loop.executor import open_model_client
from agentfolder.server.loop.model_check import check_models
from agentfolder.server.loop.opening import open_agent
from agentfolder.server.telemetry import Telemetry
from agentfolder.server.testing import patterns
from agentfolder.server.testing.case_runner import CaseRunner, new_execution
from agentfolder.server.testing.errors import CannotTestError, CaseFaultError
from agentfolder.server.testing.metering import MeteredModel, ModelMeter
from agentfolder.server.testing.mocks import MockedTools
from agentfolder.server.testing.preparation import PreparedSuite, SuiteOptions
from agentfolder.server.testing.results import CaseResult, RunResult, SuiteResult

# An agent that cannot start for one of these reasons would never start.
_FOLDER_FAULTS = (ServerCode.TOOL_NAME_CLASH, ServerCode.MCP_TOOL_MISSING)


class SuiteListener(Protocol):
    """Hears of the tests as they go."""

    def progress(self, activity: str) -> None: ...

    def case_finished(self, result: CaseResult) -> None: ...

    def finished(self, result: SuiteResult) -> None: ...


class SuiteRunner:
    """Runs the cases, and keeps what is finished for the report, whatever ends the tests."""

    def __init__(self, options: SuiteOptions, listener: SuiteListener) -> None:
        self.cases: list[CaseResult] = []
        self.meter = ModelMeter()
        self._options, self._listener = options, listener

    async def run(self, suite: PreparedSuite) -> None:
        """Raises CannotTestError and CaseFaultError."""
        seconds = self._options.tests.timeout_seconds
        try:
            async with asyncio.timeout(
                seconds if self._options.values_have_tests else None
            ) as limit:
                await self._run(suite)
        except StartupError as problem:
            if all(finding.code in _FOLDER_FAULTS for finding in problem.findings):
                raise CaseFaultError(*problem.findings) from None
            raise CannotTestError(*problem.findings) from None
        except TimeoutError:
            if not limit.expired():
                raise
            done = f"{len(self.cases)} of {len(suite.cases)} cases"
            message = f"only {done} were finished in {seconds} s; raise it, or run fewer"
            finding = error(ServerCode.TESTS_TIMED_OUT, "spec.tests.timeoutSeconds", None, message)
            raise CannotTestError(finding) from None

    async def _run(self, suite: PreparedSuite) -> None:
        written = dict.fromkeys(pattern for case in suite.cases for pattern in case.patterns())
        if faults := await patterns.syntax_errors(written):
            raise CaseFaultError(*faults)
        async with new_execution(suite, {}) as execution, AsyncExitStack() as stack:
            settings, rules = suite.worker.model._replace(check=True), suite.worker.limits.tools
            client = await stack.enter_async_context(
                aclosing(open_model_client(settings, execution))
            )
            model = MeteredModel(**vars(client), meter=self.meter)
            self._listener.progress("checking the model")
            no_tools = MockedTools(None, real_tools=False)
            agent = await open_agent(stack, suite.definition, settings, rules, execution, no_tools)
            await check_models(model, agent, settings, must_answer=self._options.values_have_tests)
            self.meter.failure = None
            real_tools = self._options.tests.real_tools
            runner = CaseRunner(suite, model, Telemetry(NoOpTracer()), real_tools)
            for number, case in enumerate(suite.cases, 1):
                result = await self._run_case(runner, case, f"{number}/{len(suite.cases)}")
                self.cases.append(result)
                self._listener.case_finished(result)

    async def _run_case(self, runner: CaseRunner, case: EvalCase, position: str) -> CaseResult:
        tests = self._options.tests
        result, times = (
            CaseResult(case.name, case.path, tests.threshold, ()),
            tests.runs or case.runs,
        )
        runs: list[RunResult] = []
        try:
            for number in range(1, times + 1):
                self._listener.progress(f"case {position}, run {number}/{times}: {case.name}")
                runs.append(await runner.run_once(case))
        except CaseFaultError as fault:
            return result._replace(faults=fault.findings)
        return result._replace(runs=tuple(runs))
