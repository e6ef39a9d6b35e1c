"""`agentfolder approve`: approve or refuse the tool call that a run waits with."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from agentfolder.a2a_client.reply import (
    ACTIVE_STATES,
    COMPLETED,
    INPUT_REQUIRED,
    A2aReply,
    WaitingCall,
)
from agentfolder.cli.agent.approval import ask_approval, can_ask, decision_message
from agentfolder.cli.agent.client import ReplyLostError, expecting_a2a
from agentfolder.cli.agent.run_report import RunReport, state_word
from agentfolder.cli.agent.target import AgentTarget
from agentfolder.cli.errors import CommandError
from agentfolder.cli.options import agent_options
from agentfolder.cli.output.runs import call_lines
from agentfolder.cli.output.terminal import printable, visible
from agentfolder.typedefs import Json


@click.command("approve")
@agent_options("the admin's")
@click.argument("run_id", metavar="RUN")
@click.option("--refuse", metavar="REASON", help="Refuse the call, and tell the model why.")
@click.option(
    "--id",
    "approval_id",
    metavar="ID",
    help="Answer only the call with this approval.id, as runs -o json gives it, and do not ask.",
)
def command(run_id: str, refuse: str | None, approval_id: str | None, **agent: Any) -> None:
    """Show the tool call that RUN waits with, approve or refuse it, and report how the run goes on.

    On a terminal it asks before it approves. Exit status is 0 when the agent has taken the
    decision, whatever then becomes of the run, and 1 when it has not.

    \b
    Examples:
      agentfolder runs shop --waiting
      agentfolder approve shop 3f2a9c1e-7b54-4c0d-9a41-6d2f0e8b5c77
      agentfolder approve shop "$RUN" --refuse "The order was already refunded."
    """
    target = AgentTarget(**agent)
    client = target.connect(as_admin=True)
    with expecting_a2a():
        run = RunReport.of(client.get(run_id))
        call = _waiting_call(run, approval_id)
        approved = refuse is None
        asks = approved and approval_id is None and can_ask()
        click.echo("\n".join(call_lines(call, run.caller)), err=asks)
        if asks and not ask_approval(call):
            raise CommandError("the call goes on waiting; to refuse it, add --refuse REASON")
        events = client.send(decision_message(run.id, call, approved=approved, reason=refuse or ""))
        reply = _acknowledgement(events)
        click.echo("Approved." if approved else "Refused.")
        with suppress(ReplyLostError, KeyboardInterrupt):  # The decision stands.
            for event in events:
                reply.add_event(event)
        click.echo("\n".join(_outcome_lines(reply, target.approve_command(run.id))))


def _waiting_call(run: RunReport, approval_id: str | None) -> WaitingCall:
    if run.approval is None and run.state == INPUT_REQUIRED:
        raise CommandError(
            "the run waits for its caller to answer a question, not for an approval: "
            + visible(run.message or "")
        )
    if run.approval is None:
        raise CommandError(f"the run is {visible(state_word(run.state))} and waits for no approval")
    if approval_id not in (None, run.approval.id):
        raise CommandError(
            "the run waits with another call than that of --id; nothing was answered"
        )
    return run.approval


def _acknowledgement(events: Iterator[Json]) -> A2aReply:
    """The first event of the reply. A task that took the decision has stopped waiting in it."""
    reply = A2aReply()
    try:
        reply.add_event(next(events))
        if reply.task_id is None:
            raise ReplyLostError("the agent's reply was empty")
    except ReplyLostError as problem:
        raise CommandError(
            f"{problem.message}. The decision may have arrived; check with agentfolder runs"
        ) from None
    if reply.state == INPUT_REQUIRED:
        raise CommandError(
            "the call was answered by someone else meanwhile, and the run waits again; "
            "your decision had no effect"
        )
    return reply


def _outcome_lines(reply: A2aReply, approve_command: str) -> Iterator[str]:
    if reply.approval:
        yield "The run now waits for another approval."
        yield from call_lines(reply.approval)
        yield f"To answer it: {visible(approve_command)}"
    elif reply.state in ACTIVE_STATES:
        yield "The run goes on."
    elif reply.state == INPUT_REQUIRED:
        yield f"The run now waits for its caller to answer: {visible(reply.status_text)}"
    elif reply.state == COMPLETED:
        yield f"The run completed.\n{printable(reply.answer)}".rstrip()
    else:
        yield visible(f"The run ended as {state_word(reply.state)}. {reply.status_text}".rstrip())
