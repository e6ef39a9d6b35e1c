"""`agentfolder serve`: run a folder as an agent server."""

import gc
import sys
from functools import partial
from pathlib import Path

import click

from agentfolder.cli.manifests.yaml_input import STANDARD_INPUT
from agentfolder.cli.options import with_option
from agentfolder.cli.server_input import (
    require_directory,
    require_server,
    server_spec_in,
    values_option,
)
from agentfolder.folder.disk.shared import SharedDirectory
from agentfolder.typedefs import Json


@click.command("serve")
@click.argument(
    "directory",
    metavar="[DIR]",
    required=False,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@with_option
@values_option
@click.option(
    "--ready-marker",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="While FILE exists, model.check lets the server start during the model's outage.",
)
@click.option(
    "--callers",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Named callers, as the operator writes them. Changes to FILE need no restart.",
)
@click.option("--no-reload", is_flag=True, help="Read the files once, and ignore edits.")
def command(
    directory: Path | None,
    shared: tuple[SharedDirectory, ...],
    values: str | None,
    ready_marker: Path | None,
    callers: Path | None,
    no_reload: bool,
) -> None:
    """Run a folder as an agent server, which speaks A2A.

    With DIR it needs only MODEL, MODEL_BASE_URL and, if the model wants one, MODEL_API_KEY. It
    listens on 127.0.0.1:8080 and prints a token and the address of a chat page. It reloads when
    you edit DIR, a directory of --with or the file of --values. After a bad edit, the last good
    folder goes on serving.

    Without DIR the folder is ADAM_AGENT_DIR, and A2A_BEARER_TOKENS and PUBLIC_URL are required too.
    docs/server.md lists every variable.

    \b
    Examples:
      MODEL=my-model MODEL_BASE_URL=http://localhost:11434/v1 agentfolder serve helper
      MODEL_API_KEY=my-key agentfolder serve helper --values spec.yaml

    Exit status is 0 after a clean stop, 2 for wrong flags or --values, 78 for wrong variables or
    files, 77 when the model refuses its check, 69 when the database, an MCP server or the checked
    model is down, 71 for a port that is taken, and 70 for an internal fault.
    """
    require_directory(directory, shared)
    require_server()
    spec = server_spec_in(values) if values else {}
    # Imports make much and drop little. The server collects again once it has started.
    gc.disable()
    from agentfolder.server.boot.command_line import ServeArguments, ValuesFile
    from agentfolder.server.boot.process import main

    file = _regular_file(values)
    values_file = ValuesFile(file, partial(_read_again, file)) if file else None
    given = ServeArguments(
        directory, ready_marker=ready_marker, callers_file=callers, shared=shared
    )
    with given.with_copy() as arguments:
        sys.exit(main(arguments, spec, values_file, reloads=arguments.is_local and not no_reload))


def _regular_file(name: str | None) -> Path | None:
    """None for standard input or a pipe, which can be read only once."""
    if name is None or name == STANDARD_INPUT or not (path := Path(name)).is_file():
        return None
    return path.parent.resolve() / path.name


def _read_again(file: Path) -> Json:
    try:
        return server_spec_in(str(file))
    except click.UsageError as mistake:
        raise ValueError(mistake.format_message()) from mistake
