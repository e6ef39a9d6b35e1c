"""Checks of `allowTo`: what a NetworkPolicy may not hold, and what allows more than it seems to."""

import re
from collections.abc import Iterator
from ipaddress import IPv4Network, IPv6Network, ip_network

from agentfolder.api.base import DNS_LABEL, StrictModel
from agentfolder.api.egress import EgressPeer, EgressPort, EgressRule, IpBlock, LabelSelector
from agentfolder.folder.findings import Finding, error, warning
from agentfolder.folder.messages import quoted
from agentfolder.plan.agent import Agent
from agentfolder.plan.codes import AgentCode

_LABEL_NAME = r"[a-zA-Z0-9]([-._a-zA-Z0-9]{0,61}[a-zA-Z0-9])?"
_LABEL_KEY = rf"((?=[^/]{{1,253}}/){DNS_LABEL}(\.{DNS_LABEL})*/)?{_LABEL_NAME}"
_PORT_NAME = r"(?=.{1,15}$)(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*"

# A field's path, and what is wrong with it.
_Fault = tuple[str, str]


def egress_findings(agent: Agent) -> Iterator[Finding]:
    is_own = agent.own_spec.allow_to is not None
    origin = "" if is_own else f'from profile "{agent.own_spec.profile}": '
    for index, rule in enumerate(agent.spec.allow_to or ()):
        path = f"spec.allowTo[{index}]"
        for field, fault in _rule_faults(rule, path):
            yield error(AgentCode.EGRESS_RULE_INVALID, field, None, origin + fault)
        for field, listed, what in (("to", rule.to, "destination"), ("ports", rule.ports, "port")):
            if listed == []:
                message = f"{origin}an empty list allows every {what}; to allow none, drop the rule"
                yield warning(AgentCode.EGRESS_LIST_EMPTY, f"{path}.{field}", None, message)


def _rule_faults(rule: EgressRule, path: str) -> Iterator[_Fault]:
    yield from _unknown_fields(rule, path)
    for index, peer in enumerate(rule.to or ()):
        yield from _peer_faults(peer, f"{path}.to[{index}]")
    for index, port in enumerate(rule.ports or ()):
        yield from _port_faults(port, f"{path}.ports[{index}]")


def _unknown_fields(model: StrictModel, path: str) -> Iterator[_Fault]:
    known = ", ".join(field.alias or name for name, field in type(model).model_fields.items())
    for name in model.model_extra or ():
        yield path, f"unknown field {quoted(name)}; the fields here are: {known}"


def _peer_faults(peer: EgressPeer, path: str) -> Iterator[_Fault]:
    yield from _unknown_fields(peer, path)
    has_selector = bool(peer.pod_selector or peer.namespace_selector)
    if peer.ip_block and has_selector:
        yield path, "ipBlock cannot stand beside a selector; make it an entry of its own"
    elif not (peer.ip_block or has_selector or peer.model_extra):
        yield path, "names no destination; set podSelector, namespaceSelector or ipBlock"
    if peer.ip_block:
        yield from _block_faults(peer.ip_block, f"{path}.ipBlock")
    if peer.pod_selector:
        yield from _selector_faults(peer.pod_selector, f"{path}.podSelector")
    if peer.namespace_selector:
        yield from _selector_faults(peer.namespace_selector, f"{path}.namespaceSelector")


def _block_faults(block: IpBlock, path: str) -> Iterator[_Fault]:
    yield from _unknown_fields(block, path)
    try:
        whole = _network(block.cidr)
    except ValueError as fault:
        yield f"{path}.cidr", str(fault)
        return
    for index, text in enumerate(block.excepted):
        try:
            part = _network(text)
        except ValueError as fault:
            yield f"{path}.except[{index}]", str(fault)
            continue
        if part.network_address not in whole or part.prefixlen <= whole.prefixlen:
            yield f"{path}.except[{index}]", f"{part} must be a smaller range inside {whole}"


def _network(text: str) -> IPv4Network | IPv6Network:
    """Raises ValueError, with a message for people."""
    try:
        network = ip_network(text.partition("%")[0], strict=False)
    except ValueError:
        raise ValueError(
            f"{quoted(text)} is not a range of addresses such as 192.0.2.0/24; a NetworkPolicy"
            " cannot name hosts"
        ) from None
    # Python also reads a bare address and a netmask. And 10.1.2.3/8 could mean one host or all.
    written = re.fullmatch(r"([^%]+)/(0|[1-9][0-9]*)", text)
    if not written or ip_network(written[1]).network_address != network.network_address:
        raise ValueError(f"{quoted(text)} is not a range in CIDR form; did you mean {network}?")
    return network


def _selector_faults(selector: LabelSelector, path: str) -> Iterator[_Fault]:
    yield from _unknown_fields(selector, path)
    for key, value in selector.match_labels.items():
        yield from _label_faults(key, [value], f"{path}.matchLabels")
    for index, each in enumerate(selector.match_expressions):
        at, takes_values = f"{path}.matchExpressions[{index}]", each.operator in ("In", "NotIn")
        yield from _unknown_fields(each, at)
        yield from _label_faults(each.key, each.values, at)
        if takes_values != bool(each.values):
            yield at, f"{each.operator} {'needs' if takes_values else 'takes no'} values"


def _label_faults(key: str, values: list[str], path: str) -> Iterator[_Fault]:
    if not re.fullmatch(_LABEL_KEY, key):
        yield path, f"{quoted(key)} cannot be a label's key"
    for value in values:
        if value and not re.fullmatch(_LABEL_NAME, value):
            yield path, f"{quoted(value)} cannot be a label's value"


def _port_faults(entry: EgressPort, path: str) -> Iterator[_Fault]:
    yield from _unknown_fields(entry, path)
    port = entry.port
    if isinstance(port, int) and not 1 <= port <= 65535:
        yield f"{path}.port", "must be from 1 to 65535"
    if isinstance(port, str) and not re.fullmatch(_PORT_NAME, port):
        fix = "write a number without quotes, and a range with endPort"
        yield f"{path}.port", f"{quoted(port)} is not a port's name; {fix}"
    if entry.end_port and not (isinstance(port, int) and port <= entry.end_port):
        yield f"{path}.endPort", "needs a port that is a number, and no greater than it"
