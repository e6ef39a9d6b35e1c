"""Kinds of Kubernetes object, the keys that identify single objects, and their API paths."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote

from agentfolder.typedefs import Json


class Kind(NamedTuple):
    """A kind of object, and how to watch it."""

    name: str
    api_version: str
    plural: str
    metadata_only: bool = False
    """Watched without its content, so that memory does not follow the size of the cluster."""
    selector: str = ""
    """The label selector of its watch. Empty selects every object."""

    @property
    def root(self) -> str:
        return f"/{'apis' if '/' in self.api_version else 'api'}/{self.api_version}"

    def path(self, namespace: str | None, name: str = "") -> str:
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"{self.root}{scope}/{self.plural}" + (f"/{quote(name, safe='')}" if name else "")


class Key(NamedTuple):
    """The identity of one object."""

    kind: Kind
    namespace: str
    name: str

    @property
    def path(self) -> str:
        return self.kind.path(self.namespace, self.name)

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


def key_of(kind: Kind, body: Json) -> Key:
    return Key(kind, body["metadata"]["namespace"], body["metadata"]["name"])


def of_kind(objects: Mapping[Key, Json], kind: Kind) -> list[Json]:
    return [body for key, body in objects.items() if key.kind is kind]


def is_terminating(body: Json) -> bool:
    return "deletionTimestamp" in body["metadata"]
