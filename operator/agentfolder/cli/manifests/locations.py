"""The file and line in the manifests that an Agent's finding is about."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from typing import Any, NamedTuple

import yaml

from agentfolder.cli.manifests.yaml_input import YamlDocument
from agentfolder.cli.results import FileLocation
from agentfolder.folder.findings import Finding, shown_path
from agentfolder.plan.configmaps import FILES_ANNOTATION, entries_of, path_under


class ManifestField(NamedTuple):
    """One field of one object in the manifests."""

    document: YamlDocument
    steps: tuple[str | int, ...]

    def location(self, line_in_value: int | None = None) -> FileLocation:
        """The key's line, or a line of a `|` block: no other style keeps a text's own lines."""
        line, node = self.document.node_at(self.steps)
        if line_in_value and isinstance(node, yaml.ScalarNode) and node.style == "|":
            # A finding at the very end of a file lies one line past the block.
            last_line = node.end_mark.line + bool(node.end_mark.column)
            line = min(node.start_mark.line + 1 + line_in_value, last_line)
        value = self.document.value
        holder = f'{value["kind"]} "{value["metadata"].get("name") or ""}"'
        return FileLocation(self.document.file, line, holder)


_FieldsByPlace = dict[str | Finding, ManifestField]
"""The first field that gives each file or directory, or that causes a finding."""


class ConfigMapFields:
    """Finds the fields of each ConfigMap once, however many Agents share it."""

    def __init__(self) -> None:
        self._known: dict[tuple[yaml.Node, str], _FieldsByPlace] = {}

    def of(self, document: YamlDocument, directory: str) -> _FieldsByPlace:
        if (key := (document.node, directory)) not in self._known:
            entries, faults = entries_of(document.value)
            annotation = ManifestField(document, ("metadata", "annotations", FILES_ANNOTATION))
            fields = self._known[key] = dict.fromkeys(faults, annotation)
            texts = document.value.get("data") or {}
            for entry in entries:
                steps = ("data" if entry.key in texts else "binaryData", entry.key)
                _add_file(fields, path_under(directory, entry.path), ManifestField(document, steps))
        return self._known[key]


@dataclass
class FindingLocator:
    """Traces the findings of one Agent to the manifests. It does no work until it is asked."""

    agent: YamlDocument
    inline: Sequence[str]
    configmaps: Sequence[tuple[YamlDocument, str]]
    """The folder's ConfigMaps, each with the directory that it goes under."""
    configmap_fields: ConfigMapFields

    def locate(self, finding: Finding) -> FileLocation:
        if field := self._fields.get(finding) or self._fields.get(finding.path):
            return field.location(finding.line)
        # What is neither a file nor a field is the whole folder, or a file that it lacks.
        steps = tuple(_steps_to(finding.path, self.agent.value)) or ("spec", "folder")
        return ManifestField(self.agent, steps).location()

    @cached_property
    def _fields(self) -> Mapping[str | Finding, ManifestField]:
        own: _FieldsByPlace = {}
        for path in self.inline:
            _add_file(own, path, ManifestField(self.agent, ("spec", "folder", "files", path)))
        return ChainMap(own, *starmap(self.configmap_fields.of, self.configmaps))


def _add_file(fields: _FieldsByPlace, path: str, field: ManifestField) -> None:
    """Record a file, and each directory above it that has no file yet."""
    path = shown_path(path)
    while path not in fields and path not in ("", "."):
        fields[path] = field
        path = path.rpartition("/")[0]


def _steps_to(field: str, value: Any) -> Iterator[str | int]:
    """The keys and indexes in a path such as `spec.env[0].name`, as far as they are written out."""
    parts = []  # A map's key may itself hold dots.
    for part in re.findall(r"[^.\[\]]+", field):
        parts.append(part)
        step: str | int = ".".join(parts)
        if isinstance(value, list) and part.isdecimal() and int(part) < len(value):
            step = int(part)
        elif not (isinstance(value, dict) and step in value):
            continue
        yield step
        value, parts = value[step], []
