"""Snapshots: the operator's immutable copies of valid folders, which are all that pods mount.

Snapshots outlive the release that wrote them: their annotations and keys must stay readable.
"""

from dataclasses import dataclass, replace
from typing import Self

from agentfolder.api.base import GROUP
from agentfolder.folder.files import Folder
from agentfolder.folder.report import Report
from agentfolder.plan.configmaps import (
    FILES_ANNOTATION,
    SERVER_SIDE_BYTES,
    entries_of,
    to_configmaps,
)
from agentfolder.plan.names import SNAPSHOT, annotation, short_hash
from agentfolder.typedefs import Json

DIGEST = f"{GROUP}/digest"
FORMAT = f"{GROUP}/format"
ENTRY = f"{GROUP}/entry"


@dataclass(frozen=True)
class Snapshot:
    """One snapshot: its ConfigMaps, and the volume sources that mount them."""

    id: str
    entry: str
    sources: tuple[Json, ...]
    """For a projected volume, one for each ConfigMap."""
    configmaps: tuple[Json, ...]
    """To be applied. Left out once the cluster is known to hold them."""

    @property
    def names(self) -> list[str]:
        return [source["configMap"]["name"] for source in self.sources]

    def of_agent(self, agent_name: str) -> Self:
        """The same files, under the names that another Agent's snapshot has."""

        def renamed(part: Json) -> Json:
            return part | {"name": f"{agent_name}-{self.id}-{part['name'].rpartition('-')[2]}"}

        return replace(
            self,
            sources=tuple({"configMap": renamed(each["configMap"])} for each in self.sources),
            configmaps=tuple(c | {"metadata": renamed(c["metadata"])} for c in self.configmaps),
        )

    def without_content(self, like: "Snapshot | None" = None) -> Self:
        """To save memory, its lists of files are those of `like` where they are equal."""
        lists = [source["configMap"]["items"] for source in like.sources] if like else []
        sources = []
        for part in (source["configMap"] for source in self.sources):
            items = next((each for each in lists if each == part["items"]), part["items"])
            sources.append({"configMap": part | {"items": items}})
        return replace(self, sources=tuple(sources), configmaps=())


def take_snapshot(agent_name: str, folder: Folder, report: Report, entry: str) -> Snapshot:
    parts = to_configmaps(folder, "part", SERVER_SIDE_BYTES)
    # The layout is in the name too, so a release that splits differently reuses no name.
    layout = [[list(part.get(field, ())) for field in ("data", "binaryData")] for part in parts]
    identity = short_hash([report.digest, report.format, entry, layout])[:10]
    about = {SNAPSHOT: identity, DIGEST: report.digest, FORMAT: str(report.format), ENTRY: entry}
    for number, part in enumerate(parts, start=1):
        part["metadata"]["name"] = f"{agent_name}-{identity}-{number}"
        part["metadata"].setdefault("annotations", {}).update(about)
    return snapshot_from(parts)


def snapshot_from(configmaps: list[Json]) -> Snapshot:
    """The snapshot that these ConfigMaps make up, new or as the cluster returned them."""
    parts = sorted(map(_our_fields, configmaps), key=lambda part: part["metadata"]["name"])
    identity, entry = annotation(parts[0], SNAPSHOT), annotation(parts[0], ENTRY)
    return Snapshot(identity, entry, tuple(map(_volume_source, parts)), tuple(parts))


def _our_fields(configmap: Json) -> Json:
    metadata = configmap["metadata"]
    ours = {
        key: value
        for key, value in metadata["annotations"].items()
        if key in (SNAPSHOT, DIGEST, FORMAT, ENTRY, FILES_ANNOTATION)
    }
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": metadata["name"], "annotations": ours},
        "immutable": True,
        **{field: configmap[field] for field in ("data", "binaryData") if field in configmap},
    }


def _volume_source(configmap: Json) -> Json:
    entries, _ = entries_of(configmap)
    items = [
        {"key": entry.key, "path": entry.path} | ({"mode": 0o555} if entry.executable else {})
        for entry in entries
    ]
    return {"configMap": {"name": configmap["metadata"]["name"], "items": items}}
