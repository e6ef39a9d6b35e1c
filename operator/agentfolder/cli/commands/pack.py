"""`agentfolder pack`: turn a folder into ConfigMaps and an Agent."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import click

from agentfolder.api.base import DNS_LABEL, without_nulls
from agentfolder.api.model import ModelApi
from agentfolder.api.schema import NAME_RULE
from agentfolder.cli.manifests import packing
from agentfolder.cli.manifests.naming import agent_name, directory_name
from agentfolder.cli.manifests.values import check_spec, read_spec
from agentfolder.cli.manifests.yaml_output import print_documents
from agentfolder.cli.options import FOLDER, folder_options, with_option
from agentfolder.cli.output import reporting
from agentfolder.cli.output.terminal import note, one_line
from agentfolder.cli.pack_check.checking import FolderCheck, check_shared
from agentfolder.cli.pack_check.committed import read_committed
from agentfolder.cli.results import ValidationResult, validate_directory, validate_shared
from agentfolder.folder.disk.shared import SharedDirectory, SharedFiles, read_shared
from agentfolder.folder.files import Folder
from agentfolder.folder.formats.agent_files import PERSONAL_FILES
from agentfolder.folder.requirements import Runtime
from agentfolder.plan.agent import value_at
from agentfolder.plan.configmaps import needs_server_side
from agentfolder.typedefs import Json

DEFAULT_KEY = "apiKey"


@click.command("pack")
@click.argument("directory", metavar="DIR", type=FOLDER)
@click.option("--name", metavar="NAME", help="The Agent's name.  [default: the folder's]")
@click.option("-n", "--namespace", metavar="NAME", help="Write this namespace into the objects.")
@click.option("--model", metavar="NAME", help="The model's name.")
@click.option("--base-url", metavar="URL", help="The model's API, usually ending in /v1.")
@click.option(
    "--api-key-secret",
    metavar="NAME[:KEY]",
    help=f"The Secret that holds the model's API key.  [default KEY: {DEFAULT_KEY}]",
)
@click.option(
    "--api",
    type=click.Choice(get_args(ModelApi)),
    help="The model's wire format.  [default: openai]",
)
@click.option(
    "--check-model",
    is_flag=True,
    help="Have each new pod try the model, so that a wrong key or name keeps the old pods.",
)
@click.option(
    "--test",
    is_flag=True,
    help="Have each new revision pass the folder's test cases before it takes traffic.",
)
@click.option(
    "--values",
    metavar="SPEC.yaml",
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
    help="The rest of the Agent's spec, such as env and permissions. Flags win over it.",
)
@folder_options
@with_option
@click.option("--kustomize", is_flag=True, help="Print a configMapGenerator that lists the files.")
@click.option(
    "--omit-shared",
    is_flag=True,
    help="Refer to the ConfigMaps of --with, and leave them to another file.",
)
@click.option(
    "--shared",
    "only_shared",
    is_flag=True,
    help="DIR is a shared directory. Print only its ConfigMaps.",
)
@click.option(
    "--check",
    metavar="FILE",
    type=click.Path(exists=True, path_type=Path),
    help="Fail unless FILE, an earlier output or a kustomization, has the files of DIR.",
)
def command(
    directory: Path,
    name: str | None,
    namespace: str | None,
    model: str | None,
    base_url: str | None,
    api_key_secret: str | None,
    api: ModelApi | None,
    check_model: bool,
    test: bool,
    values: str | None,
    format: str | None,
    entry: str | None,
    shared: tuple[SharedDirectory, ...],
    kustomize: bool,
    omit_shared: bool,
    only_shared: bool,
    check: Path | None,
) -> None:
    """Print the folder DIR as ConfigMaps, and an Agent that runs them.

    A folder with errors is refused. What the folder needs is listed on standard error; no
    permission is granted unless --values grants it. Of a code repository with a Claude Code
    project in it, only the agent's files are taken.

    \b
    Examples:
      agentfolder pack helper --model my-model --base-url https://llm.example.com/v1 \\
        --api-key-secret llm --check-model | kubectl apply -f -
      agentfolder pack helper -n agents --values spec.yaml > deploy/helper.yaml
      agentfolder pack agent --kustomize >> kustomization.yaml
      agentfolder pack helper --with shared/tone:skills/tone --check deploy/helper.yaml
    """
    _check_names(name, namespace)
    has_spec = any((model, base_url, api_key_secret, api, check_model, test, values))
    if only_shared:
        if has_spec or any((name, format, entry, shared, omit_shared)):
            raise click.UsageError("--shared packs no agent; it takes -n, --kustomize and --check")
        _pack_shared(directory, namespace, check, kustomize=kustomize)
        return
    if omit_shared and not shared:
        raise click.UsageError("--omit-shared needs --with, which says what the Agent refers to")
    if kustomize and has_spec:
        raise click.UsageError("--kustomize writes no Agent; put the model and values in your own")
    flags = {
        "folder": {"format": format, "entry": entry},
        "model": {
            "name": model,
            "baseURL": base_url,
            "apiKeySecretRef": _secret_key_ref(api_key_secret),
            "api": api,
            "check": check_model or None,
        },
    }
    settings = _settings(values, flags)
    if test:
        settings.setdefault("tests", {})
    added = [read_shared(each) for each in shared]
    if check:
        committed, chosen = read_committed(check), settings.get("folder", {})
        FolderCheck(committed, directory, added, name, namespace, chosen, values, omit_shared).run()
        click.echo(one_line(f"{committed.file} matches {directory}"))
        return
    result = _validate(directory, name, settings, added)
    name = name or agent_name(result.report.name)
    _print_agent(result, name, namespace, settings, kustomize=kustomize, omit_shared=omit_shared)


def _print_agent(
    result: ValidationResult,
    name: str,
    namespace: str | None,
    settings: Json,
    *,
    kustomize: bool,
    omit_shared: bool,
) -> None:
    parts = packing.parts_of(result, name, namespace, kustomize=kustomize)
    printed, references = parts[:1] if omit_shared else parts, packing.references_to(parts)
    configmaps = packing.distinct_configmaps(printed)
    if kustomize:
        print_documents([packing.generator_for(printed)])
        _note_folder_fields(references, settings)
    else:
        agent = packing.agent_for(name, namespace, references, result.report.digest, settings)
        print_documents([*configmaps, agent])
    for line in _notes(result, configmaps, None if kustomize else settings):
        note(line)


def _pack_shared(
    directory: Path, namespace: str | None, check: Path | None, *, kustomize: bool
) -> None:
    shared = read_shared(SharedDirectory(directory, ""))
    packing.require_valid(validate_shared(shared), "nothing was packed")
    if check:
        check_shared(committed := read_committed(check), shared)
        click.echo(one_line(f"{committed.file} matches {directory}"))
        return
    [part] = packing.shared_parts([shared], namespace, kustomize=kustomize)
    print_documents([packing.generator_for([part])] if kustomize else part.configmaps)
    for line in _file_notes(shared.left_out, shared.folder, part.configmaps):
        note(line)


def _note_folder_fields(references: list[Json], settings: Json) -> None:
    """What to write into an Agent that `pack` does not print."""
    names = ", ".join(" with the path ".join(each.values()) for each in references)
    note(f"note: list {names} in the Agent's spec.folder.configMaps")
    for field, value in settings.get("folder", {}).items():
        note(f"note: set spec.folder.{field} to {value}")


def _check_names(name: str | None, namespace: str | None) -> None:
    if name is not None and not NAME_RULE.holds(name):
        problem = f"{NAME_RULE.message}, such as {agent_name(name)}"
        raise click.BadParameter(problem, param_hint="--name")
    if namespace and not (re.fullmatch(DNS_LABEL, namespace) and len(namespace) <= 63):
        raise click.BadParameter("use lower-case letters, digits and -", param_hint="--namespace")


def _secret_key_ref(reference: str | None) -> Json | None:
    name, _, key = (reference or "").partition(":")
    return {"name": name, "key": key or DEFAULT_KEY} if reference else None


def _settings(file: str | None, flags: Json) -> Json:
    """All of the spec but the folder's files, checked against the schema."""
    settings = read_spec(file) if file else {}
    for section, fields in without_nulls(flags).items():
        if fields and isinstance(given := settings.get(section, {}), dict):
            settings[section] = given | fields
    check_spec(settings, "the flags and --values do not make a valid Agent")
    return settings


def _validate(
    directory: Path, name: str | None, settings: Json, shared: list[SharedFiles]
) -> ValidationResult:
    folder = settings.get("folder", {})
    result = validate_directory(
        directory,
        format=folder.get("format"),
        entry=folder.get("entry"),
        runtime=Runtime(settings.get("runtime", {}).get("type", Runtime.BUILTIN)),
        default_name=name or agent_name(directory_name(directory)),
        mcp_servers=value_at(settings, "mcp.servers"),
        shared=shared,
    )
    packing.require_valid(result, "nothing was packed")
    return result


def _file_notes(left_out: str, folder: Folder, configmaps: list[Json]) -> Iterator[str]:
    if left_out:
        yield f"note: {left_out}"
    for path in filter(folder.files.__contains__, PERSONAL_FILES):
        yield f"note: your personal {path} is packed; check that it holds no secret"
    for configmap in filter(needs_server_side, configmaps):
        yield (
            f"note: ConfigMap {configmap['metadata']['name']} holds a file that is too large for "
            "a plain apply; use kubectl apply --server-side"
        )


def _notes(
    result: ValidationResult, configmaps: list[Json], settings: Json | None
) -> Iterator[str]:
    yield from _file_notes(result.report.left_out, result.folder, configmaps)
    requirements = result.report.requirements
    has_model = requirements.names_model or requirements.own_image or settings is None
    if not (has_model or {"name", "baseURL"} <= (settings or {}).get("model", {}).keys()):
        yield "note: give --model and --base-url, unless the Agent's profile names the model"
    if needs := list(reporting.need_lines(_still_needed(result, settings or {}))):
        verb = "needs" if needs[0].lstrip().startswith("needs") else "can use"
        yield f"note: the folder {verb} more than this output gives. Set it in the Agent's spec:"
        yield from needs


def _still_needed(result: ValidationResult, settings: Json) -> ValidationResult:
    given = {variable["name"] for variable in settings.get("env", [])}
    needs = result.report.requirements
    of_model = () if "name" in settings.get("model", {}) else needs.model_variables
    rest = needs._replace(
        permissions=tuple(n for n in needs.permissions if not value_at(settings, n.permission)),
        variables=tuple(n for n in (*needs.variables, *of_model) if n.name not in given),
        model_variables=(),
        own_image=needs.own_image and "image" not in settings.get("runtime", {}),
    )
    return result._replace(report=result.report._replace(requirements=rest))
