"""The results of runs, of cases and of the whole command.

Findings go into an Agent's status, so they hold nothing that a model or a tool has written. That
is in the other fields, with its secrets redacted.
"""

import math
from collections.abc import Iterator
from enum import StrEnum
from statistics import fmean
from typing import NamedTuple

from agentfolder.folder.findings import Finding, Severity


class RunStep(NamedTuple):
    """A tool call."""

    tool: str
    """As the model sees it."""
    arguments: str
    result: str | None
    """None if the run stopped before the call ended."""
    ok: bool


class Miss(NamedTuple):
    """One way in which a run fell short."""

    code: str
    path: str
    line: int | None
    subject: str
    """What failed, such as `grader "greets"`."""
    wanted: str
    got: str


class RunResult(NamedTuple):
    score: float
    ending: str
    """A value of `RunEnding`, or `failure`."""
    last_message: str
    steps: tuple[RunStep, ...]
    misses: tuple[Miss, ...]
    notes: tuple[str, ...] = ()
    """What went wrong without failing it, such as a hook's or a prompt's command."""


class CaseFailure(NamedTuple):
    """The same miss in one or more runs."""

    finding: Finding
    got: str
    run: int
    """The index of the first of those runs, which `got` is from."""


class CaseResult(NamedTuple):
    name: str
    path: str
    threshold: float
    runs: tuple[RunResult, ...]
    faults: tuple[Finding, ...] = ()
    """What is wrong with the case itself, where only running it could tell."""

    @property
    def score(self) -> float:
        return 0 if self.faults else fmean(run.score for run in self.runs)

    @property
    def passed(self) -> bool:
        is_enough = self.score >= self.threshold or math.isclose(self.score, self.threshold)
        return is_enough and not self.faults

    def failures(self) -> Iterator[CaseFailure]:
        """Each distinct miss. It is a warning in a case that reaches the threshold all the same."""
        alike: dict[Miss, list[tuple[str, int]]] = {}
        for index, run in enumerate(self.runs):
            for miss in run.misses:
                alike.setdefault(miss._replace(got=""), []).append((miss.got, index))
        severity = Severity.WARNING if self.passed else Severity.ERROR
        for (code, path, line, subject, wanted, _), found in alike.items():
            share = f"{len(found)} of {len(self.runs)} run{'s' * (len(self.runs) > 1)}"
            message = f'case "{self.name}": {subject} failed in {share}; wanted {wanted}'
            yield CaseFailure(Finding(severity, str(code), path, line, message), *found[0])

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (*self.faults, *(failure.finding for failure in self.failures()))


class SuiteOutcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_RUN = "notRun"


class SuiteResult(NamedTuple):
    outcome: SuiteOutcome
    cases: tuple[CaseResult, ...] = ()
    """Those that were finished."""
    errors: tuple[Finding, ...] = ()
    """What kept the others from running."""
    detail: str = ""
    warnings: tuple[Finding, ...] = ()
    """About the folder and the settings."""
    model_calls: int = 0
    tokens: int = 0
    left_out: str = ""
    """A note on the paths of the directory that its format did not take."""

    @property
    def reasons(self) -> tuple[Finding, ...]:
        """The findings that explain the outcome."""
        return self.errors or tuple(finding for case in self.cases for finding in case.findings)
