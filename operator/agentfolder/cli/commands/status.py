"""`agentfolder status`: show an Agent's conditions and findings, or list all Agents."""

import json
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import click

from agentfolder.cli.cluster.client import Cluster, ForbiddenError
from agentfolder.cli.cluster.fleet import (
    NOT_OBSERVED_MESSAGE,
    AgentSummary,
    is_true,
    reported_findings,
    summarize,
    worst_first,
)
from agentfolder.cli.errors import CommandError
from agentfolder.cli.options import cluster_options, output_option
from agentfolder.cli.output.excerpts import excerpt, headline
from agentfolder.cli.output.fleet import fleet_table, fleet_totals, summary_as_json
from agentfolder.cli.output.revisions import SHORT_DIGEST, rollout_summary
from agentfolder.cli.output.terminal import counted, is_terminal, note, one_line, styled
from agentfolder.cli.revisions.history import AgentHistory
from agentfolder.folder.files import Folder
from agentfolder.plan.configmaps import from_configmaps
from agentfolder.typedefs import Json


@click.command("status")
@click.argument("name", required=False)
@click.option("-A", "--all-namespaces", is_flag=True, help="List the Agents of every namespace.")
@cluster_options
@output_option
def command(name: str | None, all_namespaces: bool, output: str, **where: Any) -> None:
    """Show what the Agent NAME serves and rolls out, its conditions, and its findings.

    Without NAME, list the Agents with their reason, revision, age and first finding, worst first.

    Exit status is 0 when every Agent that is shown is ready, and 1 when one is not.

    \b
    Examples:
      agentfolder status researcher -n agents
      kubectl agent status researcher --context staging
      agentfolder status -A
      agentfolder status -n agents -o json
    """
    if all_namespaces and name is not None:
        raise click.UsageError("-A lists all Agents; for one, give its NAME with -n instead")
    if all_namespaces and where["namespace"]:
        raise click.UsageError("give either -A for all namespaces or -n for one")
    cluster = Cluster(**where)
    if name is None:
        shown = _list_agents(cluster, output, all_namespaces)
    else:
        shown = [_show_agent(cluster, name, output)]
    if not all(each.is_ready for each in shown):
        raise SystemExit(1)


def _list_agents(cluster: Cluster, output: str, all_namespaces: bool) -> list[AgentSummary]:
    try:
        agents = worst_first(map(summarize, cluster.agents(all_namespaces=all_namespaces)))
    except ForbiddenError as error:
        other_way = "list one namespace with -n" if all_namespaces else "give an Agent's name"
        raise CommandError(f"{error.message}, or {other_way}") from None
    if output == "json":
        click.echo(json.dumps([summary_as_json(each) for each in agents], indent=2))
    elif agents:
        width = shutil.get_terminal_size().columns if is_terminal() else None
        lines = fleet_table(agents, datetime.now(UTC), width, with_namespace=all_namespaces)
        click.echo("\n".join(lines))
        note(fleet_totals(agents))
    elif all_namespaces:
        note("No Agents in any namespace.")
    else:
        note(f'No Agents in namespace "{cluster.namespace}"; -A lists those of all namespaces.')
    return agents


def _show_agent(cluster: Cluster, name: str, output: str) -> AgentSummary:
    agent = cluster.agent(name)
    summary = summarize(agent)
    if output == "json":
        click.echo(json.dumps(summary_as_json(summary), indent=2))
    else:
        status = agent.get("status", {})
        sections = (_overview(agent), _conditions(status), _findings(cluster, agent))
        click.echo("\n\n".join(filter(None, ("\n".join(lines).rstrip() for lines in sections))))
    return summary


def _overview(agent: Json) -> Iterator[str]:
    metadata, status = agent["metadata"], agent.get("status", {})
    folder = status.get("folder", {})
    rows = {"Agent": f"{metadata['namespace']}/{metadata['name']}"}
    if digest := folder.get("digest"):
        about = (folder.get("format"), folder.get("name"), digest[:SHORT_DIGEST])
        rows["Folder"] = ", ".join(filter(None, about))
    if status.get("conditions"):
        rows["Serving"] = _serving(status)
    history = AgentHistory(agent)
    if summary := rollout_summary(history):
        rows["Rollout"] = summary
    if history.pin:
        rows["Pinned"] = (
            f"to revision {history.pin}; edits of the folder and the model "
            "wait for agentfolder rollback --release"
        )
    if url := status.get("url"):
        rows["URL"] = url
    if not history.is_current:
        rows["Waiting"] = NOT_OBSERVED_MESSAGE
    return (f"{styled(f'{label}:'.ljust(9), bold=True)}{one_line(v)}" for label, v in rows.items())


def _serving(status: Json) -> str:
    pods = f"{status.get('readyReplicas', 0)} of {counted(status.get('replicas', 0), 'pod')} ready"
    digest = status.get("servingDigest")
    if not (digest and is_true(status, "Available")):
        return f"nothing, {pods}" if not status.get("readyReplicas") else pods
    if digest == status.get("folder", {}).get("digest"):
        return f"this folder, {pods}"
    return f"the last good folder, {digest[:SHORT_DIGEST]}, {pods}"


def _conditions(status: Json) -> Iterator[str]:
    conditions = status.get("conditions", [])
    width = max((len(condition["reason"]) for condition in conditions), default=0)
    if conditions:
        yield styled(f"{'CONDITION':13}{'STATUS':9}{'REASON':{width}}  MESSAGE", bold=True)
    shown = set()
    for condition in conditions:
        kind, holds, message = condition["type"], condition["status"], condition["message"]
        is_healthy = (holds == "True") != (kind in ("Reconciling", "Stalled"))
        colour = "green" if is_healthy else "yellow" if is_true(status, "Reconciling") else "red"
        rest = f"{condition['reason']:{width}}  {'' if message in shown else message}".rstrip()
        yield f"{one_line(kind):13}{styled(f'{holds:9}', colour)}{one_line(rest)}"
        shown.add(message)


def _findings(cluster: Cluster, agent: Json) -> Iterator[str]:
    status = agent.get("status", {})
    findings = reported_findings(status)
    folder = _reported_folder(cluster, agent) if any(f.line for f in findings) else Folder({})
    for finding in findings:
        yield from (headline(finding, finding.place), *excerpt(finding, folder), "")
    if (more := status.get("errors", 0) + status.get("warnings", 0) - len(findings)) > 0:
        yield f"... and {more} more; agentfolder validate lists them all"


def _reported_folder(cluster: Cluster, agent: Json) -> Folder:
    """The files that the findings are about; none if they are out of reach or have changed."""
    spec = agent["spec"]["folder"]
    try:
        sources = [
            (configmap, reference.get("path", ""))
            for reference in spec.get("configMaps", [])
            if (configmap := cluster.get("configmaps", reference["name"]))
        ]
    except CommandError:
        return Folder({})
    folder, _ = from_configmaps(sources, spec.get("files"))
    return (
        folder if folder.digest() == agent["status"].get("folder", {}).get("digest") else Folder({})
    )
