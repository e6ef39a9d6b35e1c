"""Asking a person about a waiting call, and the message that carries the decision."""

import sys
from contextlib import suppress

import click

from agentfolder.a2a_client.reply import WaitingCall
from agentfolder.cli.agent.client import user_message
from agentfolder.cli.output.terminal import styled, visible
from agentfolder.typedefs import Json

_ANSWERS = {"y": True, "yes": True, "n": False, "no": False}


def decision_message(task_id: str, call: WaitingCall, *, approved: bool, reason: str = "") -> Json:
    """It names the approval's id, so it cannot answer a call that has taken this one's place."""
    decision = {"id": call.id, "approved": approved} | ({"reason": reason} if reason else {})
    return user_message({"data": {"approval": decision}}, task_id=task_id)


def can_ask() -> bool:
    return sys.stdin.isatty()


def ask_approval(call: WaitingCall) -> bool:
    """Ask until the answer is yes or no. Raises `click.Abort` at Ctrl-C and Ctrl-D."""
    question = f"Approve this call of {visible(call.tool)}? [y/n]"
    while (answer := ask(question).lower()) not in _ANSWERS:
        click.echo("Answer y or n.", err=True)
    return _ANSWERS[answer]


def ask(question: str) -> str:
    """Ask on standard error, since standard output may be piped."""
    _discard_typeahead()
    with suppress(KeyboardInterrupt):
        click.echo(f"{styled(question, bold=True)} ", nl=False, err=True)
        if line := sys.stdin.readline():
            return line.strip()
    click.echo(err=True)
    raise click.Abort


def _discard_typeahead() -> None:
    """What was typed or pasted before the call was shown is no answer to it."""
    if sys.platform != "win32":
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
