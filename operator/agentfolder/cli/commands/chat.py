"""`agentfolder chat`: talk to an agent."""

import importlib
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from agentfolder.cli.agent.attached_files import UnreadableFileError, typed_paths
from agentfolder.cli.agent.chat_session import ChatSession, TaskUnfinishedError
from agentfolder.cli.agent.client import ReplyLostError, RequestRefusedError, RequestTooLargeError
from agentfolder.cli.agent.target import AgentTarget
from agentfolder.cli.errors import CommandError
from agentfolder.cli.options import agent_options
from agentfolder.cli.output.terminal import is_terminal, note, visible

ATTACH = "/attach"


@click.command("chat")
@agent_options("the ordinary one")
@click.argument("words", metavar="[MESSAGE]", nargs=-1)
@click.option(
    "-a",
    "--attach",
    "files",
    metavar="FILE",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Send a text file, an image or a PDF with the first message. Repeat it for more.",
)
@click.option("-v", "--verbose", is_flag=True, help="Show each tool call as it starts and ends.")
def command(words: tuple[str, ...], files: tuple[Path, ...], verbose: bool, **agent: Any) -> None:
    """Talk to an agent: one in the cluster by its NAME, or any A2A 1.0 server by its URL.

    With a MESSAGE, print the reply and exit; a MESSAGE of - is read from standard input. Without
    one, each line of input is a message. If the agent asks a question, the next line answers it.
    A tool call that needs approval is shown and, on a terminal, asked about.
    On a terminal, the line /attach FILE adds a file to the next message.

    \b
    Examples:
      agentfolder chat researcher -n agents --verbose
      agentfolder chat researcher "What changed in the last release?"
      agentfolder chat researcher --attach chart.png "What does this show?"
      git diff | agentfolder chat reviewer -
      agentfolder chat http://127.0.0.1:8080/ --token "$TOKEN"
    """
    session = ChatSession(AgentTarget(**agent), verbose=verbose)
    session.attach(files)
    if _interactive():
        with suppress(ImportError):
            importlib.import_module("readline")  # gives input() editing and history
    if words:
        _send_once(session, sys.stdin.read() if words == ("-",) else " ".join(words))
    else:
        _chat_loop(session)


def _send_once(session: ChatSession, message: str) -> None:
    if not (message.strip() or session.attached):
        raise click.BadParameter("it is empty", param_hint="MESSAGE")
    session.send(message)
    while session.awaits_answer:
        answer = _next_message(session)
        if answer is None:
            raise CommandError("the agent asked a question; give the answer on standard input")
        session.send(answer)


def _chat_loop(session: ChatSession) -> None:
    if _interactive():
        note(f"Type a message, or {ATTACH} FILE. Ctrl-C stops a reply, and Ctrl-D ends the chat.")
    while (line := _next_message(session)) is not None:
        attached = session.attached
        try:
            session.send(line)
        except (
            TaskUnfinishedError,
            RequestRefusedError,
            RequestTooLargeError,
            ReplyLostError,
            KeyboardInterrupt,
        ) as problem:
            if not _interactive():
                raise
            note(f"Error: {problem}" if isinstance(problem, CommandError) else "Stopped.")
            if isinstance(problem, ReplyLostError):
                note("To ask for the reply again, send the same message.")
            elif attached:
                note(visible(f"No longer attached: {attached}"))


def _next_message(session: ChatSession) -> str | None:
    """The text of the next message, empty for files alone; None at the end of the input."""
    if not _interactive():  # Piped text, which anyone may have written, must read no local file.
        return _next_line() or ("" if session.attached else None)
    while (line := _next_line(may_be_blank=bool(session.attached))) is not None:
        word, _, rest = line.partition(" ")
        if word != ATTACH:
            return line
        try:
            session.attach(typed_paths(rest.strip()))
        except UnreadableFileError as problem:
            note(f"Error: {problem.format_message()}")
        if session.attached:
            note(visible(f"Attached: {session.attached}. Type a message, or press Enter to send."))
        elif not rest:
            note(f"Name a file: {ATTACH} FILE")
    return None


def _next_line(*, may_be_blank: bool = False) -> str | None:
    """The next line; None at the end of the input."""
    with suppress(EOFError):
        while True:
            if (line := input("> " if _interactive() else "").strip()) or may_be_blank:
                return line
    if _interactive():
        click.echo()
    return None


def _interactive() -> bool:
    return sys.stdin.isatty() and is_terminal()
