"""An Agent as the plan sees it: its spec, merged with its profile's defaults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agentfolder import __version__
from agentfolder.api.agent import AgentSpec
from agentfolder.api.base import without_nulls
from agentfolder.api.permissions import granted_by
from agentfolder.api.profile import InvalidProfiles, Profile, load_profiles
from agentfolder.folder.permissions import Permission
from agentfolder.plan.names import RETEST, annotation, short_hash
from agentfolder.typedefs import Json

DEFAULT_IMAGE = f"localhost/agentfolder:{__version__}"
# Each says the same thing as the other in another way, so the Agent's choice displaces both.
_ALTERNATIVES = (("database", "storage"), ("ingress", "gateway"))


@dataclass(frozen=True)
class OperatorSettings:
    """The operator's settings that apply to every Agent: profiles and images."""

    profiles: Mapping[str, Profile] = field(default_factory=lambda: load_profiles(None))
    image: str = DEFAULT_IMAGE
    """The built-in server, for Agents and profiles that name no image."""
    refused_namespace: str | None = None
    """The operator's own namespace, where no Agent may run."""
    tools_image: str | None = None
    """Replaces `image` for Agents that may start processes."""
    ipv6: bool = False
    """Whether the cluster's first address family is IPv6."""
    max_concurrent_rollouts: int = 10
    """How many Agents a change of these settings rolls at once."""
    invalid_profiles: InvalidProfiles = field(default_factory=InvalidProfiles)
    """Those that `profiles` lacks because they have faults."""


@dataclass(frozen=True)
class Agent:
    """An Agent resource, parsed, with its profile and the operator's settings."""

    name: str
    namespace: str
    uid: str
    """Empty for a manifest that no cluster has seen."""
    own_spec: AgentSpec
    """The spec as its author wrote it."""
    spec: AgentSpec
    """The spec in effect: `own_spec` merged over the profile's defaults."""
    profile: Profile | None
    """None when it is unknown or invalid."""
    operator_settings: OperatorSettings
    retest: str = ""
    """A hash of its retest annotation; empty without one."""
    earlier_profile_callers: object = None
    """`status.rollout.profileCallers`, unchecked."""

    @property
    def profile_faults(self) -> Sequence[str]:
        """What makes its profile invalid. With any, its defaults and limits are unknown."""
        return self.operator_settings.invalid_profiles.faults_of(self.own_spec.profile)

    @property
    def granted(self) -> set[Permission]:
        return granted_by(self.spec)

    @property
    def mcp_servers(self) -> dict[str, Json]:
        """`mcp.servers` in effect. The Agent's header x-team replaces the profile's X-Team."""
        servers = self.spec.mcp.servers_as_json()
        for name, own in self.own_spec.mcp.servers.items():
            replaced = {header.lower() for header in own.headers}
            for header in self.spec.mcp.servers[name].headers.keys() - own.headers.keys():
                if header.lower() in replaced:
                    del servers[name]["headers"][header]
        return servers

    def is_locked(self, path: str) -> bool:
        """Whether the profile locks a field of the spec, or a section that holds it."""
        locked = self.profile.limits.locked if self.profile else []
        return any(f"{path}.".startswith(f"{lock}.") for lock in locked)


def resolve(manifest: Json, settings: OperatorSettings) -> Agent:
    """Parse a manifest that fits the schema, and apply its profile's defaults."""
    own_spec = AgentSpec.model_validate(without_nulls(manifest["spec"]))
    profile = settings.profiles.get(own_spec.profile)
    metadata, retest = manifest["metadata"], annotation(manifest, RETEST)
    return Agent(
        name=metadata["name"],
        namespace=metadata.get("namespace") or "default",
        uid=metadata.get("uid") or "",
        own_spec=own_spec,
        spec=_with_defaults(own_spec, profile)
        if profile and profile.defaults.model_fields_set
        else own_spec,
        profile=profile,
        operator_settings=settings,
        retest=short_hash(retest) if retest else "",
        earlier_profile_callers=value_at(manifest, "status.rollout.profileCallers"),
    )


def value_at(spec: Json, path: str) -> Any:
    """What a spec holds at a dotted path, or None."""
    value: Any = spec
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _defaults_for(own_spec: AgentSpec, profile: Profile) -> Json:
    defaults = profile.defaults.as_json()
    chose_runtime = "type" in own_spec.runtime.model_fields_set
    if chose_runtime and own_spec.runtime.type != profile.defaults.runtime.type:
        # The profile's image is of the other runtime.
        defaults.pop("runtime", None)
    return defaults


def _with_defaults(own_spec: AgentSpec, profile: Profile) -> AgentSpec:
    defaults, given = _defaults_for(own_spec, profile), own_spec.as_json()
    merged = _merge(_without_displaced(defaults, given), given)
    if "expose" in defaults and "expose" in given:
        expose = _without_displaced(defaults["expose"], given["expose"])
        merged["expose"] = _merge(expose, given["expose"])
    # Joined after validation, since together they may be more than the schema allows either.
    variables = {variable.name: variable for variable in (*profile.defaults.env, *own_spec.env)}
    model = merged.get("model", {})
    maps = {field: model.pop(field) for field in ("aliases", "headers") if field in model}
    spec = AgentSpec.model_validate(merged)
    joined = {
        "env": list(variables.values()),
        "model": spec.model and spec.model.model_copy(update=maps),
    }
    return spec.model_copy(update=joined)


def _without_displaced(defaults: Json, given: Json) -> Json:
    displaced = {key for pair in _ALTERNATIVES if given.keys() & pair for key in pair}
    return {key: value for key, value in defaults.items() if key in given or key not in displaced}


def _merge(defaults: Json, given: Json) -> Json:
    """Maps merge by key; everything else is replaced."""
    merged = defaults | given
    for key in defaults.keys() & given.keys():
        if isinstance(defaults[key], dict) and isinstance(given[key], dict):
            merged[key] = _merge(defaults[key], given[key])
    return merged
