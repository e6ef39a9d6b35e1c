"""The hosts that an Agent may name, and those that its pods may connect to."""

from collections.abc import Iterator

from agentfolder.api.agent import DefaultableSpec
from agentfolder.folder.checks.hosts import HostList, host_of, is_address_variable
from agentfolder.plan.agent import Agent


def is_limited(agent: Agent) -> bool:
    return agent.profile is not None and agent.profile.limits.hosts is not None


class HostLimit:
    """An Agent's list of hosts. As with every limit, what the profile's defaults say is trusted."""

    def __init__(self, agent: Agent) -> None:
        self.listed = HostList.of(agent.profile.limits.hosts if agent.profile else None)
        self._trusted = _default_addresses(agent)

    def allows(self, address: str) -> bool:
        return address in self._trusted or self.listed.allows(address)

    def for_pods(self) -> list[str]:
        """What the server is to enforce: the list, and the hosts of the profile's own addresses."""
        of_defaults = sorted(filter(None, map(host_of, self._trusted)))
        return list(dict.fromkeys([*(self.listed.globs or ()), *of_defaults]))


def _default_addresses(agent: Agent) -> set[str]:
    """Not those with a variable, since the Agent decides what that holds."""
    written = _addresses_in(agent.profile.defaults) if agent.profile else ()
    return {address for address in written if address and "$" not in address}


def _addresses_in(spec: DefaultableSpec) -> Iterator[str | None]:
    yield spec.model.base_url if spec.model else None
    yield from (server.url for server in spec.mcp.servers.values())
    yield from (caller.oidc.issuer for caller in spec.a2a.callers if caller.oidc)
    yield from (variable.value for variable in spec.env if is_address_variable(variable.name))
