"""`agentfolder serve`: run a folder as an agent server."""

import gc
import sys
from importlib.util import find_spec
from pathlib import Path

import click

from agentfolder.cli.errors import CommandError
from agentfolder.cli.manifests.values import check_spec, read_spec
from agentfolder.typedefs import Json

SERVER_LIBRARIES = ("a2a", "mcp", "openai", "pydantic_ai", "sqlalchemy", "uvicorn")


@click.command("serve")
@click.argument(
    "directory",
    metavar="[DIR]",
    required=False,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@click.option(
    "--values",
    metavar="SPEC.yaml",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
    help="An Agent's spec, as for pack. It wins over variables; what needs a cluster is skipped.",
)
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
def command(
    directory: Path | None, values: str | None, ready_marker: Path | None, callers: Path | None
) -> None:
    """Run a folder as an agent server, which speaks A2A.

    With DIR it needs only MODEL, MODEL_BASE_URL and, if the model wants one, MODEL_API_KEY. It
    listens on 127.0.0.1:8080 and prints a token and the address of a chat page.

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
    if not all(map(find_spec, SERVER_LIBRARIES)):
        raise click.ClickException(
            "The server is not installed. Install agentfolder with its extra, as "
            "'agentfolder[server]'."
        )
    spec = _spec_in(values) if values else {}
    # Imports make much and drop little. The server collects again once it has started.
    gc.disable()
    from agentfolder.server.boot.command_line import ServeArguments
    from agentfolder.server.boot.process import main

    sys.exit(main(ServeArguments(directory, ready_marker=ready_marker, callers_file=callers), spec))


def _spec_in(file: str) -> Json:
    """Read the file of `--values`.

    A fault in it is a usage error, as an unknown flag is: the operator then knows that the image is
    too old.
    """
    try:
        spec = read_spec(file)
        check_spec(spec, f"{file} is not a valid part of an Agent's spec")
        if any("\0" in variable.get("value", "") for variable in spec.get("env", ())):
            raise CommandError(f"{file}: spec.env: a value holds a NUL character; remove it")
    except CommandError as error:
        raise click.UsageError(error.format_message()) from error
    return spec
