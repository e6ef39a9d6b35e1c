"""`agentfolder test`: run a folder's cases against a model."""

import math
import sys
import traceback
from pathlib import Path
from typing import Any

import click

from agentfolder.api.guards import TestsSpec
from agentfolder.cli.errors import INTERRUPTED
from agentfolder.cli.options import FOLDER, findings_output_option, folder_options, with_option
from agentfolder.cli.server_input import (
    require_directory,
    require_server,
    server_spec_in,
    values_option,
)
from agentfolder.folder.disk.shared import SharedDirectory
from agentfolder.typedefs import Json


@click.command("test")
@click.argument("directory", metavar="[DIR]", required=False, type=FOLDER)
@with_option
@values_option
@click.option(
    "--case", "globs", metavar="GLOB", multiple=True, help="Only the cases with such a name."
)
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="Only the cases with this tag.")
@click.option(
    "--runs",
    metavar="N",
    type=click.IntRange(1, 50),
    help="How often each case runs.  [default: as it says, else 3]",
)
@click.option(
    "--threshold",
    metavar="X",
    type=click.FloatRange(0, 1),
    help="The score that every case must reach.  [default: 1]",
)
@click.option(
    "--real-tools/--no-real-tools",
    default=None,
    help="Call the MCP servers and remote agents that have no mock.  [default: no]",
)
@click.option("--check-only", is_flag=True, help="Check the folder and the model, and run no case.")
@findings_output_option
@folder_options
def command(**options: Any) -> None:
    """Run the cases in a folder's evals/ against a model, and grade what the agent does.

    It needs MODEL, MODEL_BASE_URL and, if the model wants one, MODEL_API_KEY. Without DIR the
    folder is ADAM_AGENT_DIR. The section `tests` of --values gives defaults for the flags, and a
    time limit. --case and --tag may be repeated. docs/testing.md shows how to write a case.

    \b
    Examples:
      MODEL=my-model MODEL_BASE_URL=http://localhost:11434/v1 agentfolder test helper
      agentfolder test helper --values spec.yaml --tag smoke --runs 5 --threshold 0.8

    Exit status is 0 if every case passed, and 1 if one failed, if a case or the folder does not
    load, or if no case matches. It is 2 for wrong flags or --values, and 69 if the tests could not
    run, as in an outage of the model.
    """
    from agentfolder.server.codes import ExitCode

    # Click and Python would exit with 1 for each of these, which here means that a case failed.
    try:
        status = _test(**options)
    except click.UsageError:
        raise
    except click.ClickException as problem:
        problem.show()
        status = ExitCode.UNAVAILABLE
    except KeyboardInterrupt:
        status = INTERRUPTED
    except Exception:
        traceback.print_exc()
        status = ExitCode.UNAVAILABLE
    sys.exit(status)


def _test(
    directory: Path | None,
    shared: tuple[SharedDirectory, ...],
    values: str | None,
    globs: tuple[str, ...],
    tags: tuple[str, ...],
    runs: int | None,
    threshold: float | None,
    real_tools: bool | None,
    check_only: bool,
    output: str,
    format: str | None,
    entry: str | None,
) -> int:
    require_directory(directory, shared)
    if threshold is not None and math.isnan(threshold):
        raise click.BadParameter("write a number from 0 to 1", param_hint="--threshold")
    spec = server_spec_in(values) if values else {}
    spec["folder"] = spec.get("folder", {}) | _given(format=format, entry=entry)
    flags = _given(tags=list(tags) or None, runs=runs, threshold=threshold, real_tools=real_tools)
    tests = TestsSpec.model_validate(spec.get("tests", {})).model_copy(update=flags)
    require_server()
    from agentfolder.cli.output.suite_results import printer_for
    from agentfolder.server.boot.command_line import ServeArguments
    from agentfolder.server.testing.preparation import SuiteOptions
    from agentfolder.server.testing.process import main

    options = SuiteOptions(tests, "tests" in spec, globs, check_only)
    with ServeArguments(directory, shared=shared).with_copy() as arguments:
        return main(arguments, spec, options, printer_for(output, directory, shared))


def _given(**flags: Any) -> Json:
    return {name: value for name, value in flags.items() if value is not None}
