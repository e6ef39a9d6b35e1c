"""`agentfolder history`: list an Agent's revisions."""

import json
from datetime import UTC, datetime
from typing import Any

import click

from agentfolder.cli.cluster.client import Cluster
from agentfolder.cli.options import cluster_options, output_option
from agentfolder.cli.output.revisions import revision_as_json, revision_table
from agentfolder.cli.output.terminal import note
from agentfolder.cli.revisions.history import AgentHistory
from agentfolder.cli.revisions.snapshots import NoSnapshot, read_snapshot


@click.command("history")
@click.argument("name")
@cluster_options
@output_option
def command(name: str, output: str, **where: Any) -> None:
    """List the revisions of the Agent NAME, newest first.

    A revision is a folder, a model and a server image. CAN PIN says whether rollback can bring
    it back.

    \b
    Examples:
      agentfolder history researcher -n agents
      agentfolder history researcher -o json
    """
    cluster = Cluster(**where)
    history = AgentHistory(cluster.agent(name))
    history.require_revisions()
    entries = [
        revision_as_json(revision, history, read_snapshot(cluster, history.name, revision))
        for revision in history.revisions
    ]
    if output == "json":
        click.echo(json.dumps(entries, indent=2))
    else:
        click.echo("\n".join(revision_table(entries, datetime.now(UTC))))
    if any(entry["canPin"] is None for entry in entries):
        note(f"note: the snapshots {NoSnapshot.FORBIDDEN.value}, so some may be gone")
    if history.pin and not any(entry["pinned"] for entry in entries):
        note(f"warning: spec.pinRevision is {history.pin}, which is not in the history")
