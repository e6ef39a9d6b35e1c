"""The Agents, ConfigMaps and Secrets among the files that -f names."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import yaml

from agentfolder.api.base import GROUP, KIND
from agentfolder.cli.errors import LineError
from agentfolder.cli.manifests.yaml_input import YamlDocument, read_documents
from agentfolder.cli.output.terminal import note
from agentfolder.plan.configmaps import values_of
from agentfolder.typedefs import Json

MAX_CONFIGMAP_BYTES = 1024 * 1024


class Manifests(NamedTuple):
    """The objects that were read, each with its file and lines."""

    agents: list[YamlDocument]
    others: list[YamlDocument]
    """Well-formed ConfigMaps and Secrets."""


class SourceIndex:
    """The ConfigMaps and Secrets by name. Of several with one name, the last counts."""

    def __init__(self, others: Iterable[YamlDocument]) -> None:
        self._documents: dict[tuple[str | None, str, str, str], YamlDocument] = {}
        for each in others:
            kind, metadata = each.value["kind"], each.value["metadata"]
            for file in (each.file, None):
                self._documents[file, metadata["namespace"], kind, metadata["name"]] = each

    def find(self, agent: YamlDocument, kind: str, name: str) -> YamlDocument | None:
        """The one in an Agent's namespace. That of its own file comes first."""
        key = (agent.value["metadata"]["namespace"], kind, name)
        return self._documents.get((agent.file, *key)) or self._documents.get((None, *key))


def read_manifests(sources: Iterable[str], namespace: str) -> Manifests:
    """Read files and directories. An object that names no namespace gets the given one."""
    manifests = Manifests([], [])
    for file in (file for source in sources for file in _files_in(source)):
        for document in _objects_in(read_documents(file)):
            if _is_agent(document):
                manifests.agents.append(_with_namespace(document, namespace))
            elif _is_readable_source(document):
                manifests.others.append(_with_namespace(document, namespace))
    return manifests


def _files_in(source: str) -> Iterator[str]:
    if not os.path.isdir(source):
        yield source
        return
    for directory, subdirectories, names in os.walk(source):
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
        if "Chart.yaml" in names:
            note(f"note: skipped the chart {directory}; pipe helm template to -f - instead")
            subdirectories.clear()
            continue
        if "kustomization.yaml" in names:
            note(f"note: {directory} is read as plain files; to build it, pipe kubectl kustomize")
        for name in sorted(names):
            if name.lower().endswith((".yaml", ".yml", ".json")) and not name.startswith("."):
                yield os.path.join(directory, name)


def _objects_in(documents: Iterable[YamlDocument]) -> Iterator[YamlDocument]:
    for document in documents:
        match document.value:
            case {"kind": str(kind), "items": list(items)} if kind.endswith("List"):
                nodes = (document.node_at(("items", index))[1] for index in range(len(items)))
                yield from _objects_in(
                    map(YamlDocument, items, [document.file] * len(items), nodes)
                )
            case dict():
                _require_one_object(document)
                yield document


def _require_one_object(document: YamlDocument) -> None:
    """Of two outputs of `pack` that are joined without `---`, one object would be lost."""
    pairs = document.node.value if isinstance(document.node, yaml.MappingNode) else ()
    kinds = [value for key, value in pairs if key.value == "kind"]
    if kinds and kinds[0].value != kinds[-1].value:
        message = "a second object starts here, and would replace the first; put --- between them"
        raise LineError(document.file, kinds[-1].start_mark.line + 1, message)


def _is_agent(document: YamlDocument) -> bool:
    """Whether it is our Agent: other projects have that kind too, in groups of their own."""
    group, _, version = str(document.value.get("apiVersion", "")).partition("/")
    kind = document.value.get("kind")
    if group == GROUP and kind != KIND:
        raise _field_error(document, ("kind",), f"must be {KIND}")
    return kind == KIND and (group.lower() == GROUP or not version)


def _is_readable_source(document: YamlDocument) -> bool:
    """Whether it is a ConfigMap or a Secret whose values can be read.

    A Secret that is encrypted, or waits for substitution, is taken on trust like any other.
    """
    kind = document.value.get("kind")
    if kind not in ("ConfigMap", "Secret"):
        return False
    fault = next(_faults(document.value), None)
    if fault and kind == "ConfigMap":
        raise _field_error(document, *fault)
    return not fault and "sops" not in document.value


def _faults(source: Json) -> Iterator[tuple[tuple[str, ...], str]]:
    """What the API server would refuse in a ConfigMap or a Secret. Only the first is reliable."""
    metadata = source.get("metadata")
    if not (isinstance(metadata, dict) and isinstance(metadata.get("name"), str)):
        yield ("metadata", "name"), "must be text"
        return
    yield from _text_map_faults(("metadata", "annotations"), metadata.get("annotations"))
    for field in ("data", "binaryData", "stringData"):
        yield from _text_map_faults((field,), source.get(field))
        for key in source.get(field) or ():
            if not re.fullmatch(r"(?!\.\.|\.$)[-._a-zA-Z0-9]{1,253}", key):
                yield (field, key), "is not a valid key; write __ for /, or use agentfolder pack"
    try:
        if sum(map(len, values_of(source).values())) > MAX_CONFIGMAP_BYTES:
            yield ("data",), "is over 1 MiB; agentfolder pack splits a folder"
    except ValueError:
        yield ("binaryData",), "must hold base64"


def _text_map_faults(path: tuple[str, ...], value: object) -> Iterator[tuple[tuple[str, ...], str]]:
    if isinstance(value, dict):
        wrong = [key for key, text in value.items() if not isinstance(text, str | None)]
        yield from (((*path, key), "must be text; put it in quotes, or after a |") for key in wrong)
    elif value is not None:
        yield path, "must be a map"


def _with_namespace(document: YamlDocument, namespace: str) -> YamlDocument:
    metadata = document.value.get("metadata")
    metadata = metadata if isinstance(metadata, dict) else {}
    own = metadata.get("namespace") or namespace
    if not isinstance(own, str):
        raise _field_error(document, ("metadata", "namespace"), "must be text; put it in quotes")
    return document._replace(value=document.value | {"metadata": metadata | {"namespace": own}})


def _field_error(document: YamlDocument, path: tuple[str, ...], problem: str) -> LineError:
    return LineError(document.file, document.node_at(path)[0], f"{'.'.join(path)} {problem}")
