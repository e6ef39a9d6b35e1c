"""The check of every address of an Agent and its folder against `limits.hosts`."""

import re
from collections.abc import Iterator

from agentfolder.folder.checks.hosts import host_of, is_address_variable
from agentfolder.folder.findings import Finding, FindingLog, error, warning
from agentfolder.folder.messages import listed, printable, quoted
from agentfolder.folder.requirements import Address
from agentfolder.folder.syntax.templates import Template, VariableReference, literal
from agentfolder.plan.agent import Agent
from agentfolder.plan.checks.hosts.limit import allows_address, is_limited, listed_hosts
from agentfolder.plan.checks.hosts.pod_values import NODE_ADDRESS, PodValues, Unknown, Value
from agentfolder.plan.checks.references import SourceData
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.environment import Environment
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
    values, log = PodValues(workload, environment, source_data), FindingLog()
    for address in _addresses(workload, values):
        if finding := _check(workload, address, values.expand(address.url)):
            log.add(*finding)
    refused = _refused_variables(workload.agent, environment)
    return [*log.findings, *refused, *_unenforced(workload)]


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


def _check(workload: Workload, address: Address, value: Value) -> Finding | None:
    agent, subject = workload.agent, _subject(address)
    limit = f"limits.hosts allows: {listed_hosts(agent)}"
    unknown = None if _HAS_WHOLE_HOST.match(value.text) else value.rest
    if unknown is Unknown.MISSING:
        return None
    if unknown is Unknown.UNREAD:
        message = f"{subject} is in a Secret that only the cluster can check; {limit}"
        return warning(AgentCode.HOST_NOT_CHECKED, address.path, address.line, message)
    if unknown:
        fault = f"cannot check {subject}, which only the pod will know"
    elif not (fault := _fault_of(workload, address, value.text)):
        return None
    message = f"{_profile(agent)} {fault}; {limit}"
    return error(AgentCode.HOST_NOT_ALLOWED, address.path, address.line, message)


def _fault_of(workload: Workload, address: Address, text: str) -> str:
    host, subject = host_of(text), _subject(address)
    if not text.strip() or host == NODE_ADDRESS or allows_address(workload.agent, text):
        return ""
    if host and address.url.references:  # What a variable holds may be a secret.
        return f"does not allow {subject}"
    if host:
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
