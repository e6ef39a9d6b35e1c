"""`agentfolder runs`: list an agent's runs, or show one's steps."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import click

from agentfolder.a2a_client.reply import INPUT_REQUIRED
from agentfolder.cli.agent.client import expecting_a2a
from agentfolder.cli.agent.run_report import RunReport
from agentfolder.cli.agent.target import AgentTarget
from agentfolder.cli.options import agent_options, output_option
from agentfolder.cli.output.runs import STEPS_HIDDEN, run_as_json, run_lines, run_table
from agentfolder.cli.output.terminal import counted, note, visible


@click.command("runs")
@agent_options("the admin's")
@click.argument("run_id", metavar="[RUN]", required=False)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    default=20,
    show_default=True,
    help="The most runs to list.",
)
@click.option("--waiting", is_flag=True, help="List only runs that need an approval or an answer.")
@output_option
def command(run_id: str | None, limit: int, waiting: bool, output: str, **agent: Any) -> None:
    """List an agent's runs, newest first, or show the steps of one RUN.

    An admin sees every caller's runs in full. Other callers see their own, and those that they
    may approve.

    \b
    Examples:
      agentfolder runs shop -n agents
      agentfolder runs shop --waiting
      agentfolder runs shop 3f2a9c1e-7b54-4c0d-9a41-6d2f0e8b5c77 -o json
      agentfolder runs http://127.0.0.1:8080/ --token "$TOKEN"
    """
    target = AgentTarget(**agent)
    client = target.connect(as_admin=True)
    with expecting_a2a():
        if run_id is None:
            tasks, total = client.tasks(limit, INPUT_REQUIRED if waiting else None)
        else:
            tasks, total = [client.get(run_id)], 1
        runs = [RunReport.of(task) for task in tasks]
    if output == "json":
        objects = [run_as_json(run) for run in runs]
        click.echo(json.dumps(objects if run_id is None else objects[0], indent=2))
    elif runs:
        now = datetime.now(UTC)
        click.echo("\n".join(run_table(runs, now) if run_id is None else run_lines(runs[0], now)))
        _note_next_steps(target, runs)
    else:
        note("No run waits." if waiting else "There are no runs.")
    if total > len(runs):
        note(f"These are the newest {len(runs)} of {counted(total, 'run')}; --limit lists more.")


def _note_next_steps(target: AgentTarget, runs: Sequence[RunReport]) -> None:
    if all(run.hides_steps and not run.approval for run in runs):
        note(STEPS_HIDDEN)
    if waiting := [run.id for run in runs if run.approval]:
        run_id = waiting[0] if len(waiting) == 1 else "RUN"
        note(f"To answer a waiting call: {visible(target.approve_command(run_id))}")
