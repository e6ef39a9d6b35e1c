"""Validation results as text or as GitHub annotations."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import click

from agentfolder.cli.errors import LineError
from agentfolder.cli.output.excerpts import excerpt, headline
from agentfolder.cli.output.terminal import counted, one_line, styled
from agentfolder.cli.results import FileLocation, ValidationResult
from agentfolder.folder.findings import Finding, Severity, errors_in
from agentfolder.folder.requirements import PermissionNeed, VariableNeed

_NAMED_AGENTS = 3


def finding_lines(result: ValidationResult, *, with_source: bool) -> Iterator[str]:
    for finding in result.findings:
        file, line, holder = result.locate(finding)
        place = finding._replace(path=file, line=line).place
        yield headline(finding, f"{place}: {finding.place}" if holder else place)
        if with_source:
            yield from excerpt(finding, result.folder)
            yield ""


def note_findings(result: ValidationResult) -> None:
    """Print the findings on standard error, for commands whose standard output is a manifest."""
    for line in finding_lines(result, with_source=sys.stderr.isatty()):
        click.echo(line, err=True)


def annotation_lines(results: Iterable[ValidationResult]) -> Iterator[str]:
    """One annotation for each finding, also where several agents share the file that has it."""
    subjects: dict[tuple[Finding, FileLocation], dict[str, None]] = {}
    for result in results:
        for finding in result.findings:
            subjects.setdefault((finding, result.locate(finding)), {})[result.subject] = None
    lines = (
        annotation(finding, where.file, where.line, _annotation_message(finding, where, [*names]))
        for (finding, where), names in subjects.items()
    )
    yield from dict.fromkeys(lines)


def annotation(finding: Finding, file: str, line: int | None, message: str) -> str:
    """A finding as one of GitHub's workflow commands."""
    return _workflow_command(finding.severity, finding.code, file, line, message)


@contextmanager
def annotated_errors(output: str) -> Iterator[None]:
    """With `-o github`, annotate the line of a manifest that cannot be read, before failing."""
    try:
        yield
    except LineError as problem:
        if output == "github":
            file, line, message = problem.file, problem.line, problem.message
            click.echo(_workflow_command(Severity.ERROR, "Invalid manifest", file, line, message))
        raise


def summary_lines(result: ValidationResult) -> Iterator[str]:
    errors = len(errors_in(result.findings))
    warnings = len(result.findings) - errors
    parts = [styled(counted(errors, "error"), "red") if errors else styled("valid", "green")]
    parts += [styled(counted(warnings, "warning"), "yellow")] if warnings else []
    report = result.report
    about = f' ({report.format} agent "{one_line(report.name)}")' if report.name else ""
    yield f"{one_line(result.subject)}: {', '.join(parts)}{about}"
    for name in result.unchecked:
        yield f'  not checked: Secret "{one_line(name)}", whose values are not in the input'


def need_lines(result: ValidationResult) -> Iterator[str]:
    """What a deployment must or can give, once for each permission and variable."""
    required = _needs(result, optional=False)
    if result.report.requirements.own_image:
        required["spec.runtime.image"] = "the image built from this folder"
    for what, why in required.items():
        yield one_line(f"  needs {what} ({why})")
    for what, why in _needs(result, optional=True).items():
        if what not in required:
            yield one_line(f"  runs without, but can use {what} ({why})")


def _needs(result: ValidationResult, *, optional: bool) -> dict[str, str]:
    needs: dict[str, str] = {}
    for need in result.permissions(optional=optional):
        needs.setdefault(f"spec.{need.permission}: true", _why(need))
    for variable in result.variables(optional=optional):
        needs.setdefault(f"the variable {variable.name}", _why(variable))
    return needs


def _why(need: PermissionNeed | VariableNeed) -> str:
    return f"{need.reason}, {need.path}" + (f":{need.line}" if need.line else "")


def _annotation_message(finding: Finding, location: FileLocation, subjects: list[str]) -> str:
    """A message that names its place too: a job's log shows no more, and a pipe has no file."""
    place = finding._replace(path=location.file, line=location.line).place
    if not location.holder:
        return f"{place}: {finding.message}"
    named, others = subjects[:_NAMED_AGENTS], subjects[_NAMED_AGENTS:]
    agents = ", ".join(named) + (f" and {len(others)} more" if others else "")
    return f"{agents}: {finding.place}: {finding.message} ({location.holder}, {place})"


def _workflow_command(level: Severity, title: str, file: str, line: int | None, text: str) -> str:
    # https://docs.github.com/actions/reference/workflows-and-actions/workflow-commands
    properties = {"title": title}
    if os.path.isfile(file) or os.path.isdir(file):  # not a pipe, as from -f <(helm template)
        properties["file"] = os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE"))
        properties |= {"line": str(line)} if line else {}
    listed = ",".join(f"{name}={_escaped(value, ':,')}" for name, value in properties.items())
    return f"::{level} {listed}::{_escaped(text)}"


def _escaped(text: str, also: str = "") -> str:
    return one_line("".join(f"%{ord(c):02X}" if c in f"%\r\n{also}" else c for c in text))
