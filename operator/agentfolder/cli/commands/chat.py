"""`agentfolder chat`: talk to an agent."""

import importlib
import sys
from contextlib import suppress

import click

from agentfolder.cli.chat_client import A2aClient
from agentfolder.cli.chat_session import ChatSession, TaskFailedError
from agentfolder.cli.errors import CommandError
from agentfolder.cli.options import cluster_options
from agentfolder.cli.output.terminal import is_terminal, note


@click.command("chat")
@click.argument("target", metavar="NAME|URL")
@click.argument("words", metavar="[MESSAGE]", nargs=-1)
@click.option(
    "--token",
    envvar="AGENTFOLDER_TOKEN",
    show_envvar=True,
    help="The agent's bearer token. For a NAME, the default is the one in its Secret.",
)
@cluster_options
def command(
    target: str,
    words: tuple[str, ...],
    token: str | None,
    namespace: str | None,
    context: str | None,
    kubeconfig: str | None,
) -> None:
    """Talk to an agent: one in the cluster by its NAME, or any A2A 1.0 server by its URL.

    With a MESSAGE, print the reply and exit; a MESSAGE of - is read from standard input. Without
    one, each line of input is a message. If the agent asks a question, the next line answers it.

    \b
    Examples:
      agentfolder chat researcher -n agents
      agentfolder chat researcher "What changed in the last release?"
      git diff | agentfolder chat reviewer -
      agentfolder chat http://127.0.0.1:8080/ --token "$TOKEN"
    """
    if ":" in target:
        client = A2aClient(_address(target), token)
    else:
        # The Kubernetes client takes half a second to import, and a URL does not need it.
        from agentfolder.cli.cluster.agent_client import agent_client
        from agentfolder.cli.cluster.client import Cluster

        client = agent_client(Cluster(kubeconfig, context, namespace), target, token)
    if _interactive():
        with suppress(ImportError):
            importlib.import_module("readline")  # gives input() editing and history
    if words:
        _send_once(ChatSession(client), sys.stdin.read() if words == ("-",) else " ".join(words))
    else:
        _chat_loop(ChatSession(client))


def _address(url: str) -> str:
    if not url.lower().startswith(("http://", "https://")):
        raise click.BadParameter("a URL starts with http:// or https://", param_hint="NAME|URL")
    if "@" in url.split("/")[2]:
        raise click.BadParameter("give the credential with --token", param_hint="NAME|URL")
    return url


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
        except (TaskFailedError, KeyboardInterrupt) as problem:
            if not _interactive():
                raise
            note(f"Error: {problem}" if isinstance(problem, TaskFailedError) else "Stopped.")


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
