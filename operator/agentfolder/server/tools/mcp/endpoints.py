"""An MCP server's endpoint: its settings with variables filled in and permissions checked."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from agentfolder.folder.definition import HttpTransport, McpServer, StdioTransport
from agentfolder.folder.permissions import Permission
from agentfolder.server.execution import ExecutionEnvironment
from agentfolder.server.tools.http_client import needs_permission, url_problem

INHERITED_VARIABLES = ("HOME", "LANG", "PATH", "TMPDIR")
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_NOT_IN_A_HEADER = re.compile("[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_PROTOCOL_HEADERS = ("accept", "last-event-id", "mcp-session-id")


class StdioEndpoint(NamedTuple):
    """The process to start for a server that speaks stdio."""

    arguments: tuple[str, ...]
    environment: Mapping[str, str]
    directory: Path


class HttpEndpoint(NamedTuple):
    """The address of a server that speaks HTTP, with the headers to send."""

    url: str
    headers: Mapping[str, str]
    legacy_sse: bool


class MisconfiguredError(Exception):
    """Unusable settings of a server. Its message follows the server's name, and holds no value."""


class MissingVariableError(MisconfiguredError):
    """An optional server's settings use a variable that has no value."""


def resolve(server: McpServer, execution: ExecutionEnvironment) -> StdioEndpoint | HttpEndpoint:
    transport = server.transport
    _require_permissions(transport, execution)
    # What a required server needs is among the folder's requirements, which were met.
    if server.optional and (missing := _missing_variables(transport, execution.environment)):
        raise MissingVariableError(f"needs a value for {', '.join(sorted(missing))}")
    if isinstance(transport, StdioTransport):
        return _stdio_endpoint(transport, execution)
    if server.optional and not transport.url.expand(execution.environment).strip():
        raise MissingVariableError("has a URL that is empty once its variables are filled in")
    return _http_endpoint(transport, execution)


def _require_permissions(
    transport: StdioTransport | HttpTransport, execution: ExecutionEnvironment
) -> None:
    if isinstance(transport, StdioTransport):
        if Permission.MCP_STDIO not in execution.granted:
            raise MisconfiguredError(
                f"starts a local process, {needs_permission(Permission.MCP_STDIO)}"
            )
    elif transport.url.references and Permission.MCP_URL_VARS not in execution.granted:
        raise MisconfiguredError(
            f"has a variable in its URL, {needs_permission(Permission.MCP_URL_VARS)}"
        )


def _missing_variables(
    transport: StdioTransport | HttpTransport, environment: Mapping[str, str]
) -> set[str]:
    if isinstance(transport, StdioTransport):
        templates = [transport.command, *transport.args, *transport.env.values()]
        templates.append(transport.directory)
        given = set(environment)
    else:
        templates = [transport.url, *transport.headers.values()]
        given = {name for name, value in environment.items() if value}
    return {r.name for t in templates for r in t.references if r.default is None} - given


def _stdio_endpoint(transport: StdioTransport, execution: ExecutionEnvironment) -> StdioEndpoint:
    variables = execution.environment
    arguments = tuple(part.expand(variables) for part in (transport.command, *transport.args))
    own = {name: value.expand(variables) for name, value in transport.env.items()}
    directory = transport.directory.expand(variables)
    if not arguments[0].strip():
        raise MisconfiguredError("has an empty command")
    if "\0" in "".join([*arguments, directory, *own, *own.values()]) or "=" in "".join(own):
        raise MisconfiguredError("has a NUL character in its settings, or = in a variable's name")
    inherited = {
        name: value
        for name, value in execution.shell_environment.items()
        if transport.inherits_environment or name in INHERITED_VARIABLES
    }
    return StdioEndpoint(arguments, inherited | own, execution.folder / directory)


def _http_endpoint(transport: HttpTransport, execution: ExecutionEnvironment) -> HttpEndpoint:
    variables = execution.environment
    url = transport.url.expand(variables).strip()
    if problem := url_problem(url, Permission.MCP_INSECURE, execution):
        raise MisconfiguredError(f"has a URL that {problem}")
    # A Secret made from a file often ends in a newline.
    headers = {name: value.expand(variables).strip() for name, value in transport.headers.items()}
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise MisconfiguredError("has a header whose name HTTP does not allow")
        if name.lower() in _PROTOCOL_HEADERS:
            raise MisconfiguredError(f"sets the header {name}, which belongs to the protocol")
        if _NOT_IN_A_HEADER.search(value):
            raise MisconfiguredError(f"has a control character in the value of its header {name}")
    return HttpEndpoint(url, headers, transport.legacy_sse)
