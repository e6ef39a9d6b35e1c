"""Flags that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from agentfolder.folder.report import Format

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


FORMATS = click.Choice(Format, case_sensitive=False)

folder_options = _together(
    click.option("--format", type=FORMATS, help="The folder's format.  [default: detected]"),
    click.option("--entry", metavar="NAME", help="Which agent, where the files define several."),
)

cluster_options = _together(
    click.option(
        "-n", "--namespace", metavar="NAME", help="The Agent's namespace.  [default: the context's]"
    ),
    click.option("--context", metavar="NAME", help="The kubeconfig context to use."),
    click.option(
        "--kubeconfig",
        type=click.Path(exists=True, dir_okay=False),
        help="The kubeconfig file.  [default: $KUBECONFIG, else ~/.kube/config]",
    ),
)
