"""`agentfolder validate`: check folders, or the Agents in manifests."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from click.core import ParameterSource

from agentfolder.cli.options import (
    FOLDER,
    findings_output_option,
    folder_options,
    manifest_options,
    with_option,
)
from agentfolder.cli.output import reporting
from agentfolder.cli.output.terminal import is_terminal
from agentfolder.cli.results import ValidationResult, validate_directory
from agentfolder.folder.disk.shared import SharedDirectory, read_shared
from agentfolder.folder.requirements import Runtime


@click.command("validate")
@click.argument("directories", metavar="[DIR]...", nargs=-1, type=FOLDER)
@findings_output_option
@click.option("--strict", is_flag=True, help="Exit with 1 for warnings too.")
@folder_options
@with_option
@click.option(
    "--runtime",
    type=click.Choice(Runtime, case_sensitive=False),
    default="builtin",
    show_default=True,
    help="The server that will run the folder.",
)
@manifest_options
def command(
    directories: tuple[Path, ...],
    output: str,
    strict: bool,
    format: str | None,
    entry: str | None,
    shared: tuple[SharedDirectory, ...],
    runtime: Runtime,
    files: tuple[str, ...],
    namespace: str | None,
    profiles: str | None,
    tools_image: str | None,
) -> None:
    """Check agent folders, or with -f the Agents in manifests, as the operator would.

    Nothing in a folder is run, and no cluster or server is contacted.

    \b
    Examples:
      agentfolder validate helper
      agentfolder validate helper --with shared/tone:skills/tone
      agentfolder validate agents/* --strict --output github
      agentfolder validate -f deploy/ --profiles chart-values.yaml
      kubectl kustomize . | agentfolder validate -f -
    """
    if bool(directories) == bool(files):
        raise click.UsageError("give either agent folders, or manifests with -f")
    if files:
        _refuse(
            "format", "entry", "shared", "runtime", because="with -f, the Agent's spec says that"
        )
        # Imported late: pydantic alone would double the time that a folder takes.
        from agentfolder.cli.manifests.validation import validate_manifests

        with reporting.annotated_errors(output):
            agents = validate_manifests(files, namespace, profiles, tools_image)
        results = [each.result for each in agents]
    else:
        _refuse(
            "namespace", "profiles", "tools_image", because="it is for manifests, which -f names"
        )
        added = [read_shared(each) for each in shared]
        results = [
            validate_directory(path, format=format, entry=entry, runtime=runtime, shared=added)
            for path in directories
        ]
    if output == "json":
        click.echo(_as_json(results, single=len(directories) == 1))
    else:
        for line in reporting.annotation_lines(results) if output == "github" else ():
            click.echo(line)
        for result in results:
            click.echo("\n".join(_as_lines(result, output, with_needs=not files)))
    if any(not result.valid or (strict and result.findings) for result in results):
        raise SystemExit(1)


def _refuse(*names: str, because: str) -> None:
    context = click.get_current_context()
    flags = {each.name: each.opts[-1] for each in context.command.params}
    for name in names:
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"leave out {flags[name]}: {because}")


def _as_json(results: Sequence[ValidationResult], *, single: bool) -> str:
    if single:
        return json.dumps(results[0].as_json(), indent=2)
    entries = [
        {"subject": each.subject, **each.as_json(), "notChecked": each.unchecked}
        for each in results
    ]
    return json.dumps(entries, indent=2)


def _as_lines(result: ValidationResult, output: str, *, with_needs: bool) -> Iterator[str]:
    if output == "text":
        yield from reporting.finding_lines(result, with_source=is_terminal())
    yield from reporting.summary_lines(result)
    if with_needs:
        yield from reporting.need_lines(result)
    if result.valid and result.report.left_out:
        yield f"  {result.report.left_out}"
