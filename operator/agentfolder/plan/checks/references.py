"""The Secrets and ConfigMaps that an Agent's pods read."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from agentfolder.api.agent import AgentSpec, DatabaseSpec
from agentfolder.api.core import EnvFrom, EnvVar, MountedObject, Volume
from agentfolder.api.model import ModelSpec
from agentfolder.folder.findings import error
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.names import ADMIN_TOKEN_KEY, CALLERS_KEY
from agentfolder.plan.reasons import Problem, Reason

PRIVATE_KEYS = (ADMIN_TOKEN_KEY, CALLERS_KEY)


class Source(NamedTuple):
    """A Secret or ConfigMap in the Agent's namespace."""

    kind: Literal["Secret", "ConfigMap"]
    name: str

    def __str__(self) -> str:
        return f'{self.kind} "{self.name}"'

    @property
    def not_found(self) -> Reason:
        return Reason(f"{self.kind}NotFound")


class SourceReference(NamedTuple):
    """A place where the spec names a Secret or ConfigMap, or one of its keys."""

    field: str
    """Where in the spec it stands."""
    source: Source
    key: str | None
    """None is every key."""
    optional: bool = False
    as_variable: bool = False
    prefix: str = ""
    """That of an `envFrom`."""

    @property
    def is_in_environment(self) -> bool:
        """Whether it gives variables to the agent's container. Checks read no other values."""
        return not self.field.startswith(("spec.caBundle", "spec.pod."))


def missing_object(reference: SourceReference) -> Problem:
    holding = f' with the key "{reference.key}"' if reference.key else ""
    return reference_not_found(
        reference,
        f"does not exist; create it in this namespace{holding} (if kustomize adds a hash to its"
        " name, give kustomize the nameReference configuration for Agents)",
    )


def reference_not_found(reference: SourceReference, what: str) -> Problem:
    reason = reference.source.not_found
    return Problem(
        reason, error(AgentCode(reason), reference.field, None, f"{reference.source} {what}")
    )


def sources_of(spec: AgentSpec) -> set[Source]:
    return {reference.source for reference in references_of(spec)}


def references_of(spec: AgentSpec) -> list[SourceReference]:
    """Everything that pods of this spec could read, whatever the folder turns out to be."""
    return [
        *secret_variables(spec).values(),
        *in_container("spec", spec.env, spec.env_from),
        *outside_the_environment(spec),
    ]


def secret_variables(spec: AgentSpec) -> dict[str, SourceReference]:
    """The variables that the Agent's own fields take from Secrets."""
    model, database = spec.model or ModelSpec(), spec.database or DatabaseSpec()
    fields = {
        "MODEL_API_KEY": ("model.apiKeySecretRef", model.api_key_secret_ref),
        "A2A_BEARER_TOKENS": ("a2a.tokensSecretRef", spec.a2a.tokens_secret_ref),
        "DATABASE_URL": ("database.urlSecretRef", database.url_secret_ref),
    }
    return {
        name: SourceReference(f"spec.{field}", Source("Secret", ref.name), ref.key)
        for name, (field, ref) in fields.items()
        if ref
    }


def of_variable(field: str, variable: EnvVar) -> SourceReference | None:
    if (origin := variable.value_from) is None:
        return None
    if ref := origin.secret_key_ref:
        return SourceReference(field, Source("Secret", ref.name), ref.key, ref.optional)
    if ref := origin.config_map_key_ref:
        source = Source("ConfigMap", ref.name)
        return SourceReference(field, source, ref.key, ref.optional, as_variable=True)
    return None


def of_env_from(field: str, env_from: EnvFrom) -> SourceReference:
    ref = env_from.secret_ref or env_from.config_map_ref
    assert ref is not None, "the schema requires one of the two"
    source = Source("Secret" if env_from.secret_ref else "ConfigMap", ref.name)
    return SourceReference(
        field, source, None, ref.optional, as_variable=True, prefix=env_from.prefix
    )


def in_container(
    field: str, env: Iterable[EnvVar], env_from: Iterable[EnvFrom]
) -> Iterator[SourceReference]:
    yield from filter(None, (of_variable(f"{field}.env", variable) for variable in env))
    yield from (of_env_from(f"{field}.envFrom", each) for each in env_from)


def outside_the_environment(spec: AgentSpec) -> Iterator[SourceReference]:
    """What reaches the pod other than as a variable of the agent's container."""
    if spec.ca_bundle:
        ref = spec.ca_bundle.config_map_key_ref
        yield SourceReference("spec.caBundle", Source("ConfigMap", ref.name), ref.key)
    for index, sidecar in enumerate(spec.pod.sidecars):
        yield from in_container(f"spec.pod.sidecars[{index}]", sidecar.env, sidecar.env_from)
    for index, volume in enumerate(spec.pod.volumes):
        for source, mounted in _mounted_in(volume):
            keys: list[str | None] = [item.key for item in mounted.items]
            for key in keys or [None]:
                yield SourceReference(f"spec.pod.volumes[{index}]", source, key, mounted.optional)


def _mounted_in(volume: Volume) -> Iterator[tuple[Source, MountedObject]]:
    for holder in (volume, *(volume.projected.sources if volume.projected else ())):
        if holder.secret:
            yield Source("Secret", holder.secret.name), holder.secret
        if holder.config_map:
            yield Source("ConfigMap", holder.config_map.name), holder.config_map
