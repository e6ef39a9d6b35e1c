"""Find out which values are secrets, and keep the server's own from the commands that it runs."""

import ctypes
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlsplit

from agentfolder.api.mcp import McpSpec
from agentfolder.folder.checks.header_values import SCHEMES
from agentfolder.folder.definition import Definition, HttpTransport, McpServer
from agentfolder.folder.syntax.templates import Template
from agentfolder.server.boot.settings import listed_tokens
from agentfolder.server.redaction import SHORTEST_SECRET

OWN_VARIABLES = re.compile(
    r"A2A_BEARER_TOKENS|MODEL_API_KEY|DATABASE_URL|PGPASSWORD|OTEL_EXPORTER_OTLP_(\w+_)?HEADERS"
)
SECRET_NAME = re.compile(r"token|secret|passw|credential|auth|key|cookie|(^|_)pat$", re.IGNORECASE)
# Stricter, for variables that the folder does not name: SORT_KEY and MAX_TOKENS are plain.
SURELY_SECRET = re.compile(
    r"(^|_)(token|secret|passw(or)?d|(api|access|private|secret)_?key|pat)$", re.IGNORECASE
)
# What local servers' manuals give as a key. Masking these would only garble talk about them.
PLACEHOLDER_KEYS = frozenset(
    {"ollama", "lm-studio", "lmstudio", "not-needed", "sk-no-key-required"}
)
PR_SET_DUMPABLE = 4


def find_secrets(definition: Definition, environment: Mapping[str, str], *known: str) -> set[str]:
    """The known secrets, and every other value that looks like one."""
    referenced = (environment.get(name, "") for name in _credential_variables(definition))
    named = (value for name, value in environment.items() if SURELY_SECRET.search(name))
    in_urls = (secret for value in environment.values() for secret in _url_secrets(value))
    own = _own_secrets(definition, environment)
    secrets = [*known, *own, *referenced, *named, *in_urls]
    return {value for value in secrets if value.strip() not in PLACEHOLDER_KEYS}


def written_in(mcp: McpSpec) -> Iterator[str]:
    """The credentials that `mcp.servers` holds as text, where it should name a variable."""
    for server in mcp.servers.values():
        found = _url_secrets(server.url or "")
        for name, value in server.headers.items():
            scheme, _, token = value.partition(" ")
            if scheme.lower() in SCHEMES:
                found.append(token)
            elif SECRET_NAME.search(name):
                found.append(value)
        yield from (secret for secret in found if "${" not in secret)


def shell_environment(definition: Definition, environment: Mapping[str, str]) -> dict[str, str]:
    """Commands' environment: without the server's secrets, or copies as in OPENAI_API_KEY."""
    own = {s for s in _own_secrets(definition, environment) if len(s) >= SHORTEST_SECRET}
    hidden = set(_key_variables(definition))
    return {
        name: value
        for name, value in environment.items()
        if not OWN_VARIABLES.fullmatch(name)
        and name not in hidden
        and not (value.strip() in own and SECRET_NAME.search(name))
        and own.isdisjoint(_url_secrets(value))
    }


def hide_process() -> None:
    """Close /proc/PID/environ and this process's memory to others of its user, children too."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, *[ctypes.c_ulong(0)] * 4)


def _key_variables(definition: Definition) -> list[str]:
    references = definition.model.api_key.references if definition.model else []
    return [reference.name for reference in references]


def _own_secrets(definition: Definition, environment: Mapping[str, str]) -> Iterator[str]:
    yield from listed_tokens(environment.get("A2A_BEARER_TOKENS", ""))
    for name in ("DATABASE_URL", "MODEL_BASE_URL"):
        yield from _url_secrets(environment.get(name, ""))
    for name in ("MODEL_API_KEY", "PGPASSWORD", *_key_variables(definition)):
        yield environment.get(name, "").strip()


def _url_secrets(value: str) -> list[str]:
    with suppress(ValueError):
        url = urlsplit(value.strip())
        if url.scheme and "://" in value:
            queried = [text for name, text in parse_qsl(url.query) if SECRET_NAME.search(name)]
            password = url.password or ""
            if password == url.username:  # As in postgres:postgres, which is also a plain word.
                password = f":{password}@"
            return [password, unquote(password), *queried]
    return []


def _credential_variables(definition: Definition) -> Iterator[str]:
    yield from definition.secret_variables
    yield from filter(None, (remote.token_variable for remote in definition.remote_agents))
    for server in definition.mcp_servers:
        for template, is_credential in _templates(server):
            names = (reference.name for reference in template.references)
            yield from (name for name in names if is_credential or SECRET_NAME.search(name))
    for subagent in definition.subagents:
        yield from _credential_variables(subagent)


def _templates(server: McpServer) -> list[tuple[Template, bool]]:
    """An MCP server's templates, each with whether its position makes it a credential.

    The others may be plain paths, and masking those would garble text.
    """
    transport = server.transport
    if isinstance(transport, HttpTransport):
        return [(transport.url, False), *((value, True) for value in transport.headers.values())]
    variables = [(value, bool(SECRET_NAME.search(name))) for name, value in transport.env.items()]
    return [*variables, *((argument, False) for argument in transport.args)]
