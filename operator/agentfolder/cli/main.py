"""The entry point. A command's module is imported only when that command runs."""

import importlib
import io
import sys

import click

from agentfolder import __version__
from agentfolder.cli.errors import INTERRUPTED

SUMMARIES = {
    "init": "Write a small working agent folder.",
    "validate": "Check agent folders, or manifests that hold Agents.",
    "test": "Run a folder's test cases against a model.",
    "pack": "Turn a folder into ConfigMaps and an Agent.",
    "render": "Print the objects that the operator would apply.",
    "status": "List Agents, or show one's conditions and findings.",
    "history": "List an Agent's revisions.",
    "diff": "Show what differs between two revisions.",
    "rollback": "Pin an Agent to an earlier revision, or release it.",
    "chat": "Talk to an agent.",
    "runs": "List an agent's runs, or show one's steps.",
    "approve": "Approve or refuse a tool call that waits.",
    "serve": "Run a folder as an agent server.",
    "operator": "Run the Kubernetes operator.",
    "completion": "Print a shell completion script.",
}
_REVISION_COMMANDS = ("history", "diff", "rollback")


def load_command(name: str) -> click.Command:
    module = f"revisions.{name}" if name in _REVISION_COMMANDS else name
    command: click.Command = importlib.import_module(f"agentfolder.cli.commands.{module}").command
    return command


class LazyGroup(click.Group):
    """A command group that lists placeholders, and imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            try:
                command = load_command(command.name or "")
            except KeyboardInterrupt:  # Click would exit with 1, which `test` keeps for a failure.
                sys.exit(INTERRUPTED)
        return name, command, rest


@click.group(
    cls=LazyGroup,
    commands=[click.Command(name, short_help=summary) for name, summary in SUMMARIES.items()],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, "-V", "--version", message="agentfolder %(version)s")
def cli() -> None:
    """Validate AI agents that are defined as folders, and run them on Kubernetes.

    \b
    Examples:
      agentfolder init helper
      agentfolder validate helper
      agentfolder pack helper --model my-model --base-url https://llm.example.com/v1 \\
        | kubectl apply -f -
      agentfolder status helper
      agentfolder chat helper "Hello"

    Exit status is 0 for success, 1 for findings or a failure, and 2 for wrong usage.
    """


def main() -> None:
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A file name or a message that the locale cannot spell must not end the command.
            stream.reconfigure(errors="backslashreplace")
    cli(prog_name="agentfolder" if sys.argv[0].endswith("__main__.py") else None)
