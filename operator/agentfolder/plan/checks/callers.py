"""Checks of an Agent's named callers, their tokens and its approvers."""

from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import urlsplit

from agentfolder.api.callers import CallerSpec, may_be_plain_http
from agentfolder.folder.findings import Finding, error, warning
from agentfolder.folder.messages import Suggester
from agentfolder.plan.agent import Agent
from agentfolder.plan.callers import FIELD, callers_of, token_of
from agentfolder.plan.checks.references import Source, SourceData
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.names import ADMIN_TOKEN_KEY
from agentfolder.plan.workload import TOKEN_KEY, Program, Workload


def caller_findings(workload: Workload, source_data: SourceData) -> Iterator[Finding]:
    if workload.program is not Program.BUILTIN:
        return
    yield from revocation_warnings(workload.agent, source_data)
    for index, caller in enumerate(callers_of(workload.agent)):
        if caller.oidc and not _is_trusted(caller.oidc.issuer):
            message = (
                f'"{caller.name}" is locked out, since its issuer must be https, or else on'
                " loopback or a Service's .svc name; use https"
            )
            yield error(AgentCode.ISSUER_INSECURE, f"{FIELD}[{index}].oidc.issuer", None, message)
    yield from _shared_tokens(workload, source_data)
    yield from _unknown_approvers(workload.agent)


def revocation_warnings(agent: Agent, source_data: SourceData) -> Iterator[Finding]:
    """A caller's token is never an error: deleting it is a way to revoke the caller."""
    for index, caller in enumerate(callers_of(agent)):
        if cause := _why_revoked(caller, source_data):
            message = f'"{caller.name}" is revoked, since {cause}; put a token there, or remove it'
            path = f"{FIELD}[{index}].tokenSecretRef"
            yield warning(AgentCode.CALLER_REVOKED, path, None, message)


def _why_revoked(caller: CallerSpec, source_data: SourceData) -> str | None:
    if (ref := caller.token_secret_ref) is None or token_of(caller, source_data):
        return None
    source = Source("Secret", ref.name)
    if source in source_data.unchecked:
        return None
    if source not in source_data.found:
        return f"{source} does not exist"
    if (value := source_data.found[source].get(ref.key)) is None:
        return f'{source} has no key "{ref.key}"'
    fault = "is not one line of printable ASCII, as a header needs" if value.strip() else "is blank"
    return f'the key "{ref.key}" of {source} {fault}'


def _is_trusted(issuer: str) -> bool:
    """Whether the server fetches keys from there."""
    try:
        url = urlsplit(issuer)
    except ValueError:
        return False
    return bool(url.hostname and (url.scheme == "https" or may_be_plain_http(url.hostname)))


def _bearer_tokens(workload: Workload, source_data: SourceData) -> set[bytes]:
    """Those of A2A_BEARER_TOKENS, as far as they are known."""
    ref = workload.agent.spec.a2a.tokens_secret_ref
    name, key = (ref.name, ref.key) if ref else (workload.secret_name, TOKEN_KEY)
    listed = source_data.found.get(Source("Secret", name), {}).get(key, b"")
    return {token.strip() for token in listed.split(b",")}


def _shared_tokens(workload: Workload, source_data: SourceData) -> Iterator[Finding]:
    bearer_tokens = _bearer_tokens(workload, source_data)
    holders = defaultdict(list)
    generated = source_data.found.get(Source("Secret", workload.secret_name), {})
    holders[generated.get(ADMIN_TOKEN_KEY, b"").strip()].append(ADMIN_TOKEN_KEY)
    for caller in callers_of(workload.agent):
        if token := token_of(caller, source_data):
            holders[token].append(f'"{caller.name}"')
    for token, names in holders.items():
        if len(names) > 1:
            message = (
                f"{' and '.join(names)} have the same token, so none of them is let in; give each"
                " its own"
            )
            yield warning(AgentCode.TOKEN_SHARED, FIELD, None, message)
        elif token and token in bearer_tokens:
            message = (
                f"the token of {names[0]} is also in A2A_BEARER_TOKENS, so it is never an admin's,"
                " and works on after the caller is removed; keep it in one place"
            )
            yield warning(AgentCode.TOKEN_SHARED, FIELD, None, message)


def _unknown_approvers(agent: Agent) -> Iterator[Finding]:
    known, suggester = dict.fromkeys(caller.name for caller in callers_of(agent)), Suggester()
    for index, name in enumerate(agent.spec.tools.approvers or ()):
        if name not in known:
            fix = suggester.suggest(name, known, f"add one to {FIELD}, or correct the name")
            message = f'no caller is named "{name}"; {fix}'
            path = f"spec.tools.approvers[{index}]"
            yield warning(AgentCode.APPROVER_UNKNOWN, path, None, message)
