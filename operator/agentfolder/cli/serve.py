"""agentfolder serve"""

import gc
import sys
from importlib.util import find_spec
from pathlib import Path

import click

SERVER_LIBRARIES = ("a2a", "mcp", "openai", "sqlalchemy", "uvicorn")


@click.command("serve")
@click.argument(
    "directory",
    metavar="[DIR]",
    required=False,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
def command(directory: Path | None) -> None:
    """Run a folder as an agent server, which speaks A2A.

    With DIR it needs only MODEL, MODEL_BASE_URL and, if the model wants one, MODEL_API_KEY. It
    listens on 127.0.0.1:8080 and prints a token and the address of a chat page.

    Without DIR the folder is ADAM_AGENT_DIR, and A2A_BEARER_TOKENS and PUBLIC_URL are required too.
    docs/server.md lists every variable.

    \b
    Example:
      MODEL=my-model MODEL_BASE_URL=http://localhost:11434/v1 agentfolder serve helper

    Exit status is 0 after a clean stop, 78 for wrong settings or files, 69 when the database or an
    MCP server is down, 71 for a port that is taken, and 70 for an internal fault.
    """
    if not all(map(find_spec, SERVER_LIBRARIES)):
        raise click.ClickException(
            "The server is not installed. Install agentfolder with its extra, as "
            "'agentfolder[server]'."
        )
    # Imports make much and drop little. The server collects again once it has started.
    gc.disable()
    from agentfolder.server.process import main

    sys.exit(main(directory))
