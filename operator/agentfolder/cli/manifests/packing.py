"""A folder as manifests: ConfigMaps and an Agent, or entries for kustomize's generator."""

import base64
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from agentfolder.api.base import API_VERSION, GROUP, KIND
from agentfolder.cli.errors import CommandError
from agentfolder.cli.manifests.naming import agent_name
from agentfolder.cli.output import reporting
from agentfolder.cli.results import ValidationResult
from agentfolder.folder.disk.shared import SharedDirectory, SharedFiles, real_paths_of
from agentfolder.folder.files import Folder
from agentfolder.plan.configmaps import CLIENT_SIDE_BYTES, entries_of, to_configmaps
from agentfolder.typedefs import Json

PACKED = {f"{GROUP}/packed": "true"}
AGENT_LABEL = f"{GROUP}/agent"
"""On an Agent's own ConfigMaps. A shared one lacks it, so that no agent's prune deletes it."""
SHARED_PREFIX = "shared."
_HASHED_NAME = re.compile(r"shared\..*-[0-9a-f]{10}(\.\d+)?")
# Flux would otherwise replace each ${VAR} that is meant for the agent.
NO_SUBSTITUTION = {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}
# kustomize reads its own JSON as YAML, which takes U+0085 for a line break and forbids the rest.
_LOST_IN_KUSTOMIZE = re.compile("[\x7f-\x9f\ufffe\uffff]")
# It writes other lines as a block, which it cannot read back if they start with a tab.
_QUOTED_BY_KUSTOMIZE = re.compile(" [\n\u2028\u2029]| \\Z|[^\t\n -\ufefe\uff00-\ufffd]")


class PackedDirectory(NamedTuple):
    """The ConfigMaps of a folder's own directory, or of a shared one."""

    source: SharedDirectory
    configmaps: list[Json]

    @property
    def names(self) -> list[str]:
        return [configmap["metadata"]["name"] for configmap in self.configmaps]

    def is_other_version_among(self, names: Collection[str]) -> bool:
        """Whether some of the names have a hash, and none is that of these files."""
        return any(map(_HASHED_NAME.fullmatch, names)) and self.names[0] not in names


def require_valid(result: ValidationResult, outcome: str) -> None:
    reporting.note_findings(result)
    if not result.valid:
        raise CommandError(f"{result.subject} has errors, so {outcome}")


def parts_of(
    result: ValidationResult, name: str, namespace: str | None, *, kustomize: bool = False
) -> list[PackedDirectory]:
    """A valid folder's own files, and then each shared directory."""
    shared = real_paths_of(result.shared)
    files = {path: content for path, content in result.folder.files.items() if path not in shared}
    own = configmaps_for(result.folder._replace(files=files), name, namespace)
    return [
        PackedDirectory(SharedDirectory(Path(result.subject), ""), own),
        *shared_parts(result.shared, namespace, kustomize=kustomize),
    ]


def shared_parts(
    shared: Sequence[SharedFiles], namespace: str | None, *, kustomize: bool = False
) -> list[PackedDirectory]:
    """Each name ends in a hash of the files, which kustomize adds by itself.

    So an edit makes a new ConfigMap, and the Agents that are not yet packed again keep the one
    that has their `folder.digest`.
    """
    parts = []
    for source, folder, *_ in shared:
        if kustomize:
            name = _generator_name(source.directory, [each.source.directory for each in shared])
        else:
            name = f"{shared_stem(source.directory)}-{folder.digest().partition(':')[2][:10]}"
        parts.append(PackedDirectory(source, _labelled(folder, name, namespace, PACKED)))
    return parts


def shared_stem(directory: Path) -> str:
    """It has a dot and then a letter, unlike the name of any Agent's own ConfigMap."""
    return SHARED_PREFIX + agent_name(os.path.basename(os.path.realpath(directory)))


def _generator_name(directory: Path, among: Sequence[Path]) -> str:
    """Directories with one name get a number, which follows the order of their paths."""
    stem = shared_stem(directory)
    namesakes = sorted({os.path.realpath(each) for each in among if shared_stem(each) == stem})
    number = namesakes.index(os.path.realpath(directory)) + 1
    return stem if number == 1 else f"{stem}.no{number}"


def distinct_configmaps(parts: Sequence[PackedDirectory]) -> list[Json]:
    """A directory that is laid in at two paths is there once."""
    return list({c["metadata"]["name"]: c for part in parts for c in part.configmaps}.values())


def configmaps_for(folder: Folder, name: str, namespace: str | None) -> list[Json]:
    return _labelled(folder, name, namespace, PACKED | {AGENT_LABEL: name})


def _labelled(folder: Folder, name: str, namespace: str | None, labels: Json) -> list[Json]:
    max_bytes = CLIENT_SIDE_BYTES
    if any(map(_kustomize_problem, folder.files.values())):
        max_bytes = max_bytes * 3 // 4  # leaves room for base64
    configmaps = to_configmaps(folder, name, max_bytes)
    for configmap in configmaps:
        _encode_for_kustomize(configmap)
        metadata = configmap["metadata"]
        annotations = metadata.get("annotations", {}) | NO_SUBSTITUTION
        configmap["metadata"] = _identity(metadata["name"], namespace) | {
            "labels": labels,
            "annotations": annotations,
        }
    return configmaps


def _kustomize_problem(content: bytes) -> str | None:
    """Why kustomize would change or refuse a file that it takes for text, and the fix."""
    try:
        text = content.decode()
    except UnicodeDecodeError:
        return None
    if found := _LOST_IN_KUSTOMIZE.search(text):
        line = text.count("\n", 0, found.start()) + 1
        return f"line {line} holds the character U+{ord(found[0]):04X}; remove it"
    if text.startswith("\t") and "\n" in text and not _QUOTED_BY_KUSTOMIZE.search(text):
        return "it starts with a tab; remove the tab"
    return None


def _encode_for_kustomize(configmap: Json) -> None:
    """Moves each text that would not survive kustomize to `binaryData`."""
    for key, text in list(configmap.get("data", {}).items()):
        if _kustomize_problem(content := text.encode()):
            configmap.setdefault("binaryData", {})[key] = base64.b64encode(content).decode()
            del configmap["data"][key]
    if configmap.get("data") == {}:
        del configmap["data"]


def references_to(parts: Sequence[PackedDirectory]) -> list[Json]:
    """The list for `spec.folder.configMaps`."""
    return [
        {"name": name} | ({"path": part.source.path} if part.source.path else {})
        for part in parts
        for name in part.names
    ]


def agent_for(
    name: str, namespace: str | None, references: list[Json], digest: str, settings: Json
) -> Json:
    folder = {"configMaps": references, "digest": digest, **settings.get("folder", {})}
    return {
        "apiVersion": API_VERSION,
        "kind": KIND,
        "metadata": _identity(name, namespace),
        "spec": {"folder": folder} | {k: v for k, v in settings.items() if k != "folder"},
    }


def generator_for(parts: Sequence[PackedDirectory]) -> Json:
    entries = (_generator_entry(p.source.directory, each) for p in parts for each in p.configmaps)
    return {"configMapGenerator": list({entry["name"]: entry for entry in entries}.values())}


def _generator_entry(directory: Path, configmap: Json) -> Json:
    entries, _ = entries_of(configmap)
    sources = {entry.key: (directory / entry.path).as_posix() for entry in entries}
    if unreadable := [path for path in sources.values() if "=" in path]:
        raise CommandError(f'kustomize cannot read a path with "=" in it; rename {unreadable[0]}')
    for entry in entries:
        if problem := _kustomize_problem(entry.content):
            raise CommandError(
                f"kustomize's generator cannot carry {sources[entry.key]}, as {problem}, "
                "or pack without --kustomize and list the output under resources"
            )
    metadata = configmap["metadata"]
    return _identity(metadata["name"], metadata.get("namespace")) | {
        "files": [f"{key}={path}" for key, path in sources.items()],
        "options": {"labels": metadata["labels"], "annotations": metadata["annotations"]},
    }


def _identity(name: str, namespace: str | None) -> Json:
    return {"name": name, "namespace": namespace} if namespace else {"name": name}
