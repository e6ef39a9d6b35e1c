"""The error that ends a command."""

import click

from agentfolder.cli.output.terminal import printable


class CommandError(click.ClickException):
    """An error that ends the command with status 1. Its message names the cause and the fix."""

    def format_message(self) -> str:
        return printable(self.message)
