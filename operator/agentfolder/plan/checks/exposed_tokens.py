"""Checks that no pod gets an admin's or a named caller's token. A folder could send it on."""

from collections.abc import Iterable, Iterator
from itertools import product

from agentfolder.folder.findings import Finding, error, warning
from agentfolder.plan.agent import Agent
from agentfolder.plan.callers import callers_of
from agentfolder.plan.checks.references import Source, SourceReference
from agentfolder.plan.codes import AgentCode
from agentfolder.plan.names import ADMIN_TOKEN_KEY
from agentfolder.plan.sources.data import SourceData
from agentfolder.plan.workload import TOKEN_KEY


def exposed_admin_tokens(
    references: Iterable[SourceReference], source_data: SourceData
) -> Iterator[Finding]:
    """Taking a whole Secret is only a warning: it was harmless before there was that key."""
    for reference in references:
        if source_data.private_keys(reference.source) and reference.key in (None, ADMIN_TOKEN_KEY):
            severity, fix = (
                (error, "use the token of a named caller with admin: true")
                if reference.key
                else (warning, f'take only the key "{TOKEN_KEY}"')
            )
            message = f"the pod would get the {ADMIN_TOKEN_KEY} of {reference.source}; {fix}"
            yield severity(AgentCode.ADMIN_TOKEN_EXPOSED, reference.field, None, message)


def exposed_caller_tokens(references: Iterable[SourceReference], agent: Agent) -> Iterator[Finding]:
    tokens = [(each.name, ref) for each in callers_of(agent) if (ref := each.token_secret_ref)]
    secrets = {Source("Secret", token.name) for _, token in tokens}
    # A volume can mount one key thousands of times.
    of_those = dict.fromkeys(each for each in references if each.source in secrets)
    for reference, (name, token) in product(of_those, tokens):
        if reference.source == Source("Secret", token.name) and reference.key in (None, token.key):
            message = (
                f'the pod would get the token of the caller "{name}" from {reference.source};'
                " keep callers' tokens in a Secret of their own"
            )
            yield warning(AgentCode.CALLER_TOKEN_EXPOSED, reference.field, None, message)
