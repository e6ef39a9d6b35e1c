"""Flags that several commands share."""

import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentfolder.cli.output.terminal import printable
from agentfolder.folder.disk.shared import SharedDirectory
from agentfolder.folder.formats.registry import FORMATS

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _option_group(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


class _AgentFolder(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if os.path.isfile(value):
            parent = os.path.dirname(value) or "."
            is_manifest = str(value).endswith((".yaml", ".yml"))
            fix = f"for manifests, use validate -f {value}" if is_manifest else f"try {parent}"
            self.fail(f"{value} is a file, not an agent's directory; {fix}", param, ctx)
        return super().convert(value, param, ctx)


class _SharedDirectory(click.ParamType[SharedDirectory]):
    name = "DIR:PATH"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> SharedDirectory:
        try:
            return SharedDirectory.parse(value)
        except ValueError as mistake:
            self.fail(printable(str(mistake)), param, ctx)

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list["CompletionItem"]:
        return FOLDER.shell_complete(ctx, param, incomplete)


class _RevisionNumber(click.IntRange):
    name = "revision number"


FOLDER = _AgentFolder(exists=True, file_okay=False, path_type=Path)
REVISION = _RevisionNumber(min=1)
FORMAT = click.Choice(FORMATS, case_sensitive=False)

folder_options = _option_group(
    click.option("--format", type=FORMAT, help="The folder's format.  [default: detected]"),
    click.option("--entry", metavar="NAME", help="Which agent, where the files define several."),
)

with_option = click.option(
    "--with",
    "shared",
    type=_SharedDirectory(),
    multiple=True,
    help="Lay the shared directory DIR into the folder at PATH. May be repeated.",
)

output_option = click.option(
    "-o", "--output", type=click.Choice(["text", "json"]), default="text", show_default=True
)

findings_output_option = click.option(
    "-o",
    "--output",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    show_default=True,
    help="github writes annotations for a pull request.",
)

cluster_options = _option_group(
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


def command_line(
    *words: str, namespace: str | None, context: str | None, kubeconfig: str | None
) -> str:
    """A command to suggest, with the values of `cluster_options` that the user gave."""
    flags = {"-n": namespace, "--context": context, "--kubeconfig": kubeconfig}
    given = [word for flag, value in flags.items() if value for word in (flag, value)]
    return shlex.join(["agentfolder", *words, *given])


def agent_options(default_token: str) -> Decorator:
    """The argument and the flags that say which running agent to call, and as whom."""
    return _option_group(
        click.argument("target", metavar="NAME|URL"),
        click.option(
            "--token",
            envvar="AGENTFOLDER_TOKEN",
            show_envvar=True,
            help=f"A bearer token. For a NAME, the default is {default_token} in its Secret.",
        ),
        cluster_options,
    )


manifest_options = _option_group(
    click.option(
        "-f",
        "--filename",
        "files",
        metavar="FILE|DIR|-",
        multiple=True,
        type=click.Path(exists=True, allow_dash=True),
        help="Manifests with Agents, their ConfigMaps and perhaps Secrets. May be repeated.",
    ),
    click.option(
        "-n",
        "--namespace",
        metavar="NAME",
        help="The namespace of manifests that name none.  [default: default]",
    ),
    click.option(
        "--profiles",
        type=click.Path(exists=True, dir_okay=False),
        help="The operator's profiles: its chart's values file, or that file's profiles map.",
    ),
    click.option(
        "--tools-image",
        metavar="IMAGE",
        help="The operator's tools image.  [default: toolsImage in the file of --profiles]",
    ),
)
