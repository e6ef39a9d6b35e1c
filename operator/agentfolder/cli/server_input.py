"""What `serve` and `test` share: the server's extra, and the file of `--values`."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import click

from agentfolder.api.profile import ProfileLimits
from agentfolder.api.schema import check_fields
from agentfolder.cli.errors import CommandError
from agentfolder.cli.manifests.values import check_spec, read_spec
from agentfolder.folder.disk.shared import SharedDirectory
from agentfolder.typedefs import Json

SERVER_LIBRARIES = ("a2a", "mcp", "openai", "pydantic_ai", "sqlalchemy", "uvicorn")

values_option = click.option(
    "--values",
    metavar="SPEC.yaml",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
    help="An Agent's spec, as for pack. It wins over variables; what needs a cluster is skipped.",
)


def require_server() -> None:
    if not all(map(find_spec, SERVER_LIBRARIES)):
        raise click.ClickException(
            "The server is not installed. Install agentfolder with its extra, as "
            "'agentfolder[server]'."
        )


def require_directory(directory: Path | None, shared: Sequence[SharedDirectory]) -> None:
    if shared and directory is None:
        raise click.UsageError("--with needs the agent's folder too; name it as DIR")


def server_spec_in(file: str) -> Json:
    """Read the file of `--values`.

    A fault in it is a usage error, as an unknown flag is: the operator then knows that the image is
    too old.
    """
    try:
        spec = read_spec(file)
        limits = spec.pop("limits", None)
        check_spec(spec, f"{file} is not a valid part of an Agent's spec")
        if limits is not None:
            spec["limits"] = _checked_limits(limits, file)
        if any("\0" in variable.get("value", "") for variable in spec.get("env", ())):
            raise CommandError(f"{file}: spec.env: a value holds a NUL character; remove it")
    except CommandError as error:
        raise click.UsageError(error.format_message()) from error
    return spec


def _checked_limits(limits: object, file: str) -> Json:
    """Of a profile's limits, the one that a server keeps to while it runs."""
    if not isinstance(limits, dict) or limits.keys() != {"hosts"}:
        raise CommandError(f"{file}: limits must hold hosts, and nothing else")
    for path, message in check_fields(ProfileLimits, limits, "limits"):
        raise CommandError(f"{file}: {path}: {message}")
    return limits
