"""`python -m benchmarks`: progress on standard error, and a Markdown table on standard output."""

import asyncio
import importlib
import shutil
import sys
import time
import traceback

import click

from benchmarks.support.figures import Effort, Figure, progress, table
from benchmarks.support.machine import describe_machine

ON_A_CLUSTER = ("first_start", "growth", "writes", "memory", "edits", "large_folder", "rollouts")
NAMES = (*ON_A_CLUSTER, "validation", "server_start", "server_runs", "long_runs")
SMALLEST_SCALE = 0.002


@click.command(epilog=f"NAME is one of: {', '.join(NAMES)}.")
@click.argument("names", metavar="[NAME]...", nargs=-1, type=click.Choice(NAMES))
@click.option("--rounds", type=click.IntRange(min=1), default=3, show_default=True)
@click.option(
    "--scale",
    type=click.FloatRange(SMALLEST_SCALE, 1),
    default=1.0,
    show_default=True,
    help="Multiplies every size. The targets are meant for 1.",
)
def main(names: tuple[str, ...], rounds: int, scale: float) -> None:
    """Run the named benchmarks, or all. Exits with 1 if one fails, but not for a missed target."""
    names = names or NAMES
    if set(names) & set(ON_A_CLUSTER) and not shutil.which("kube-apiserver"):
        raise click.ClickException("kube-apiserver is not on PATH; `make bench` fetches it")
    effort, started = Effort(rounds, scale), time.monotonic()
    machine = describe_machine()
    results = [_run(name, effort) for name in names]
    minutes = (time.monotonic() - started) / 60
    print(f"{machine} Rounds: {rounds}. Scale: {scale:g}. The run took {minutes:.0f} min.\n")
    print(table(figure for figures in results for figure in figures))
    sys.exit(0 if all(results) else 1)


def _run(name: str, effort: Effort) -> list[Figure]:
    """Empty after a failure, which must not cost the results of the others."""
    progress(f"{name}:")
    try:
        return list(asyncio.run(importlib.import_module(f"benchmarks.{name}").measure(effort)))
    except Exception:
        traceback.print_exc()
        return []


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
