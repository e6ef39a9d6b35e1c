"""A folder as manifests: ConfigMaps and an Agent, or entries for kustomize's generator."""

import base64
import re
from pathlib import Path

from agentfolder.api.base import API_VERSION, KIND
from agentfolder.cli.errors import CommandError
from agentfolder.folder.files import Folder
from agentfolder.plan.configmaps import CLIENT_SIDE_BYTES, entries_of, to_configmaps
from agentfolder.typedefs import Json

# Flux would otherwise replace each ${VAR} that is meant for the agent.
NO_SUBSTITUTION = {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}
# kustomize reads its own JSON as YAML, which takes U+0085 for a line break and forbids the rest.
_LOST_IN_KUSTOMIZE = re.compile("[\x7f-\x9f\ufffe\uffff]")
# It writes other lines as a block, which it cannot read back if they start with a tab.
_QUOTED_BY_KUSTOMIZE = re.compile(" [\n\u2028\u2029]| \\Z|[^\t\n -\ufefe\uff00-\ufffd]")


def configmaps_for(folder: Folder, name: str, namespace: str | None) -> list[Json]:
    max_bytes = CLIENT_SIDE_BYTES
    if any(map(_kustomize_problem, folder.files.values())):
        max_bytes = max_bytes * 3 // 4  # leaves room for base64
    configmaps = to_configmaps(folder, name, max_bytes)
    for configmap in configmaps:
        _encode_for_kustomize(configmap)
        metadata = configmap["metadata"]
        annotations = metadata.get("annotations", {}) | NO_SUBSTITUTION
        configmap["metadata"] = _identity(metadata["name"], namespace) | {
            "annotations": annotations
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


def agent_for(
    name: str, namespace: str | None, configmaps: list[Json], digest: str, settings: Json
) -> Json:
    references = [{"name": configmap["metadata"]["name"]} for configmap in configmaps]
    folder = {"configMaps": references, "digest": digest, **settings.get("folder", {})}
    return {
        "apiVersion": API_VERSION,
        "kind": KIND,
        "metadata": _identity(name, namespace),
        "spec": {"folder": folder} | {k: v for k, v in settings.items() if k != "folder"},
    }


def generator_for(directory: Path, configmaps: list[Json]) -> Json:
    return {"configMapGenerator": [_generator_entry(directory, each) for each in configmaps]}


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
        "options": {"annotations": metadata["annotations"]},
    }


def _identity(name: str, namespace: str | None) -> Json:
    return {"name": name, "namespace": namespace} if namespace else {"name": name}
