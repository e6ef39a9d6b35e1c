"""Validation of manifests with the operator's own plan, with findings traced to their lines."""

from collections.abc import Sequence
from typing import NamedTuple

from agentfolder import __version__
from agentfolder.api.profile import Profile, ProfileError, load_profiles
from agentfolder.cli.errors import CommandError
from agentfolder.cli.manifests.locations import FindingLocator
from agentfolder.cli.manifests.reading import read_manifests
from agentfolder.cli.manifests.yaml_input import YamlDocument, read_map
from agentfolder.cli.output.terminal import note
from agentfolder.cli.results import ValidationResult
from agentfolder.folder.report import Report
from agentfolder.plan.agent import DEFAULT_IMAGE, OperatorSettings, value_at
from agentfolder.plan.configmaps import from_configmaps
from agentfolder.plan.preview import preview
from agentfolder.typedefs import Json


class ValidatedAgent(NamedTuple):
    """One Agent's findings, and the objects that the operator would apply for it."""

    result: ValidationResult
    objects: tuple[Json, ...]


def validate_manifests(
    files: Sequence[str],
    namespace: str | None,
    profiles: str | None,
    tools_image: str | None,
    image: str = DEFAULT_IMAGE,
) -> list[ValidatedAgent]:
    chart_values = read_map(profiles) if profiles else {}
    settings = OperatorSettings(
        _profiles_in(chart_values, profiles),
        image,
        tools_image=tools_image or _tools_image_in(chart_values),
    )
    manifests = read_manifests(files, namespace or "default")
    if not manifests.agents:
        named = ", ".join("standard input" if file == "-" else file for file in files)
        raise CommandError(
            f"found no Agent in {named}; for an agent's folder, use validate without -f"
        )
    return [
        _validate_agent(agent, manifests.sources_for(agent), settings) for agent in manifests.agents
    ]


def _tools_image_in(chart_values: Json) -> str | None:
    """The chart's toolsImage, put together as the chart does it."""
    match chart_values.get("toolsImage"):
        case str(reference):
            return reference
        case {"repository": str(repository), **rest} if repository:
            digest = f"@{rest['digest']}" if rest.get("digest") else ""
            tag = rest.get("tag") or value_at(chart_values, "image.tag") or __version__
            return f"{repository}:{tag}{digest}"
    return None


def _profiles_in(given: Json, file: str | None) -> dict[str, Profile]:
    parts = {key for value in given.values() if isinstance(value, dict) for key in value}
    is_bare = not given.keys() & {"profiles", "toolsImage"} and parts & Profile.model_fields.keys()
    if given and not is_bare and "profiles" not in given:
        note(f"note: {file} has no profiles, so only the default one exists")
    try:
        return load_profiles(given if is_bare else given.get("profiles"))
    except ProfileError as problem:
        raise CommandError(f"{file} is not valid:\n{problem}") from None


def _validate_agent(
    agent: YamlDocument, others: list[YamlDocument], settings: OperatorSettings
) -> ValidatedAgent:
    planned = preview(agent.value, (other.value for other in others), settings)
    report = planned.plan.folder.report if planned.plan else None
    spec = agent.value["spec"]["folder"] if report else {}
    inline = {path: text for path, text in (spec.get("files") or {}).items() if text is not None}
    configmaps = _configmaps_of(spec, others)
    folder, _ = from_configmaps(((each.value, under) for each, under in configmaps), inline)
    metadata = agent.value["metadata"]
    result = ValidationResult(
        subject=f"{metadata['namespace']}/{metadata.get('name') or '(no name)'}",
        findings=planned.findings,
        folder=folder,
        report=report or Report(None, "", "", ()),
        locate=FindingLocator(agent, inline, configmaps).locate,
        unchecked=tuple(source.name for source in planned.unchecked),
    )
    return ValidatedAgent(result, planned.objects + planned.test_objects)


def _configmaps_of(folder: Json, others: list[YamlDocument]) -> list[tuple[YamlDocument, str]]:
    """The ConfigMaps that a `spec.folder` names, each with the directory that it goes under."""
    by_name = {o.value["metadata"]["name"]: o for o in others if o.value["kind"] == "ConfigMap"}
    return [
        (by_name[reference["name"]], reference.get("path") or "")
        for reference in folder.get("configMaps") or ()
        if reference["name"] in by_name
    ]
