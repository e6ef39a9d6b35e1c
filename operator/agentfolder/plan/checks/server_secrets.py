"""A folder's uses of the server's own secrets, which `limits.hosts` makes errors."""

from collections.abc import Iterator, Mapping

from agentfolder.folder.checks.server_secrets import MODEL_KEY, SERVER_SECRETS, secret_warning
from agentfolder.folder.findings import Finding, FindingLog, Severity
from agentfolder.folder.requirements import VariableUse
from agentfolder.plan.checks.hosts.limit import is_limited
from agentfolder.plan.checks.references import Source, secret_variables
from agentfolder.plan.environment import Environment
from agentfolder.plan.workload import TOKEN_KEY, Workload


def secret_findings(workload: Workload, environment: Environment) -> list[Finding]:
    """Without that limit, only warnings for the names that the folder's own check cannot know."""
    agent, log = workload.agent, FindingLog()
    secrets = dict(_other_names(workload, environment))
    if is_limited(agent):
        secrets |= SERVER_SECRETS
    uses = (*workload.requirements.variable_uses, *_as_model_key(workload, secrets))
    for use in dict.fromkeys(use for use in uses if use.name in secrets):
        finding = secret_warning(use, secrets[use.name])
        if is_limited(agent):
            cause = f'profile "{agent.own_spec.profile}" sets limits.hosts, but {finding.message}'
            log.add(*finding._replace(severity=Severity.ERROR, message=cause), may_group=False)
        elif use.name not in SERVER_SECRETS:
            log.add(*finding)
    return log.findings


def _as_model_key(workload: Workload, secrets: Mapping[str, str]) -> Iterator[VariableUse]:
    """The folder's own model is meant to get the model's key, and no copy of another secret."""
    for need in workload.requirements.model_variables if workload.model is None else ():
        if secrets.get(need.name, MODEL_KEY) != MODEL_KEY:
            yield VariableUse(need.name, need.path, need.line, need.reason)


def _other_names(workload: Workload, environment: Environment) -> Iterator[tuple[str, str]]:
    """The key of the folder's own model, and the copies that `envFrom` brings along unasked."""
    if workload.model is None and (name := workload.requirements.model_key_variable):
        yield name, MODEL_KEY
    secrets = {
        (reference.source, reference.key): SERVER_SECRETS[name]
        for name, reference in secret_variables(workload.agent.spec).items()
    }
    secrets[Source("Secret", workload.secret_name), TOKEN_KEY] = SERVER_SECRETS["A2A_BEARER_TOKENS"]
    for name, _, reference in environment.variables:
        is_imported = reference and reference.field == "spec.envFrom"
        if reference and is_imported and (reference.source, reference.key) in secrets:
            yield name, secrets[reference.source, reference.key]
