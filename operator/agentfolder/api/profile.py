"""Profiles: the platform team's defaults and limits for Agents."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field, GetPydanticSchema
from pydantic_core.core_schema import literal_schema

from agentfolder.api.agent import AgentSpec, DefaultableSpec
from agentfolder.api.base import DNS_LABEL, StrictModel, without_nulls
from agentfolder.api.schema import check_fields, fields_at
from agentfolder.folder.permissions import Permission

DEFAULT_PROFILE = "default"
LOCKED_BY_DEFAULT = (
    "pod.serviceAccountName",
    "pod.volumes",
    "pod.securityContext",
    "expose.ingress.annotations",
)
# Literal text, since a strict model would take only the enum's own members.
PermissionName = Annotated[
    str, GetPydanticSchema(lambda *_: literal_schema([each.value for each in Permission]))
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
    hosts: list[str] | None = None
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


def load_profiles(document: object) -> dict[str, Profile]:
    """Read the chart's `profiles` value. The default profile exists even when it is not listed."""
    if not isinstance(document, dict | None):
        raise ProfileError("profiles: must be a map from a name to its defaults and limits")
    given: dict[Any, Any] = {DEFAULT_PROFILE: {}}
    for name, body in (document or {}).items():
        given[name] = {} if body is None else without_nulls(body)
    problems = []
    for name, profile in given.items():
        if not (isinstance(name, str) and re.fullmatch(DNS_LABEL, name)):
            problems.append((f"profiles.{name}", "the name must be a DNS label"))
        problems += check_fields(Profile, profile, f"profiles.{name}")
    if problems:
        raise ProfileError("\n".join(f"{path}: {message}" for path, message in problems))
    return {name: Profile.model_validate(profile) for name, profile in given.items()}
