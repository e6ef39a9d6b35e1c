"""`agentfolder completion`: print a shell completion script."""

import click
from click.shell_completion import BashComplete, FishComplete, ShellComplete, ZshComplete

SHELLS: dict[str, type[ShellComplete]] = {
    "bash": BashComplete,
    "fish": FishComplete,
    "zsh": ZshComplete,
}


@click.command("completion")
@click.argument("shell", type=click.Choice(list(SHELLS)))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print a shell completion script.

    \b
    Examples:
      source <(agentfolder completion bash)
      agentfolder completion zsh > "${fpath[1]}/_agentfolder"
      agentfolder completion fish > ~/.config/fish/completions/agentfolder.fish
    """
    root = context.find_root().command
    click.echo(SHELLS[shell](root, {}, "agentfolder", "_AGENTFOLDER_COMPLETE").source())
