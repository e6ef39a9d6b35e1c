"""The check of every address of an Agent and its folder against `limits.hosts`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from agentfolder.folder.checks.hosts import host_of, is_address_variable
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.findings import Finding, Severity, error, warning
from agentfolder.folder.limits import MAX_FINDINGS_PER_FILE
from agentfolder.folder.messages import listed, printable, quoted
from agentfolder.folder.requirements import Address
from agentfolder.folder.syntax.templates import Template, VariableReference, literal
from agentfolder.plan.agent import Agent
from agentfolder.plan.checks.hosts.limit import HostLimit, is_limited
from agentfolder.plan.checks.hosts.pod_values import NODE_ADDRESS, PodValues, Unknown, Value
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.environment import Environment
from agentfolder.plan.sources.data import SourceData
from agentfolder.plan.workload import Program, Workload

# Each can lead a listed name to another machine, or name servers in a file that nobody checks.
_REFUSED_VARIABLES = ("HOSTALIASES", "LOCALDOMAIN", "RES_OPTIONS", "ADAM_EXTRA_MCP_FILE")
_HAS_WHOLE_HOST = re.compile(r"[^:/]*+://[^/?#]*+[/?#]")
_LONGEST_HOST = 253


def host_violations(
    workload: Workload, environment: Environment, source_data: SourceData
) -> list[Finding]:
    if not is_limited(workload.agent):
        return []
    unlisted = environment.derive(partial(_unlisted, workload, environment, source_data), "hosts")
    return [*unlisted, *_refused_variables(workload.agent, environment), *_unenforced(workload)]


def _unlisted(
    workload: Workload, environment: Environment, source_data: SourceData
) -> list[Finding]:
    values, limit = PodValues(workload, environment, source_data), HostLimit(workload.agent)
    found = (
        _check(workload, limit, address, values.expand(address.url))
        for address in _addresses(workload, values)
    )
    return list(_only_the_first(filter(None, found)))


def _only_the_first(findings: Iterable[Finding]) -> Iterator[Finding]:
    """As many for all files together as one file may have, since each repeats the whole list."""
    counts = Counter[Severity]()
    for finding in findings:
        counts[finding.severity] += 1
        if counts[finding.severity] <= MAX_FINDINGS_PER_FILE:
            yield finding
        elif counts[finding.severity] == MAX_FINDINGS_PER_FILE + 1:
            message = f"only the first {MAX_FINDINGS_PER_FILE} hosts are listed; fix those"
            yield finding._replace(code=FolderCode.TOO_MANY_FINDINGS, message=message)


def _addresses(workload: Workload, values: PodValues) -> Iterator[Address]:
    agent, requirements = workload.agent, workload.requirements
    if (model := workload.model) and model.base_url:
        yield Address(literal(model.base_url), "spec.model.baseURL", None, "the model")
    elif model is None and requirements.model_address:
        yield requirements.model_address
    yield from requirements.addresses
    for index, caller in enumerate(agent.spec.a2a.callers):
        if caller.oidc:
            path, owner = f"spec.a2a.callers[{index}].oidc.issuer", f"caller {quoted(caller.name)}"
            yield Address(literal(caller.oidc.issuer), path, None, owner)
    for name in filter(is_address_variable, values.of_variables):
        yield Address(Template((VariableReference(name),)), _field_of(agent, name), None, "")


def _check(workload: Workload, limit: HostLimit, address: Address, value: Value) -> Finding | None:
    subject = _subject(address)
    unknown = None if _HAS_WHOLE_HOST.match(value.text) else value.rest
    if unknown is Unknown.MISSING or (unknown is None and _is_allowed(limit, value.text)):
        return None
    allowed = f"limits.hosts allows: {limit.listed}"
    if unknown is Unknown.UNREAD:
        message = f"{subject} is in a Secret that only the cluster can check; {allowed}"
        return warning(AgentCode.HOST_NOT_CHECKED, address.path, address.line, message)
    if unknown:
        fault = f"cannot check {subject}, which only the pod will know"
    elif not (fault := _fault_of(workload, address, value.text)):
        return None
    message = f"{_profile(workload.agent)} {fault}; {allowed}"
    return error(AgentCode.HOST_NOT_ALLOWED, address.path, address.line, message)


def _is_allowed(limit: HostLimit, text: str) -> bool:
    # An IPv6 node's address stands in brackets.
    host = host_of(text.replace(f"[{NODE_ADDRESS}]", NODE_ADDRESS))
    return not text.strip() or host == NODE_ADDRESS or limit.allows(text)


def _fault_of(workload: Workload, address: Address, text: str) -> str:
    host, subject = host_of(text), _subject(address)
    if host and address.url.references:  # What a variable holds may be a secret.
        return f"does not allow {subject}"
    if host and (address.header_key or "://" in text):  # So may a word in a URL's place.
        return f'does not allow "{printable(host, _LONGEST_HOST)}", {subject}'
    if address.line and workload.report and not workload.report.valid:
        return ""  # The folder's own error says more about a malformed URL.
    return f"cannot tell {subject}, which must be a name in ASCII or a plain IP address"


def _subject(address: Address) -> str:
    names = dict.fromkeys(each.name for each in address.url.references)
    owner = f" of {address.owner}" if address.owner else ""
    return f"the host{owner}" + (f" in the variable {listed(names)}" if names else "")


def _refused_variables(agent: Agent, environment: Environment) -> Iterator[Finding]:
    own = {variable.name for variable in agent.own_spec.env}
    of_profile = {variable.name for variable in agent.spec.env} - own
    for name in _REFUSED_VARIABLES:
        if name in environment.names and name not in of_profile:
            message = f"{_profile(agent)} sets limits.hosts, which {name} gets around; remove it"
            yield error(AgentCode.VARIABLE_NOT_ALLOWED, _field_of(agent, name), None, message)


def _unenforced(workload: Workload) -> Iterator[Finding]:
    if workload.program is not Program.BUILTIN:
        program = "the adam runtime" if workload.program is Program.ADAM else "a gibson program"
        message = (
            f"{_profile(workload.agent)} sets limits.hosts, but {program} does not keep to it once"
            " it runs, as after a redirect; restrict its connections with spec.allowTo"
        )
        yield warning(AgentCode.HOST_NOT_CHECKED, "spec.runtime", None, message)


def _field_of(agent: Agent, variable: str) -> str:
    return "spec.env" if any(each.name == variable for each in agent.spec.env) else "spec.envFrom"


def _profile(agent: Agent) -> str:
    return f'profile "{agent.own_spec.profile}"'
