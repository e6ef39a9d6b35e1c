"""The callers file of an Agent: who is let in, whatever else is wrong with the Agent.

It needs only the spec's callers, the profile and the callers' Secrets. Where one of those is in
doubt, it loses entries and gains none.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import ValidationError

from agentfolder.api.agent import AgentSpec
from agentfolder.api.base import without_nulls
from agentfolder.api.callers import (
    CallerEntry,
    CallersFile,
    CallerSpec,
    ClusterIssuer,
    service_account_audience,
    token_digest,
)
from agentfolder.api.profile import DEFAULT_PROFILE
from agentfolder.api.schema import check_fields
from agentfolder.folder.findings import Finding, warning
from agentfolder.plan.agent import Agent, OperatorSettings, resolve, value_at
from agentfolder.plan.checks.hosts.limit import HostLimit
from agentfolder.plan.checks.limits import has_foreign_profile, has_usable_profile
from agentfolder.plan.checks.references import Source
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.sources.tokens import CallerTokens
from agentfolder.typedefs import Json

FIELD = "spec.a2a.callers"
# Half of what a Secret holds. One that is too large to store could revoke nobody.
_MAX_ENTRY_BYTES = 512 * 1024


class ClusterKeys(NamedTuple):
    """What the operator knows of the issuer of the cluster's ServiceAccount tokens."""

    issuer: str = ""
    keys: Sequence[Json] = ()
    """Empty until they have been read."""
    failure: str = ""
    """Why they could not be read."""


@dataclass(frozen=True)
class CallerInputs:
    """What an Agent's callers file is made of."""

    agent: Agent
    tokens: CallerTokens
    cluster: ClusterKeys
    is_salvaged: bool = False
    """The spec cannot be read as a whole, and `agent` is what `salvage` made of it."""


def callers_of(agent: Agent) -> list[CallerSpec]:
    """The callers in effect. A list that breaks a lock counts for nothing."""
    own = [] if agent.is_locked("a2a.callers") else agent.own_spec.a2a.callers
    return profile_callers(agent) or own


def profile_callers(agent: Agent) -> list[CallerSpec]:
    """The callers in effect if they are the profile's, and otherwise none."""
    if agent.profile_faults:
        # The Agent's own list cannot replace them, since the profile may lock it.
        return _readable(agent.earlier_profile_callers)
    is_own = "callers" in agent.own_spec.a2a.model_fields_set and not agent.is_locked("a2a.callers")
    if is_own or agent.profile is None:
        return []
    callers = agent.profile.defaults.a2a.callers
    if has_foreign_profile(agent):
        # The rest would not be let in, and a warning about them would name another tenant's.
        earlier = _readable(agent.earlier_profile_callers)
        return [caller for caller in callers if caller in earlier]
    return callers


def _readable(listed: object) -> list[CallerSpec]:
    """The entries of a list of callers that fit the schema."""
    return [
        CallerSpec.model_validate(each)
        for each in (listed if isinstance(listed, list) else ())
        if not check_fields(CallerSpec, each, FIELD)
    ]


def token_keys(agent: Agent) -> dict[Source, set[str]]:
    """The Secrets that hold the callers' tokens, each with the keys that they name."""
    keys: dict[Source, set[str]] = {}
    for ref in filter(None, (caller.token_secret_ref for caller in callers_of(agent))):
        keys.setdefault(Source("Secret", ref.name), set()).add(ref.key)
    return keys


def salvage(manifest: Json, settings: OperatorSettings) -> Agent:
    """An Agent with just the profile and the readable callers of a spec that breaks the schema."""
    given = without_nulls(manifest.get("spec") or {})
    empty: Json = {"folder": {"files": {"unread": ""}}}
    spec = empty | {"profile": given.get("profile", DEFAULT_PROFILE)}
    if (listed := value_at(given, "a2a.callers")) is not None:
        spec["a2a"] = {"callers": [caller.as_json() for caller in _readable(listed)]}
    if check_fields(AgentSpec, spec, "spec"):
        spec = empty | {"a2a": {"callers": []}}
    return resolve(manifest | {"spec": spec}, settings)


def callers_file(
    inputs: CallerInputs, admin_token: bytes, stored: bytes
) -> tuple[bytes, list[Finding]]:
    """The file that replaces `stored`, and warnings that `caller_findings` cannot know of."""
    before = _parse(stored)
    cluster = _cluster_issuer(inputs, before)
    entries, warnings, size = [], [], 0
    # Nothing says what the profile allows, or what a field that is unknown here would forbid.
    only_revokes = inputs.is_salvaged or not has_usable_profile(inputs.agent)
    for entry in _entries(inputs, before):
        entry_size = len(json.dumps(entry.as_json()))
        if entry.service_account and cluster is None:
            warnings += _without_keys(entry, inputs.cluster.failure)
        elif only_revokes and entry not in before.callers:
            warnings.append(_not_admitted(entry, "until the Agent has a profile that it may use"))
        elif _has_forbidden_issuer(entry, inputs.agent) and entry not in before.callers:
            warnings.append(_not_admitted(entry, "since limits.hosts does not allow its issuer"))
        elif size + entry_size > _MAX_ENTRY_BYTES:
            warnings.append(_not_admitted(entry, "since the list is too large; shorten it"))
        else:
            entries.append(entry)
            size += entry_size
    file = CallersFile.model_validate(
        {
            "version": 1,
            "callers": entries,
            "adminTokenDigest": token_digest(admin_token),
            "cluster": cluster if any(entry.service_account for entry in entries) else None,
        }
    )
    return json.dumps(file.as_json(), sort_keys=True).encode(), warnings


def _has_forbidden_issuer(entry: CallerEntry, agent: Agent) -> bool:
    return entry.oidc is not None and not HostLimit(agent).allows(entry.oidc.issuer)


def _parse(stored: bytes) -> CallersFile:
    try:
        return CallersFile.model_validate_json(stored)
    except ValidationError:
        return CallersFile()


def _entries(inputs: CallerInputs, before: CallersFile) -> Iterator[CallerEntry]:
    """An entry for each caller, but for those whose token is gone."""
    for caller in callers_of(inputs.agent):
        fields = caller.as_json()
        fields.pop("tokenSecretRef", None)
        if (ref := caller.token_secret_ref) is None:
            yield CallerEntry.model_validate(fields)
        elif digest := inputs.tokens.digest_for(caller):
            yield CallerEntry.model_validate(fields | {"tokenDigest": digest})
        elif Source("Secret", ref.name) in inputs.tokens.unchecked:
            # It keeps its token until the Secret can be read, and gains no right meanwhile.
            yield from (
                old if caller.admin or not old.admin else old.model_copy(update={"admin": False})
                for old in before.callers
                if old.name == caller.name and old.token_digest
            )


def _cluster_issuer(inputs: CallerInputs, before: CallersFile) -> ClusterIssuer | None:
    """With the keys that were last read, by this process or an earlier one."""
    known = inputs.cluster if inputs.cluster.keys else before.cluster
    if known is None:
        return None
    audience = service_account_audience(inputs.agent.namespace, inputs.agent.name)
    return ClusterIssuer(issuer=known.issuer, audience=audience, keys=list(known.keys))


def _without_keys(entry: CallerEntry, failure: str) -> list[Finding]:
    """No warning while the first read is under way."""
    message = (
        f'"{entry.name}" is locked out, since the operator cannot read the cluster\'s keys for'
        f" ServiceAccount tokens ({failure}); it needs the ClusterRole"
        " system:service-account-issuer-discovery"
    )
    return [warning(AgentCode.CLUSTER_KEYS_UNAVAILABLE, FIELD, None, message)] if failure else []


def _not_admitted(entry: CallerEntry, why: str) -> Finding:
    message = f'"{entry.name}" is not let in {why}'
    return warning(AgentCode.CALLER_NOT_ADMITTED, FIELD, None, message)
