"""The server's own secrets, which a folder could send anywhere by naming their variables."""

from collections.abc import Iterator
from itertools import chain

from agentfolder.folder.codes import FolderCode
from agentfolder.folder.findings import Finding, warning
from agentfolder.folder.messages import quoted
from agentfolder.folder.requirements import Requirements, VariableUse

MODEL_KEY = "the model's key"
SERVER_SECRETS = {
    "MODEL_API_KEY": MODEL_KEY,
    "A2A_BEARER_TOKENS": "the tokens of the agent's callers",
    "DATABASE_URL": "the URL of the agent's run database",
}


def secret_warnings(requirements: Requirements) -> Iterator[Finding]:
    """Also for the servers that are skipped, since the spec can turn those on."""
    of_servers = (use for server in requirements.servers for use in server.needs.variable_uses)
    uses = chain(requirements.variable_uses, of_servers)
    for use in dict.fromkeys(use for use in uses if use.name in SERVER_SECRETS):
        yield secret_warning(use, SERVER_SECRETS[use.name])


def secret_warning(use: VariableUse, secret: str) -> Finding:
    message = (
        f"{use.owner} gets {quoted(use.name)}, which in a pod holds {secret};"
        " give it a variable of its own in spec.env"
    )
    return warning(FolderCode.SERVER_SECRET_USED, use.path, use.line, message)
