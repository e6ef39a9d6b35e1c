"""A folder as manifests: ConfigMaps and an Agent, or entries for kustomize's generator."""

from pathlib import Path

from agentfolder.api.base import API_VERSION, KIND, Json
from agentfolder.cli.terminal import Failure
from agentfolder.folder.files import Folder
from agentfolder.plan.configmaps import entries_of, to_configmaps

# Flux would otherwise replace each ${VAR} that is meant for the agent.
NO_SUBSTITUTION = {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}


def configmaps_for(folder: Folder, name: str, namespace: str | None) -> list[Json]:
    configmaps = to_configmaps(folder, name)
    for configmap in configmaps:
        metadata = configmap["metadata"]
        annotations = metadata.get("annotations", {}) | NO_SUBSTITUTION
        configmap["metadata"] = _identity(metadata["name"], namespace) | {
            "annotations": annotations
        }
    return configmaps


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
        raise Failure(f'kustomize cannot read a path with "=" in it; rename {unreadable[0]}')
    metadata = configmap["metadata"]
    return _identity(metadata["name"], metadata.get("namespace")) | {
        "files": [f"{key}={path}" for key, path in sources.items()],
        "options": {"annotations": metadata["annotations"]},
    }


def _identity(name: str, namespace: str | None) -> Json:
    return {"name": name, "namespace": namespace} if namespace else {"name": name}
