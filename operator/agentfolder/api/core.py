"""The types of Kubernetes itself that an Agent's spec is made of."""

import re
from collections import Counter
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import AfterValidator, Field, PlainValidator, WithJsonSchema

from agentfolder.api.base import (
    Label,
    ObjectName,
    OpenModel,
    Port,
    Rule,
    StrictModel,
    Text,
    matching,
)
from agentfolder.typedefs import Json

_QUANTITY = r"^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"


def _check_quantity(value: Any) -> Any:
    if type(value) is int or (isinstance(value, str) and re.fullmatch(_QUANTITY, value)):
        return value
    raise ValueError("must be a whole number or a quantity in a string, such as 500m or 1Gi")


def _check_unique_names(items: list[Any]) -> list[Any]:
    for name, count in Counter(item.name for item in items).items():
        if count > 1:
            raise ValueError(f'the name "{name}" stands {count} times; keep one')
    return items


Quantity = Annotated[
    Any,
    PlainValidator(_check_quantity),
    WithJsonSchema({"x-kubernetes-int-or-string": True, "pattern": _QUANTITY}),
]
Named = TypeVar("Named")
ListByName = Annotated[
    list[Named],
    Field(
        max_length=256,
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
    ),
    AfterValidator(_check_unique_names),
]


class NameRef(StrictModel):
    name: ObjectName
    """The name of the object, in the Agent's namespace."""


class KeyRef(NameRef):
    key: Annotated[str, matching("[-._a-zA-Z0-9]+", "a key of letters, digits, -, _ and .", 253)]
    """The key whose value is used."""


class OptionalKeyRef(KeyRef):
    optional: bool = False
    """Start without the variable when the object or the key is missing."""


class OptionalRef(NameRef):
    optional: bool = False
    """Start without these variables when the object is missing."""


class EnvSource(StrictModel):
    secret_key_ref: OptionalKeyRef | None = None
    """A key of a Secret. A change of its value rolls the pods."""
    config_map_key_ref: OptionalKeyRef | None = None
    """A key of a ConfigMap. A change of its value rolls the pods."""
    field_ref: Json | None = None
    """A field of the pod, as on a container."""
    resource_field_ref: Json | None = None
    """A resource request or limit, as on a container."""

    rules = (
        Rule(
            "set exactly one of secretKeyRef, configMapKeyRef, fieldRef and resourceFieldRef",
            "[has(self.secretKeyRef), has(self.configMapKeyRef), has(self.fieldRef),"
            " has(self.resourceFieldRef)].exists_one(given, given)",
            lambda source: len(source.model_fields_set) == 1,
        ),
    )


class EnvVar(StrictModel):
    name: Annotated[str, matching("[ -<>-~]+", "a name in ASCII without =", 253)]
    """The name of the variable."""
    value: str | None = None
    """Its value, as text. Keep secrets out of it: use valueFrom."""
    value_from: EnvSource | None = None
    """Where its value comes from."""

    rules: ClassVar[tuple[Rule, ...]] = (
        Rule(
            "set value or valueFrom, not both",
            "!has(self.value) || !has(self.valueFrom)",
            lambda variable: variable.value is None or variable.value_from is None,
        ),
    )


class EnvFrom(StrictModel):
    secret_ref: OptionalRef | None = None
    """A Secret whose keys all become variables."""
    config_map_ref: OptionalRef | None = None
    """A ConfigMap whose keys all become variables."""
    prefix: str = ""
    """Put before each key."""

    rules = (
        Rule(
            "set exactly one of secretRef and configMapRef",
            "has(self.secretRef) != has(self.configMapRef)",
            lambda source: (source.secret_ref is None) != (source.config_map_ref is None),
        ),
    )


EnvFromList = Annotated[list[EnvFrom], Field(max_length=64)]


class Resources(StrictModel):
    requests: dict[str, Quantity] = Field(default_factory=dict)
    """What the scheduler reserves, such as cpu: 100m."""
    limits: dict[str, Quantity] = Field(default_factory=dict)
    """The most that the container may use, such as memory: 512Mi."""


class VolumeItem(OpenModel):
    key: Text
    """The key to mount."""


class MountedObject(OpenModel):
    name: ObjectName
    """The name of the ConfigMap or Secret."""
    items: list[VolumeItem] = Field(default_factory=list)
    """The keys to mount, each with its path. All of them when omitted."""
    optional: bool = False
    """Start although the object or a key is missing."""


class MountedSecret(MountedObject):
    name: ObjectName = Field(alias="secretName")
    """The name of the Secret."""


class Projection(OpenModel):
    config_map: MountedObject | None = None
    """A ConfigMap. A change of a mounted value rolls the pods."""
    secret: MountedObject | None = None
    """A Secret. A change of a mounted value rolls the pods."""


class Projected(OpenModel):
    sources: list[Projection] = Field(default_factory=list)
    """What the volume is made of."""


class ImageVolume(OpenModel):
    reference: Text
    """The image, which the profile's limits must allow."""


class Volume(OpenModel):
    name: Label
    """The name that mounts refer to. Names that start with agentfolder- are reserved."""
    config_map: MountedObject | None = None
    """A ConfigMap. A change of a mounted value rolls the pods."""
    secret: MountedSecret | None = None
    """A Secret. A change of a mounted value rolls the pods."""
    projected: Projected | None = None
    """Several sources in one directory."""
    image: ImageVolume | None = None
    """The files of an image."""


class VolumeMount(OpenModel):
    name: Label
    """The name of the volume."""
    mount_path: Annotated[str, matching("/.*", "an absolute path")]
    """Where it appears in the container."""


class ContainerPort(StrictModel):
    container_port: Port
    """The port's number."""
    name: Label | None = None
    """Its name, for probes."""
    protocol: Literal["TCP", "UDP", "SCTP"] = "TCP"
    """TCP when omitted."""


class Sidecar(StrictModel):
    name: Label
    """The container's name."""
    image: Text
    """Its image, which the profile's limits must allow."""
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] | None = None
    """When the image is pulled."""
    command: list[str] = Field(default_factory=list)
    """Replaces the image's entry point."""
    args: list[str] = Field(default_factory=list)
    """Arguments for the entry point."""
    working_dir: str | None = None
    """The directory that it starts in."""
    env: ListByName[EnvVar] = Field(default_factory=list)
    """Variables, as on a container."""
    env_from: EnvFromList = Field(default_factory=list)
    """Secrets and ConfigMaps whose keys all become variables."""
    ports: list[ContainerPort] = Field(default_factory=list)
    """The ports that it listens on. The agent reaches them at localhost."""
    resources: Resources | None = None
    """Requests and limits."""
    volume_mounts: list[VolumeMount] = Field(default_factory=list)
    """Volumes to mount."""
    security_context: Json = Field(default_factory=dict)
    """Laid over a context that passes Pod Security restricted."""
    startup_probe: Json | None = None
    """The agent starts once this probe passes."""
    readiness_probe: Json | None = None
    """As on a container."""
    liveness_probe: Json | None = None
    """As on a container."""
    lifecycle: Json | None = None
    """As on a container."""
    restart_policy: Literal["Always"] = "Always"
    """Always: sidecars are native ones."""


class Peer(StrictModel):
    pod_selector: Json | None = None
    """A label selector for pods; in the Agent's namespace unless namespaceSelector is set."""
    namespace_selector: Json | None = None
    """A label selector for namespaces."""
    ip_block: Json | None = None
    """A range of addresses: cidr, and optionally except."""


class ParentRef(StrictModel):
    name: ObjectName
    """The name of the Gateway."""
    namespace: Label | None = None
    """Its namespace; the Agent's when omitted."""
    section_name: ObjectName | None = None
    """The listener to attach to."""
    port: Port | None = None
    """The listener's port."""
    group: str | None = None
    """The parent's API group, when it is not a Gateway."""
    kind: Text | None = None
    """The parent's kind, when it is not a Gateway."""
