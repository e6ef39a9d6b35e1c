"""Checks of an Agent's named callers, their tokens and its approvers."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from urllib.parse import urlsplit

from agentfolder.api.callers import CallerSpec, may_be_plain_http, token_digest
from agentfolder.folder.findings import Finding, error, warning
from agentfolder.folder.messages import Suggester
from agentfolder.plan.agent import Agent
from agentfolder.plan.callers import FIELD, callers_of
from agentfolder.plan.checks.references import Source, secret_variables
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.names import ADMIN_TOKEN_KEY
from agentfolder.plan.sources.answers import digest_of
from agentfolder.plan.sources.data import SourceData
from agentfolder.plan.sources.tokens import CallerTokens
from agentfolder.plan.workload import TOKEN_KEY, Program, Workload


def caller_findings(workload: Workload, source_data: SourceData) -> Iterator[Finding]:
    if workload.program is not Program.BUILTIN:
        return
    yield from revocation_warnings(workload.agent, source_data.tokens)
    for index, caller in enumerate(callers_of(workload.agent)):
        if caller.oidc and not _is_trusted(caller.oidc.issuer):
            message = (
                f'"{caller.name}" is locked out, since its issuer must be https, or else on'
                " loopback or a Service's .svc name; use https"
            )
            yield error(AgentCode.ISSUER_INSECURE, f"{FIELD}[{index}].oidc.issuer", None, message)
    yield from _shared_tokens(workload, source_data)
    yield from _unknown_approvers(workload.agent)


def revocation_warnings(agent: Agent, tokens: CallerTokens) -> Iterator[Finding]:
    """A caller's token is never an error: deleting it is a way to revoke the caller."""
    for index, caller in enumerate(callers_of(agent)):
        if cause := _why_revoked(caller, tokens):
            message = f'"{caller.name}" is revoked, since {cause}; put a token there, or remove it'
            path = f"{FIELD}[{index}].tokenSecretRef"
            yield warning(AgentCode.CALLER_REVOKED, path, None, message)


def _why_revoked(caller: CallerSpec, tokens: CallerTokens) -> str | None:
    if (ref := caller.token_secret_ref) is None or tokens.digest_for(caller):
        return None
    source = Source("Secret", ref.name)
    if source in tokens.unchecked:
        return None
    if source not in tokens.found:
        return f"{source} does not exist"
    if (stored := tokens.found[source].get(ref.key)) is None:
        return f'{source} has no key "{ref.key}"'
    fault = (
        "is blank" if stored.is_blank else "is not one line of printable ASCII, as a header needs"
    )
    return f'the key "{ref.key}" of {source} {fault}'


def _is_trusted(issuer: str) -> bool:
    """Whether the server fetches keys from there."""
    try:
        url = urlsplit(issuer)
    except ValueError:
        return False
    return bool(url.hostname and (url.scheme == "https" or may_be_plain_http(url.hostname)))


def _bearer_tokens(workload: Workload, data: SourceData, digests: Collection[str]) -> set[str]:
    """Those of `digests` whose tokens are known to be in A2A_BEARER_TOKENS."""

    def among(listed: bytes | None) -> set[str]:
        return {each for each in map(token_digest, (listed or b"").split(b",")) if each in digests}

    reference = secret_variables(workload.agent.spec).get("A2A_BEARER_TOKENS")
    if reference is None:
        return among(data.generated.get(workload.secret_name, {}).get(TOKEN_KEY))
    if not (digests and data.keys(reference)):
        return set()
    question = partial(digest_of, "bearer tokens", reference, sorted(digests))
    return data.derive(question, lambda: among(data.value(reference)))


def _shared_tokens(workload: Workload, source_data: SourceData) -> Iterator[Finding]:
    holders = defaultdict(list)
    generated = source_data.generated.get(workload.secret_name, {})
    if admin_token := generated.get(ADMIN_TOKEN_KEY, b"").strip():
        holders[token_digest(admin_token)].append(ADMIN_TOKEN_KEY)
    for caller in callers_of(workload.agent):
        if digest := source_data.tokens.digest_for(caller):
            holders[digest].append(f'"{caller.name}"')
    bearer_tokens = _bearer_tokens(workload, source_data, holders)
    for digest, names in holders.items():
        if len(names) > 1:
            message = (
                f"{' and '.join(names)} have the same token, so none of them is let in; give each"
                " its own"
            )
            yield warning(AgentCode.TOKEN_SHARED, FIELD, None, message)
        elif digest in bearer_tokens:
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
