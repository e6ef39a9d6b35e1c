"""Validation of manifests with the operator's own plan, with findings traced to their lines."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from agentfolder import __version__
from agentfolder.api.profile import Profile, ProfileError, load_profiles
from agentfolder.cli.errors import CommandError
from agentfolder.cli.manifests.folder_checks import FolderChecks
from agentfolder.cli.manifests.locations import ConfigMapFields, FindingLocator
from agentfolder.cli.manifests.reading import SourceIndex, read_manifests
from agentfolder.cli.manifests.yaml_input import STANDARD_INPUT, YamlDocument, read_map
from agentfolder.cli.output.terminal import note
from agentfolder.cli.results import ValidationResult
from agentfolder.folder.files import Folder
from agentfolder.folder.report import Report
from agentfolder.plan.agent import DEFAULT_IMAGE, OperatorSettings, value_at
from agentfolder.plan.checks.references import Source
from agentfolder.plan.preview import Preview, preview_among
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
) -> Iterator[ValidatedAgent]:
    """The files are read at once, and each Agent is planned when it is asked for."""
    chart_values = read_map(profiles) if profiles else {}
    settings = OperatorSettings(
        _profiles_in(chart_values, profiles),
        image,
        tools_image=tools_image or _tools_image_in(chart_values),
    )
    manifests = read_manifests(files, namespace or "default")
    if not manifests.agents:
        named = ", ".join("standard input" if file == STANDARD_INPUT else file for file in files)
        raise CommandError(
            f"found no Agent in {named}; for an agent's folder, use validate without -f"
        )
    return map(_Validator(manifests.others, settings).validate, manifests.agents)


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


class _Validator:
    """Holds what Agents share, so that each costs only what is its own."""

    def __init__(self, others: Iterable[YamlDocument], settings: OperatorSettings) -> None:
        self._sources, self._settings = SourceIndex(others), settings
        self._folders, self._fields = FolderChecks(), ConfigMapFields()

    def validate(self, agent: YamlDocument) -> ValidatedAgent:
        def find(source: Source) -> Json | None:
            document = self._sources.find(agent, source.kind, source.name)
            return document.value if document else None

        planned = preview_among(agent.value, find, self._settings, self._folders.check)
        report = planned.plan.folder.report if planned.plan else None
        spec = agent.value["spec"]["folder"] if report else {}
        inline = [path for path, text in (spec.get("files") or {}).items() if text is not None]
        configmaps = [
            (document, reference.get("path") or "")
            for reference in spec.get("configMaps") or ()
            if (document := self._sources.find(agent, "ConfigMap", reference["name"]))
        ]
        metadata = agent.value["metadata"]
        result = ValidationResult(
            subject=f"{metadata['namespace']}/{metadata.get('name') or '(no name)'}",
            findings=planned.findings,
            folder=self._files_with_findings(planned, (each.value for each, _ in configmaps)),
            report=report or Report(None, "", "", ()),
            locate=FindingLocator(agent, inline, configmaps, self._fields).locate,
            unchecked=tuple(source.name for source in planned.unchecked),
        )
        return ValidatedAgent(result, planned.objects + planned.test_objects)

    def _files_with_findings(self, planned: Preview, configmaps: Iterable[Json]) -> Folder:
        """Excerpts need no others, and the results of all Agents are held at once."""
        if not (planned.plan and planned.plan.folder.report):
            return Folder({})
        by_name = {each["metadata"]["name"]: each for each in configmaps}
        files = self._folders.files(planned.plan.workload.agent, by_name).files
        return Folder({f.path: files[f.path] for f in planned.findings if f.path in files})
