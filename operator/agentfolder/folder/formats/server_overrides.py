"""Apply the spec's `mcp.servers`, which fill in, move or turn off a folder's MCP servers.

They are laid over a finished report, so a folder's verdict and snapshot never depend on them.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from agentfolder.folder.checks.urls import url_origin
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.context import LoadContext
from agentfolder.folder.definition import NOTHING, Definition, HttpTransport, McpServer
from agentfolder.folder.findings import Finding, error, warning
from agentfolder.folder.formats.transports import McpDialect, TransportReader, override_path
from agentfolder.folder.messages import Suggester, listed, quoted
from agentfolder.folder.report import Content, ContentKind, Report
from agentfolder.folder.requirements import (
    Address,
    DeclaredServer,
    HeaderVariable,
    PermissionNeed,
    Requirements,
    Runtime,
    ServerNeeds,
    VariableNeed,
    VariableUse,
    header_key,
)
from agentfolder.folder.syntax.fields import Fields, LocatedText
from agentfolder.folder.syntax.nodes import Node, NodeKind
from agentfolder.folder.syntax.templates import Template, with_defaults
from agentfolder.typedefs import Json

_DIALECT = McpDialect(with_defaults)
_Need = TypeVar("_Need", PermissionNeed, VariableNeed, HeaderVariable, VariableUse, Address)
_InHeader = TypeVar("_InHeader", VariableNeed, HeaderVariable, VariableUse, Address)


class _Override(NamedTuple):
    """One entry of `mcp.servers`, checked by the rules for a folder's own servers."""

    url: Template | None
    headers: Mapping[str, Template] | None
    disabled: bool
    optional: bool | None
    needs: ServerNeeds
    findings: tuple[Finding, ...]


def with_overrides(
    report: Report, servers: Mapping[str, Json], defaults: Collection[str] = ()
) -> Report:
    """The report as the built-in server runs it. `servers` is a valid spec's `mcp.servers`.

    `defaults` are the names that only a profile gives, which need not match a server. Findings
    about the spec join the requirements' `runtime_findings`.
    """
    if not servers:
        return report
    declared = report.requirements.servers
    names = dict.fromkeys(server.name for server in declared)
    overrides = {
        name: _read(name, given)
        for name, given in servers.items()
        if name in names or name not in defaults
    }
    changes = [_Change(each, overrides[each.name]) for each in declared if each.name in overrides]
    findings = [
        *(finding for override in overrides.values() for finding in override.findings),
        *(finding for change in changes for finding in change.findings()),
        # A file with an error may hold the server.
        *(_unknown_names(overrides, names) if report.valid else ()),
    ]
    answered = {each for change in changes for each in change.answered_warnings()}
    by_place = {(each.server.path, each.server.name): each for each in changes}
    return report._replace(
        findings=tuple(each for each in report.findings if each not in answered),
        requirements=_requirements(report.requirements, changes, findings),
        definition=report.definition and _definition(report.definition, by_place),
        contents=_contents(report.contents, changes),
    )


def _read(name: str, given: Json) -> _Override:
    context = LoadContext()
    start = context.need_counts()

    def reader(field: str) -> TransportReader:
        file = context.at(f"{override_path(name)}.{field}")
        return TransportReader(Fields(file, Node(NodeKind.MAP, 0), strict=True), name, _DIALECT)

    url = reader("url").url(given["url"]) if "url" in given else None
    written = {key: LocatedText(value, 0) for key, value in given.get("headers", NOTHING).items()}
    headers = reader("headers").headers(written) if "headers" in given else None
    taken = context.take_needs_since(start)
    # No `variable_uses`: the spec's author may pass on any variable, which a folder's may not.
    needs = ServerNeeds(
        _lineless(taken.permissions),
        _lineless(taken.variables),
        _lineless(taken.header_variables),
        addresses=_lineless(taken.addresses),
    )
    return _Override(
        url,
        headers,
        given.get("disabled", False),
        given.get("optional"),
        needs,
        tuple(finding._replace(line=None) for finding in context.log.findings),
    )


def _lineless(needs: Iterable[_Need]) -> tuple[_Need, ...]:
    return tuple(need._replace(line=None) for need in needs)


def _unknown_names(given: Iterable[str], known: Collection[str]) -> Iterator[Finding]:
    suggester = Suggester()
    for name in (name for name in given if name not in known):
        fix = f"remove it, or name one of {listed(known)}" if known else "remove it"
        fix = suggester.suggest(name, known, fix)
        message = f"has no effect, as the folder has no MCP server {quoted(name)}; {fix}"
        yield warning(FolderCode.UNKNOWN_SERVER, override_path(name), None, message)


class _Change:
    """What an override does to one server."""

    def __init__(self, server: DeclaredServer, override: _Override) -> None:
        self.server = server
        self._override = override
        self._is_moved = override.url is not None
        self._is_remote = self._is_moved or not server.is_process
        self._optional = server.optional if override.optional is None else override.optional
        has_token = server.awaits == "headers" and bool(override.headers)
        self._still_awaits = bool(server.awaits) and not (self._is_moved or has_token)
        self.in_effect = not (override.disabled or self._still_awaits)

    def answered_warnings(self) -> tuple[Finding, ...]:
        return self.server.skip_warnings if self.in_effect or self._override.disabled else ()

    def findings(self) -> Iterator[Finding]:
        server, override = self.server, self._override
        path, owner = override_path(server.name), f"server {quoted(server.name)}"
        if override.disabled:
            return
        if self._still_awaits and not self._optional:
            message = f"{owner} is required, but cannot be used as it is; set its {server.awaits}"
            yield error(FolderCode.MISSING_KEY, path, None, message)
        if override.headers and not self._is_remote:
            message = f"{owner} is a local process, which gets no headers; remove them, or set url"
            yield warning(FolderCode.MISPLACED_KEY, f"{path}.headers", None, message)
        if server.has_headers and not self._keeps_headers() and override.headers is None:
            message = (
                f"the folder's headers for {owner} are not sent to this address; set headers"
                " beside it, or headers: {} for none"
            )
            yield warning(FolderCode.SERVER_HEADERS_DROPPED, f"{path}.url", None, message)

    def needs(self) -> ServerNeeds:
        if not self.in_effect:
            return ServerNeeds()
        own = self.server.needs
        given = self._override.needs if self._is_remote else ServerNeeds()
        variables = (*self._kept(own.variables), *given.variables)
        return ServerNeeds(
            given.permissions if self._is_moved else own.permissions,
            tuple(need._replace(optional=self._optional) for need in variables),
            (*self._kept(own.header_variables), *given.header_variables),
            self._kept(own.variable_uses),
            (*self._kept(own.addresses), *given.addresses),
        )

    def applied_to(self, server: McpServer) -> McpServer:
        override, transport = self._override, server.transport
        if not self.in_effect:
            return server._replace(disabled=override.disabled)
        if self._is_remote:
            old = transport if isinstance(transport, HttpTransport) else HttpTransport(Template())
            kept = {key: text for key, text in old.headers.items() if self._keeps(header_key(key))}
            url = old.url if override.url is None else override.url
            transport = old._replace(url=url, headers={**kept, **(override.headers or {})})
        return server._replace(transport=transport, optional=self._optional, awaits=None)

    def _kept(self, needs: Iterable[_InHeader]) -> tuple[_InHeader, ...]:
        return tuple(need for need in needs if self._keeps(need.header_key))

    def _keeps(self, header: str) -> bool:
        """Whether one of the folder's headers stays or, without `header`, its URL or command."""
        if not header:
            return not self._is_moved
        return self._keeps_headers() and header not in map(header_key, self._override.headers or ())

    def _keeps_headers(self) -> bool:
        """A credential for one host is never sent to another, unless the folder names no host."""
        if self._override.url is None:
            return True
        server = self.server
        if any(each.code == FolderCode.INVALID_HEADER for each in server.skip_warnings):
            return False
        return server.origin is not None and server.origin in ("", url_origin(self._override.url))


def _requirements(
    requirements: Requirements, changes: Collection[_Change], findings: Iterable[Finding]
) -> Requirements:
    changed = {change.server.name for change in changes}
    others = [each for each in requirements.servers if not (each.name in changed or each.awaits)]
    new = [change.needs() for change in changes]

    def replaced(kind: str) -> tuple[Any, ...]:
        old = {need for change in changes for need in getattr(change.server.needs, kind)}
        # Needs show a name cut short, so two servers on one line can have an equal one.
        old.difference_update(need for each in others for need in getattr(each.needs, kind))
        kept = [need for need in getattr(requirements, kind) if need not in old]
        old.clear()  # It can take as much memory as the result.
        return tuple(dict.fromkeys(chain(kept, *(getattr(each, kind) for each in new))))

    of_spec = ((Runtime.BUILTIN, finding) for finding in dict.fromkeys(findings))
    return requirements._replace(
        permissions=replaced("permissions"),
        variables=replaced("variables"),
        header_variables=replaced("header_variables"),
        variable_uses=replaced("variable_uses"),
        addresses=replaced("addresses"),
        runtime_findings=(*requirements.runtime_findings, *of_spec),
    )


def _definition(agent: Definition, changes: Mapping[tuple[str, str], _Change]) -> Definition:
    servers = (
        change.applied_to(server) if (change := changes.get((server.path, server.name))) else server
        for server in agent.mcp_servers
    )
    subagents = (_definition(subagent, changes) for subagent in agent.subagents)
    return agent._replace(mcp_servers=tuple(servers), subagents=tuple(subagents))


def _contents(contents: Iterable[Content], changes: Iterable[_Change]) -> tuple[Content, ...]:
    in_effect = dict.fromkeys(contents, True) | {
        Content(ContentKind.MCP_SERVER, each.server.name, each.server.path): each.in_effect
        for each in changes
    }
    return tuple(sorted(content for content, is_kept in in_effect.items() if is_kept))
