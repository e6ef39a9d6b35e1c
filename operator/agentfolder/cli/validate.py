"""`agentfolder validate`."""

from pathlib import Path

import click

from agentfolder.cli import reporting
from agentfolder.cli.verdict import judge_directory
from agentfolder.folder.report import Format
from agentfolder.folder.requirements import Runtime


@click.command("validate")
@click.argument("directories", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("-o", "--output", type=click.Choice(["text", "json"]), default="text")
@click.option("--format", type=click.Choice(Format, case_sensitive=False))
@click.option("--entry")
@click.option("--runtime", type=click.Choice(Runtime, case_sensitive=False), default="builtin")
def command(
    directories: tuple[Path, ...],
    output: str,
    format: Format | None,
    entry: str | None,
    runtime: Runtime,
) -> None:
    """Check agent folders."""
    verdicts = [
        judge_directory(path, format=format, entry=entry, runtime=runtime) for path in directories
    ]
    if output == "json":
        click.echo(reporting.as_json(verdicts, single=len(verdicts) == 1))
    else:
        for verdict in verdicts:
            click.echo("\n".join([*reporting.finding_lines(verdict), reporting.summary(verdict)]))
    raise SystemExit(0 if all(verdict.valid for verdict in verdicts) else 1)
