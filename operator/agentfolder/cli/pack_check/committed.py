"""The Agents and ConfigMaps of a committed file: an output of `pack`, or a kustomization."""

import base64
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from agentfolder.cli.errors import CommandError
from agentfolder.cli.manifests.packing import SHARED_PREFIX
from agentfolder.cli.manifests.reading import read_manifests
from agentfolder.cli.manifests.yaml_input import YamlDocument, read_documents
from agentfolder.folder.limits import MAX_FILE_BYTES
from agentfolder.plan.agent import value_at
from agentfolder.plan.configmaps import FILES_ANNOTATION, entries_of
from agentfolder.typedefs import Json

KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_MISSING = b"\0the generator lists a file that is not there"


@dataclass(frozen=True)
class CommittedConfigMap:
    """A ConfigMap as a file holds it, or as kustomize would generate it."""

    body: Json
    file: Path
    sources: Mapping[str, Path] | None = None
    """The file that its generator lists for each key; None if it is written out."""

    @property
    def name(self) -> str:
        return str(self.body["metadata"]["name"])

    def lists_files_of(self, directory: Path) -> bool:
        return os.path.realpath(directory) in self.directories

    @cached_property
    def directories(self) -> frozenset[str]:
        """The real path of every directory above a file that its generator lists."""
        parents = {each.parent for each in (self.sources or {}).values()}
        real = (Path(os.path.realpath(parent)) for parent in parents)
        return frozenset(str(above) for each in real for above in (each, *each.parents))

    def shared_directory(self) -> Path | None:
        """The directory for which `pack` wrote this generator, if that is a shared one."""
        if not (self.sources and self.name.startswith(SHARED_PREFIX)):
            return None
        tops = {
            self.sources[entry.key].joinpath(*[".."] * len(Path(entry.path).parts))
            for entry in entries_of(self.body)[0]
        }
        first, *others = set(map(os.path.normpath, tops))
        return None if others else Path(first)


class Committed(NamedTuple):
    """What a file holds, together with the local resources that it lists."""

    file: Path
    agents: list[YamlDocument]
    configmaps: list[CommittedConfigMap]
    by_name: dict[tuple[str, str | None], CommittedConfigMap]
    """The first with each name: in each namespace, and under None in any."""

    def configmap(self, name: str, namespace: str) -> CommittedConfigMap | None:
        return self.by_name.get((name, namespace)) or self.by_name.get((name, None))


def read_committed(path: Path) -> Committed:
    """`path` is a file, or a directory with a kustomization."""
    if not (file := _file_at(path)):
        raise CommandError(f"{path} is no file and has no kustomization.yaml; name the file")
    committed = Committed(file, [], [], {})
    _collect(file, committed, set())
    for each in committed.configmaps:
        for namespace in (each.body["metadata"].get("namespace", ""), None):
            committed.by_name.setdefault((each.name, namespace), each)
    return committed


def _file_at(path: Path) -> Path | None:
    return next(filter(os.path.isfile, (path, *(path / n for n in KUSTOMIZATION_NAMES))), None)


def _collect(file: Path, committed: Committed, seen: set[str]) -> None:
    seen.add(os.path.realpath(file))
    match read_documents(str(file)):
        case [YamlDocument(value=dict(kustomization))] if _is_kustomization(file, kustomization):
            # Those of a base come first, since an overlay may replace its files on purpose.
            for resource in _local_resources(file.parent, kustomization):
                if os.path.realpath(resource) not in seen:
                    _collect(resource, committed, seen)
            committed.configmaps.extend(_generated(file, kustomization))
        case _:
            agents, others = read_manifests([str(file)], "")
            committed.agents.extend(each for each in agents if references_of(each))
            bodies = (each.value for each in others if each.value["kind"] == "ConfigMap")
            committed.configmaps.extend(CommittedConfigMap(body, file) for body in bodies)


def _is_kustomization(file: Path, document: Json) -> bool:
    return file.name in KUSTOMIZATION_NAMES or "configMapGenerator" in document


def _local_resources(directory: Path, kustomization: Json) -> Iterator[Path]:
    for field in ("resources", "bases", "components"):
        for resource in _listed(kustomization.get(field), str):
            if file := _file_at(Path(os.path.normpath(directory / resource))):
                yield file


def _generated(file: Path, kustomization: Json) -> Iterator[CommittedConfigMap]:
    for generator in _listed(kustomization.get("configMapGenerator"), dict):
        sources = {}
        for item in _listed(generator.get("files"), str):
            key, _, path = item.rpartition("=")
            sources[key or os.path.basename(path)] = file.parent / path
        metadata = {field: str(generator.get(field) or "") for field in ("name", "namespace")}
        body = {
            "kind": "ConfigMap",
            "metadata": metadata | {"annotations": _files_annotation(generator, kustomization)},
            "binaryData": {key: base64.b64encode(_content(path)) for key, path in sources.items()},
        }
        yield CommittedConfigMap(body, file, sources)


def _files_annotation(generator: Json, kustomization: Json) -> Json:
    for annotations in (
        kustomization.get("commonAnnotations"),
        value_at(generator, "options.annotations"),
        value_at(kustomization, "generatorOptions.annotations"),
    ):
        if isinstance(annotations, dict) and FILES_ANNOTATION in annotations:
            return {FILES_ANNOTATION: str(annotations[FILES_ANNOTATION])}
    return {}


def _content(path: Path) -> bytes:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return _MISSING
    with path.open("rb") as file:
        return file.read(MAX_FILE_BYTES + 1)


def references_of(agent: YamlDocument) -> list[tuple[str, str]]:
    """The name of each ConfigMap of an Agent's folder, and the directory that it goes under."""
    listed = _listed(value_at(agent.value, "spec.folder.configMaps"), dict)
    return [(str(each.get("name")), str(each.get("path") or "").rstrip("/")) for each in listed]


def _listed(value: object, kind: type) -> list[Any]:
    """The items of one type. Others are for kustomize or the API server to refuse."""
    return [item for item in value if isinstance(item, kind)] if isinstance(value, list) else []
