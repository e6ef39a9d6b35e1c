"""A list of Agents as a table, or as JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

from click import unstyle

from agentfolder.cli.cluster.fleet import AgentSummary, Health
from agentfolder.cli.output.tables import age, table
from agentfolder.cli.output.terminal import counted, styled, visible
from agentfolder.typedefs import Json

# With less room than this beside its row, a finding gets a line of its own.
MIN_FINDING_WIDTH = 40

_HEADINGS = ("NAMESPACE", "NAME", "REASON", "REVISION", "PODS", "AGE")
_COLOURS = {
    Health.DOWN: "red",
    Health.FAILING: "red",
    Health.NOT_OBSERVED: "yellow",
    Health.PROGRESSING: "yellow",
    Health.NO_POD: "yellow",
}


def summary_as_json(agent: AgentSummary) -> Json:
    return {
        "namespace": agent.namespace,
        "name": agent.name,
        "ready": agent.is_ready,
        "stalled": agent.is_stalled,
        "reason": agent.reason,
        "message": agent.message,
        "since": agent.since,
        "created": agent.created,
        "revision": agent.revision,
        "nextRevision": agent.next_revision,
        "pinnedRevision": agent.pinned_revision,
        "replicas": agent.replicas,
        "readyReplicas": agent.ready_replicas,
        "errors": agent.errors,
        "warnings": agent.warnings,
        "finding": agent.finding and agent.finding._asdict(),
    }


def fleet_table(
    agents: Sequence[AgentSummary], now: datetime, width: int | None, *, with_namespace: bool
) -> Iterator[str]:
    """`width` is the terminal's. Without one, each Agent has one line and nothing is cut."""
    first = 0 if with_namespace else 1
    rows = [_cells(agent, now)[first:] for agent in agents]
    heading, *lines = table(_HEADINGS[first:], rows, lambda _: None)
    start = max(map(len, (unstyle(heading), *lines))) + 2
    is_beside = width is None or width - start >= MIN_FINDING_WIDTH
    yield styled(f"{unstyle(heading):{start}}FINDING", bold=True) if is_beside else heading
    for agent, line in zip(agents, lines, strict=True):
        finding = visible(_finding(agent))
        if is_beside:
            parts = [_cut(f"{line:{start}}{finding}".rstrip(), width)]
        else:
            parts = [line, _cut(f"  {finding}", width)] if finding else [line]
        colour = _COLOURS.get(agent.health)
        yield from (styled(part, colour) if colour else part for part in parts)


def fleet_totals(agents: Sequence[AgentSummary]) -> str:
    """One line that counts each reason, since the worst rows may have scrolled away."""
    reasons = Counter(agent.reason for agent in agents)
    counts = ", ".join(f"{count} {visible(reason)}" for reason, count in reasons.items())
    return f"{counted(len(agents), 'Agent')}: {counts}"


def _cells(agent: AgentSummary, now: datetime) -> tuple[str, ...]:
    revision = str(agent.revision or "-")
    if agent.next_revision:
        revision = f"{agent.revision or ''}->{agent.next_revision}"
    return (
        agent.namespace,
        agent.name,
        agent.reason,
        f"{revision},pinned" if agent.pinned_revision else revision,
        f"{agent.ready_replicas}/{agent.replicas}",
        age(datetime.fromisoformat(agent.created), now),
    )


def _finding(agent: AgentSummary) -> str:
    """A warning never explains why an Agent is not ready, so there the reason's message wins."""
    if (finding := agent.finding) and (agent.is_ready or agent.errors):
        return f"[{finding.code}] {finding.place}: {finding.message}"
    return "" if agent.is_ready else agent.message


def _cut(line: str, width: int | None) -> str:
    return line if width is None or len(line) <= width else f"{line[: max(0, width - 3)]}..."
