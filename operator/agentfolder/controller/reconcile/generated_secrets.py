"""The Secrets that the operator makes for an Agent: their random values and the callers file."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Mapping

from agentfolder.controller import kinds
from agentfolder.controller.kube.resources import Key, of_kind
from agentfolder.controller.kube.write_through import WriteThroughCache
from agentfolder.controller.reconcile.writer import Writer, refusal_of
from agentfolder.folder.findings import Finding, warning
from agentfolder.plan.agent import Agent
from agentfolder.plan.callers import FIELD, CallerInputs, callers_file
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.names import (
    ADMIN_TOKEN_KEY,
    APPLIED,
    CALLERS,
    CALLERS_KEY,
    HISTORY,
    READY_MARKERS,
    annotation,
)
from agentfolder.plan.objects.metadata import with_metadata
from agentfolder.plan.objects.secret import secret
from agentfolder.plan.reasons import Problem
from agentfolder.plan.rendering import SecretState
from agentfolder.plan.revisions.ready_markers import observed_markers
from agentfolder.plan.revisions.rollout import annotations_in_use
from agentfolder.plan.sources.tokens import usable_token
from agentfolder.plan.workload import generated_keys, generated_secret_names
from agentfolder.typedefs import Json


class GeneratedSecrets:
    """An Agent's generated Secrets during one pass.

    It has one, whose name follows `a2a.tokensSecretRef`, and the other for as long as old pods
    mount that. Both hold the same admin token and callers file.
    """

    def __init__(self, cache: WriteThroughCache, writer: Writer, agent: Agent) -> None:
        self._cache, self._writer, self._agent = cache, writer, agent
        self._keys = {
            name: Key(kinds.SECRET, agent.namespace, name)
            for name in generated_secret_names(agent.name)
        }
        self._shared: dict[str, bytes] = {}
        self._new: defaultdict[tuple[str, str], bytes] = defaultdict(_random)
        self.stored: dict[str, Mapping[str, bytes]] = {}
        """The data of those that exist, by name."""
        self.warnings: list[Finding] = []
        self.refusal: Problem | None = None

    @property
    def keys(self) -> set[Key]:
        return set(self._keys.values())

    def bodies(self) -> list[Json]:
        """Those that exist, without their data."""
        return list(filter(None, map(self._writer.live.get, self._keys.values())))

    async def write_callers(self, inputs: CallerInputs, backup: Callable[[], str]) -> None:
        """Bring the callers file up to date in each Secret that exists, or that pods mount.

        One that was deleted is made again, since a kubelet would keep its last file. A write
        takes the history's `backup` along, which spares one of its own after an upgrade.
        """
        live = self._writer.live
        for name, key in self._keys.items():
            if key in live:
                self.stored[name] = await self._cache.secret_values(key, live[key])
        current = self._current()
        admin_token = usable_token(current.get(ADMIN_TOKEN_KEY, b"")) or _random()
        file, self.warnings = callers_file(inputs, admin_token, current.get(CALLERS_KEY, b""))
        self._shared = {ADMIN_TOKEN_KEY: admin_token, CALLERS_KEY: file}
        mounted = self.mounted()
        for name, key in self._keys.items():
            # Our labels are not enough: other controllers copy them to objects of their own.
            if key in mounted or annotation(live.get(key), APPLIED):
                self.refusal = await refusal_of(self._update(name, backup)) or self.refusal
        if self.refusal and mounted:
            message = "the pods' list of callers cannot be written, so nobody is added or revoked"
            self.warnings.append(warning(AgentCode.CHANGE_NOT_IN_EFFECT, FIELD, None, message))

    def state_of(self, name: str) -> SecretState:
        live = self._writer.live
        stored = live.get(self._keys[name])
        markers = observed_markers(stored, of_kind(live, kinds.REPLICA_SET))
        return SecretState(self._values_for(name), markers, annotation(stored, HISTORY))

    def steady_values(self, name: str) -> dict[str, bytes]:
        """Values that the next pass has too: the other Secret's, while only that one exists."""
        return self._values_for(name if name in self.stored else next(iter(self.stored), name))

    def _values_for(self, name: str) -> dict[str, bytes]:
        """What a Secret is to hold. A value is read back, so that a person can rotate it."""
        stored = self.stored.get(name, {})
        keys = generated_keys(self._agent.name, name)
        return {key: stored.get(key) or self._new[name, key] for key in keys} | self._shared

    def mounted(self) -> set[Key]:
        """Those whose callers file is read by a pod that runs, or that could start."""
        live = self._writer.live
        holders = (*of_kind(live, kinds.DEPLOYMENT), *of_kind(live, kinds.REPLICA_SET))
        names = annotations_in_use(CALLERS, holders, of_kind(live, kinds.POD))
        return {self._keys[name] for name in names & self._keys.keys()}

    def _current(self) -> Mapping[str, bytes]:
        """The data of the Secret that the other follows: the one in the Deployment's template."""
        key = Key(kinds.DEPLOYMENT, self._agent.namespace, self._agent.name)
        deployment = self._writer.live.get(key)
        if deployment and (name := annotation(deployment["spec"]["template"], CALLERS)):
            return self.stored.get(name, {})
        return next(iter(self.stored.values()), {})

    async def _update(self, name: str, backup: Callable[[], str]) -> None:
        values = self._values_for(name)
        if values.items() <= self.stored.get(name, {}).items():
            return
        markers = annotation(self._writer.live.get(self._keys[name]), READY_MARKERS).split()
        desired = with_metadata(self._agent, secret(name, values, markers, backup()))
        await self._writer.ensure(desired, get_first=True, data_differs=True)
        self.stored[name] = values


def _random() -> bytes:
    return secrets.token_hex(32).encode()
