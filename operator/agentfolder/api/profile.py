"""Profiles: the platform team's defaults and limits for Agents."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import AfterValidator, Field, GetPydanticSchema
from pydantic_core.core_schema import literal_schema

from agentfolder.api.agent import AgentSpec, DefaultableSpec
from agentfolder.api.base import DNS_LABEL, StrictModel, matching, without_nulls
from agentfolder.api.schema import check_fields, fields_at, unknown_fields
from agentfolder.folder.permissions import Permission

DEFAULT_PROFILE = "default"
LOCKED_BY_DEFAULT = (
    "pod.serviceAccountName",
    "pod.volumes",
    "pod.securityContext",
    "expose.ingress.annotations",
)
# An invalid profile of such a name is the default one, misspelt or wrongly indented. An empty
# default in its place would lift every limit.
_SLIPS_FOR_DEFAULT = (DEFAULT_PROFILE, "defaults", "limits", "profiles")
# Literal text, since a strict model would take only the enum's own members.
PermissionName = Annotated[
    str, GetPydanticSchema(lambda *_: literal_schema([each.value for each in Permission]))
]
# A name or an IPv4 address, or else an IPv6 address, which has at least two colons.
HostGlob = Annotated[
    str,
    matching(
        r"([-_.*?!\[\]a-zA-Z0-9]+|\[?([*0-9a-fA-F]*:){2}[*:.0-9a-fA-F]*\]?)",
        "a host or a glob such as *.example.com, in ASCII and without a scheme, port or path",
        253,
    ),
]


def _check_spec_path(path: str) -> str:
    """Refuse a path that is no field of the spec, since a lock on it would lock nothing."""
    *parents, name = path.split(".")
    has_fields = fields_at(AgentSpec, (*parents, name), into_lists=False)  # as a map's entry may
    if not has_fields and name not in fields_at(AgentSpec, tuple(parents), into_lists=False):
        raise ValueError(f'"{path}" is not a field of the spec; write it like pod.volumes')
    if path == "replicas":
        raise ValueError("every Agent has replicas; limit them with maxReplicas")
    return path


class ProfileLimits(StrictModel):
    namespaces: list[str] | None = None
    """Globs of the namespaces whose Agents may use the profile. Omitted: all."""
    images: list[str] | None = None
    """Globs of the images that an Agent may name, those of sidecars too. Omitted: any."""
    hosts: list[HostGlob] | None = None
    """Globs of the hosts that an Agent and its folder may name. Omitted: any."""
    permissions: list[PermissionName] | None = None
    """The permissions that an Agent may turn on. Omitted: all."""
    max_replicas: Annotated[int, Field(ge=0)] | None = None
    """The most pods that an Agent may ask for. Omitted: no limit."""
    locked: list[Annotated[str, AfterValidator(_check_spec_path)]] = Field(
        default_factory=lambda: list(LOCKED_BY_DEFAULT)
    )
    """Paths in the spec that an Agent may not set."""


class Profile(StrictModel):
    defaults: DefaultableSpec = Field(default_factory=DefaultableSpec)
    """A partial spec, which the Agent's own is laid over."""
    limits: ProfileLimits = Field(default_factory=ProfileLimits)
    """What an Agent may not do."""


class ProfileError(ValueError):
    """The profiles are not valid. The message lists each problem."""


@dataclass(frozen=True)
class InvalidProfiles:
    """The profiles that cannot be used. A fault is a key and what is wrong there, never a value."""

    by_name: Mapping[str, Sequence[str]] = field(default_factory=dict)
    of_document: str = ""
    """A fault of the whole document, which makes every profile invalid."""

    @property
    def count(self) -> int:
        """How many there are. A document that cannot be read counts as one."""
        return 1 if self.of_document else len(self.by_name)

    @property
    def faults(self) -> list[str]:
        each = (fault for faults in self.by_name.values() for fault in faults)
        return [self.of_document] if self.of_document else list(dict.fromkeys(each))

    def faults_of(self, name: str) -> Sequence[str]:
        return [self.of_document] if self.of_document else self.by_name.get(name, ())


def read_profiles(document: object) -> tuple[dict[str, Profile], InvalidProfiles]:
    """The valid and the invalid profiles of the chart's `profiles` value.

    The default profile is among them even when it is not listed.
    """
    if not isinstance(document, dict | None):
        fault = "profiles: must be a map from a name to its defaults and limits"
        return {}, InvalidProfiles(of_document=fault)
    given: dict[Any, Any] = {DEFAULT_PROFILE: {}}
    for name, body in (document or {}).items():
        given[name] = {} if body is None else without_nulls(body)
    faults = {str(name): found for name, body in given.items() if (found := _faults(name, body))}
    meant = [name for name in faults if name.strip().lower() in _SLIPS_FOR_DEFAULT]
    if meant and given[DEFAULT_PROFILE] == {}:
        faults[DEFAULT_PROFILE] = faults[meant[0]]
    valid = {
        name: Profile.model_validate(body)
        for name, body in given.items()
        if str(name) not in faults
    }
    return valid, InvalidProfiles(faults)


def load_profiles(document: object) -> dict[str, Profile]:
    """The profiles of the chart's `profiles` value, all of which must be valid."""
    valid, invalid = read_profiles(document)
    if invalid.count:
        raise ProfileError("\n".join(invalid.faults))
    return valid


def _faults(name: object, body: object) -> list[str]:
    problems = check_fields(Profile, body, f"profiles.{name}")
    if not problems:
        # An Agent's allowTo keeps unknown fields only because the API server would drop them.
        rules = Profile.model_validate(body).defaults.allow_to
        problems += unknown_fields(rules, f"profiles.{name}.defaults.allowTo")
    if not (isinstance(name, str) and re.fullmatch(DNS_LABEL, name)):
        problems.insert(0, (f"profiles.{name}", "the name must be a DNS label"))
    return [f"{path}: {message}" for path, message in problems]
