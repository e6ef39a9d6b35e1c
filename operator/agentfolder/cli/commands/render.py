"""`agentfolder render`: print the objects that the operator would apply."""

import click

from agentfolder.cli.errors import CommandError
from agentfolder.cli.manifests.validation import validate_manifests
from agentfolder.cli.manifests.yaml_output import print_documents
from agentfolder.cli.options import manifest_options
from agentfolder.cli.output import reporting
from agentfolder.plan.agent import DEFAULT_IMAGE


@click.command("render")
@manifest_options
@click.option(
    "--agent-image",
    metavar="IMAGE",
    default=DEFAULT_IMAGE,
    show_default=True,
    help="The built-in server's image, as the operator was given it.",
)
def command(
    files: tuple[str, ...],
    namespace: str | None,
    profiles: str | None,
    tools_image: str | None,
    agent_image: str,
) -> None:
    """Print the objects that the operator would apply for the Agents in manifests.

    The output is for reading, diffs and policy checks: the generated Secret is empty, and no
    Secret's value is printed. If any Agent has errors, only findings are printed.

    \b
    Examples:
      agentfolder render -f agent.yaml
      agentfolder pack helper --values spec.yaml | agentfolder render -f -
    """
    if not files:
        raise click.UsageError("name the manifests with -f")
    agents = list(validate_manifests(files, namespace, profiles, tools_image, agent_image))
    for result, _ in agents:
        reporting.note_findings(result)
    if refused := [result.subject for result, _ in agents if not result.valid]:
        raise CommandError(f"nothing was rendered, because of the errors in {', '.join(refused)}")
    print_documents(item for _, objects in agents for item in objects)
