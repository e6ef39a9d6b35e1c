"""`agentfolder operator`: run the Kubernetes operator."""

import asyncio
import os
import re
import sys
from pathlib import Path

import click
import yaml

from agentfolder.api.base import DNS_LABEL
from agentfolder.api.profile import InvalidProfiles, Profile, read_profiles
from agentfolder.controller.kube.connection import CannotStartError
from agentfolder.controller.logs import start_logging
from agentfolder.controller.process import Election, Options, operate
from agentfolder.plan.agent import DEFAULT_IMAGE, OperatorSettings


def _namespaces(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    for value in values:
        if not re.fullmatch(DNS_LABEL, value):
            raise click.BadParameter(f"{value!r} is not a namespace; repeat the flag for several")
    return tuple(sorted(set(values)))


def _address(_: click.Context, __: click.Parameter, value: str | None) -> tuple[str, int] | None:
    if value is None:
        return None
    host, colon, port = value.rpartition(":")
    if not (colon and port.isdecimal() and int(port) < 2**16):
        raise click.BadParameter("write it as HOST:PORT, such as 127.0.0.1:8080")
    return host.strip("[]"), int(port)


class _ProfilesLoader(yaml.SafeLoader):
    """A loader that takes the values `=` and `<<` as text, since Helm writes them unquoted."""


for _tag in ("value", "merge"):
    _ProfilesLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def profiles_in(path: Path | None) -> tuple[dict[str, Profile], InvalidProfiles]:
    """The valid and the invalid profiles of a file. No content of it stops the operator."""
    try:
        return read_profiles(yaml.load(path.read_bytes(), _ProfilesLoader) if path else None)
    # PyYAML lets Python's own errors through, as for a date that does not exist or a wrong !!tag.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError) as cause:
        # Only the line: the parser's own words may quote a secret.
        mark = getattr(cause, "problem_mark", None)
        fault = "profiles: is not valid YAML in UTF-8" + (
            f" (line {mark.line + 1})" if mark else ""
        )
        return {}, InvalidProfiles(of_document=fault)


@click.command("operator")
@click.option(
    "-n",
    "--namespace",
    "namespaces",
    multiple=True,
    metavar="NS",
    callback=_namespaces,
    help="Watch only this namespace; may be repeated. The default is the whole cluster.",
)
@click.option("--leader-elect", is_flag=True, help="Reconcile only while holding a Lease.")
@click.option(
    "--own-namespace",
    metavar="NS",
    envvar="POD_NAMESPACE",
    show_envvar=True,
    help="Holds the Lease. Agents in it are refused, unless it is the only one watched.",
)
@click.option("--lease-name", default="agentfolder", show_default=True, help="The Lease's name.")
@click.option(
    "--lease-seconds",
    type=click.IntRange(min=2),
    default=15,
    show_default=True,
    help="How long a standby waits for a leader that has stopped renewing.",
)
@click.option(
    "--profiles",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A YAML map of profiles, as in the chart's values. An invalid one stalls its Agents.",
)
@click.option(
    "--agent-image",
    metavar="IMAGE",
    default=DEFAULT_IMAGE,
    show_default=True,
    help="The built-in server's image, for Agents and profiles that name none.",
)
@click.option(
    "--tools-image",
    metavar="IMAGE",
    help="Replaces --agent-image for Agents with mcp.allowStdio or allowShell.",
)
@click.option(
    "--listen",
    metavar="HOST:PORT",
    callback=_address,
    help="Serve /healthz, /readyz and /metrics here. Without HOST: on every IPv4 and IPv6 address.",
)
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    default=16,
    show_default=True,
    help="How many Agents are reconciled at once.",
)
@click.option(
    "--max-concurrent-rollouts",
    type=click.IntRange(min=1),
    default=OperatorSettings.max_concurrent_rollouts,
    show_default=True,
    help="How many Agents a new image or a changed profile rolls at once.",
)
@click.option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error"]),
    default="info",
    show_default=True,
    help="Logs are JSON lines on standard output.",
)
def command(
    namespaces: tuple[str, ...],
    leader_elect: bool,
    own_namespace: str | None,
    lease_name: str,
    lease_seconds: int,
    profiles: Path | None,
    agent_image: str,
    tools_image: str | None,
    listen: tuple[str, int] | None,
    workers: int,
    max_concurrent_rollouts: int,
    log_level: str,
) -> None:
    """Run the Kubernetes operator. Outside a cluster it needs only KUBECONFIG.

    \b
    Examples:
      agentfolder operator
      agentfolder operator --namespace agents --listen 127.0.0.1:8080
    """
    lease_namespace = own_namespace or (namespaces[0] if namespaces else "default")
    refused = None if namespaces == (own_namespace,) else own_namespace
    # In a pod, the API server's Service has an address of the cluster's first family.
    ipv6 = ":" in os.environ.get("KUBERNETES_SERVICE_HOST", "")
    valid, invalid = profiles_in(profiles)
    options = Options(
        settings=OperatorSettings(
            valid, agent_image, refused, tools_image, ipv6, max_concurrent_rollouts, invalid
        ),
        namespaces=namespaces,
        election=Election(lease_namespace, lease_name, lease_seconds) if leader_elect else None,
        listen=listen,
        workers=workers,
    )
    start_logging(log_level)
    try:
        exit_code = asyncio.new_event_loop().run_until_complete(operate(options))
    except CannotStartError as cause:
        raise click.ClickException(str(cause)) from None
    # An orderly exit would wait for kopf's watchers, which can outlive their cancellation.
    sys.stdout.flush()
    os._exit(exit_code)
