"""`agentfolder chat`: talk to an agent."""

import importlib
import sys
from contextlib import suppress
from typing import Any

import click

from agentfolder.cli.agent.chat_session import ChatSession, TaskUnfinishedError
from agentfolder.cli.agent.client import ReplyLostError, RequestRefusedError
from agentfolder.cli.agent.target import AgentTarget
from agentfolder.cli.errors import CommandError
from agentfolder.cli.options import agent_options
from agentfolder.cli.output.terminal import is_terminal, note


@click.command("chat")
@agent_options("the ordinary one")
@click.argument("words", metavar="[MESSAGE]", nargs=-1)
@click.option("-v", "--verbose", is_flag=True, help="Show each tool call as it starts and ends.")
def command(words: tuple[str, ...], verbose: bool, **agent: Any) -> None:
    """Talk to an agent: one in the cluster by its NAME, or any A2A 1.0 server by its URL.

    With a MESSAGE, print the reply and exit; a MESSAGE of - is read from standard input. Without
    one, each line of input is a message. If the agent asks a question, the next line answers it.
    A tool call that needs approval is shown and, on a terminal, asked about.

    \b
    Examples:
      agentfolder chat researcher -n agents --verbose
      agentfolder chat researcher "What changed in the last release?"
      git diff | agentfolder chat reviewer -
      agentfolder chat http://127.0.0.1:8080/ --token "$TOKEN"
    """
    session = ChatSession(AgentTarget(**agent), verbose=verbose)
    if _interactive():
        with suppress(ImportError):
            importlib.import_module("readline")  # gives input() editing and history
    if words:
        _send_once(session, sys.stdin.read() if words == ("-",) else " ".join(words))
    else:
        _chat_loop(session)


def _send_once(session: ChatSession, message: str) -> None:
    if not message.strip():
        raise click.BadParameter("it is empty", param_hint="MESSAGE")
    session.send(message)
    while session.awaits_answer:
        answer = _next_line()
        if answer is None:
            raise CommandError("the agent asked a question; give the answer on standard input")
        session.send(answer)


def _chat_loop(session: ChatSession) -> None:
    if _interactive():
        note("Type a message. Ctrl-C stops a reply, and Ctrl-D ends the chat.")
    while (line := _next_line()) is not None:
        try:
            session.send(line)
        except (
            TaskUnfinishedError,
            RequestRefusedError,
            ReplyLostError,
            KeyboardInterrupt,
        ) as problem:
            if not _interactive():
                raise
            note(f"Error: {problem}" if isinstance(problem, CommandError) else "Stopped.")
            if isinstance(problem, ReplyLostError):
                note("To ask for the reply again, send the same message.")


def _next_line() -> str | None:
    """The next line that is not blank; None at the end of the input."""
    with suppress(EOFError):
        while True:
            if line := input("> " if _interactive() else "").strip():
                return line
    if _interactive():
        click.echo()
    return None


def _interactive() -> bool:
    return sys.stdin.isatty() and is_terminal()
