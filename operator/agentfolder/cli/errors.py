"""The errors that end a command."""

import click

from agentfolder.cli.output.terminal import printable

INTERRUPTED = 130
"""The exit status of a command that Ctrl-C has ended."""


class CommandError(click.ClickException):
    """An error that ends the command with status 1. Its message names the cause and the fix."""

    def format_message(self) -> str:
        return printable(self.message)


class LineError(CommandError):
    """An error at a line of a file that the command reads."""

    def __init__(self, file: str, line: int, problem: str) -> None:
        super().__init__(f"{file}:{line}: {problem}")
        self.file, self.line = file, line
