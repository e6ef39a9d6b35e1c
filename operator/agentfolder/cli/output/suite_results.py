"""The results of `agentfolder test` as text, with GitHub's annotations, or as JSON."""

import json
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from agentfolder.cli.output.excerpts import headline
from agentfolder.cli.output.reporting import annotation
from agentfolder.cli.output.terminal import counted, one_line, styled
from agentfolder.folder.disk.shared import SharedDirectory, shared_file
from agentfolder.folder.findings import Finding
from agentfolder.server.runs.steps import exact_arguments
from agentfolder.server.testing.results import (
    CaseResult,
    RunResult,
    RunStep,
    SuiteOutcome,
    SuiteResult,
)
from agentfolder.typedefs import Json

_LONGEST_MESSAGE = 2000
_LONGEST_IN_STEP = 200
_CLEAR_LINE = "\r\x1b[K"


def printer_for(
    output: str, directory: Path | None, shared: Sequence[SharedDirectory]
) -> "SuitePrinter":
    if output == "json":
        return _JsonPrinter(directory, shared)
    return SuitePrinter(directory, shared, annotates=output == "github")


class SuitePrinter:
    """Prints each case as it ends, so that a log holds it even if the command is killed."""

    def __init__(
        self, directory: Path | None, shared: Sequence[SharedDirectory], *, annotates: bool = False
    ) -> None:
        self._directory, self._shared, self._annotates = directory, shared, annotates
        self._shows_progress = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

    def progress(self, activity: str) -> None:
        if self._shows_progress:
            shown = one_line(activity)[: shutil.get_terminal_size().columns - 1]
            click.echo(_CLEAR_LINE + styled(shown, dim=True), err=True, nl=False)

    def case_finished(self, result: CaseResult) -> None:
        self._print(self._case_lines(result))

    def finished(self, result: SuiteResult) -> None:
        lines = [f"note: {result.left_out}"] if result.left_out else []
        lines += [self._finding(finding) for finding in (*result.warnings, *result.errors)]
        lines += [f"  {_cut(result.detail, _LONGEST_MESSAGE)}"] if result.detail else []
        self._print([*lines, _summary(result)])

    def _print(self, lines: Iterable[str]) -> None:
        self.progress("")
        for line in lines:
            click.echo(line)

    def _case_lines(self, case: CaseResult) -> Iterator[str]:
        verdict = styled("passed", "green") if case.passed else styled("FAILED", "red", bold=True)
        about = f"score {case.score:.2f} in {counted(len(case.runs), 'run')}"
        yield f"{verdict} {one_line(case.name)} ({about if case.runs else 'a fault in the case'})"
        yield from map(self._finding, case.faults)
        yield from _note_lines(case)
        failures = list(case.failures())
        for finding, got, run in failures:
            yield self._finding(finding)
            yield f"  run {run + 1} got: {_cut(got, _LONGEST_MESSAGE)}"
        for run in sorted({failure.run for failure in failures}):
            yield from _run_lines(run + 1, case.runs[run])

    def _file_of(self, finding: Finding) -> str:
        """A path that is a variable or a field of the spec stays as it is."""
        if not self._directory:
            return finding.path
        shared = shared_file(self._directory, self._shared, finding.path)
        file = shared or self._directory / finding.path
        return file.as_posix() if _is_in_folder(file, finding.path) else finding.path

    def _finding(self, finding: Finding) -> str:
        path = self._file_of(finding)
        place = finding._replace(path=path).place
        if self._annotates:
            return annotation(finding, path, finding.line, f"{place}: {finding.message}")
        return headline(finding, place)


class _JsonPrinter(SuitePrinter):
    def case_finished(self, result: CaseResult) -> None:
        pass

    def finished(self, result: SuiteResult) -> None:
        of_cases = (finding for case in result.cases for finding in case.findings)
        document = {
            "outcome": result.outcome,
            "cases": list(map(_case_json, result.cases)),
            "findings": list(map(self._as_json, (*result.errors, *of_cases, *result.warnings))),
            "detail": result.detail,
            "leftOut": result.left_out,
            "usage": {"modelCalls": result.model_calls, "tokens": result.tokens},
        }
        self._print([json.dumps(document, indent=2)])

    def _as_json(self, finding: Finding) -> Json:
        return finding._asdict() | ({"file": self._file_of(finding)} if self._shared else {})


def _is_in_folder(file: Path, path: str) -> bool:
    return "/" in path or path == "evals" or os.path.lexists(file)


def _note_lines(case: CaseResult) -> Iterator[str]:
    for note, times in Counter(note for run in case.runs for note in run.notes).items():
        share = f"{times} of {counted(len(case.runs), 'run')}"
        yield f"  note on {share}: {_cut(note, _LONGEST_MESSAGE)}"


def _run_lines(number: int, run: RunResult) -> Iterator[str]:
    yield f"  run {number}, with {counted(len(run.steps), 'step')}:"
    for position, step in enumerate(run.steps, 1):
        yield f"    {position}. {one_line(step.tool)} {_cut(step.arguments, _LONGEST_IN_STEP)}"
        if step.result is not None:
            label = "result" if step.ok else "error"
            yield styled(f"       {label}: {_cut(step.result, _LONGEST_IN_STEP)}", dim=True)
    if run.last_message:
        yield f"    {run.ending}: {_cut(run.last_message, _LONGEST_MESSAGE)}"


def _summary(result: SuiteResult) -> str:
    passed = sum(case.passed for case in result.cases)
    share = f"{passed} of {counted(len(result.cases), 'case')} passed"
    if result.outcome is SuiteOutcome.NOT_RUN:
        verdict = styled("The tests could not run", "yellow") + f" (so far {share})" * bool(passed)
    elif result.outcome is SuiteOutcome.FAILED:
        verdict = styled("The tests failed" if result.errors else share, "red")
    else:
        verdict = styled(share if result.cases else "The check passed", "green")
    return f"{verdict}; {counted(result.model_calls, 'model call')}, {result.tokens:,} tokens"


def _cut(text: str, length: int) -> str:
    return one_line(text[:length]) + "..." * (len(text) > length)


def _case_json(case: CaseResult) -> Json:
    about = {"name": case.name, "path": case.path, "passed": case.passed, "score": case.score}
    return about | {"threshold": case.threshold, "runs": list(map(_run_json, case.runs))}


def _run_json(run: RunResult) -> Json:
    return {
        "score": run.score,
        "ending": run.ending,
        "lastMessage": run.last_message,
        "notes": list(run.notes),
        "steps": list(map(_step_json, run.steps)),
        "failures": [miss._asdict() for miss in run.misses],
    }


def _step_json(step: RunStep) -> Json:
    return step._asdict() | {"arguments": exact_arguments(step.arguments)}
