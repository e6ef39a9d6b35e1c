"""Write the file of `serve --callers` as a kubelet does, and ask who a token is."""

import json
import ssl
import tempfile
from contextlib import aclosing
from pathlib import Path

from agentfolder.api.callers import token_digest
from agentfolder.server.authentication.authenticator import Authenticator
from agentfolder.server.authentication.settings import CallerSettings
from agentfolder.server.caller import Caller
from agentfolder.server.outbound_http import OutboundPolicy
from tests.support.server.agent_servers import TOKEN, AgentClient

LISTED = Caller("0", "token#0")
"""The caller of TOKEN."""


def digest(token):
    return token_digest(token.encode())


def token_entry(name, token=None, **fields):
    """A caller whose token is NAME-token, unless another is given."""
    return {"name": name, "tokenDigest": digest(token or f"{name}-token"), **fields}


def mount_callers(directory, *callers, **fields):
    """Write a new version behind the `..data` link, and return the file's unchanging path."""
    version = Path(tempfile.mkdtemp(prefix="..version", dir=directory))
    (version / "callers.json").write_text(json.dumps({"callers": callers, **fields}))
    (directory / "..next").symlink_to(version.name)
    (directory / "..next").replace(directory / "..data")
    if not (path := directory / "callers.json").is_symlink():
        path.symlink_to("..data/callers.json")
    return path


class _Authenticator(Authenticator):
    async def caller(self, token):
        return await self.authenticate(token.encode())


def authenticator(file):
    """A context manager, whose `caller(token)` knows TOKEN and the file. It trusts no authority."""
    settings = CallerSettings(file, (), OutboundPolicy(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)))
    return aclosing(_Authenticator({TOKEN: LISTED}, settings))


async def http_status(agent, token):
    async with AgentClient(agent.url, token).http as http:
        return (await http.get("api/agents")).status_code


def logged(caplog, message):
    return [record for record in caplog.records if record.getMessage() == message]
