"""The transports of MCP servers: the rules and requirements that all formats share."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from agentfolder.folder.checks import mcp_headers
from agentfolder.folder.checks.credentials import credential_word, looks_like_credential
from agentfolder.folder.checks.header_values import SCHEMES, lacks_credential
from agentfolder.folder.checks.urls import check_url, url_origin
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import HttpTransport, McpServer, StdioTransport
from agentfolder.folder.findings import Finding
from agentfolder.folder.messages import printable, quoted
from agentfolder.folder.permissions import Permission
from agentfolder.folder.requirements import (
    Address,
    DeclaredServer,
    VariableNeed,
    VariableUse,
    header_key,
)
from agentfolder.folder.syntax.fields import Fields, LocatedText
from agentfolder.folder.syntax.nodes import Node, NodeKind
from agentfolder.folder.syntax.templates import ReferenceSyntax, Template, literal

_LONGEST_NAME_SHOWN = 128
_LOGIN = re.compile(r"[A-Za-z]+://([^/?#]*)@")


class McpDialect(NamedTuple):
    """How one format writes an MCP server."""

    syntax: ReferenceSyntax
    empty_is_unset: bool = False
    """Otherwise only a header needs its variable to have a value."""
    expands_command: bool = True
    """Otherwise the command and its arguments are taken as written."""
    reference_start: str = "${"
    has_headers: bool = True
    provided: Collection[str] = ()
    """Variables that the definition itself supplies."""
    reference_fix: str = "write ${NAME}"
    secret_fix: str = "use ${NAME} and a Secret"


def server_sections(top: Fields) -> Iterator[tuple[str, int, Fields]]:
    """The name, line and keys of each server under `mcpServers`."""
    servers = top.section("mcpServers")
    for name, node in servers.node.entries.items():
        if node.kind is NodeKind.MAP:
            yield name, servers.line(name), servers.section(name)
        else:
            servers.wrong_type(name, "a map that describes the server")


def override_path(name: str) -> str:
    """The field of the spec that changes a server."""
    return f"spec.mcp.servers.{printable(name, _LONGEST_NAME_SHOWN)}"


def token_fix(name: str) -> str:
    header = '{Authorization: "Bearer ${TOKEN}"}'
    return f"set {override_path(name)}.headers to {header}, with TOKEN from a Secret in spec.env"


def _has_entries(node: Node | None) -> bool:
    return node is not None and node.kind is NodeKind.MAP and bool(node.entries)


class TransportReader:
    """Builds one server's transport, and reports its findings and requirements."""

    def __init__(
        self, fields: Fields, name: str, dialect: McpDialect, optional: bool = False
    ) -> None:
        self._fields = fields
        self._file = fields.file
        self._owner = f"server {quoted(name)}"
        self._dialect = dialect
        self._optional = optional
        self._need_counts = self._file.context.need_counts()

    def declare(self, server: McpServer, skip_warnings: tuple[Finding, ...] = ()) -> McpServer:
        """Adds the finished server to the report, with the needs that reading it has found."""
        context = self._file.context
        remote = server.transport if isinstance(server.transport, HttpTransport) else None
        declared = DeclaredServer(
            server.name,
            server.path,
            server.line,
            server.tool_prefix,
            is_process=remote is None,
            origin=url_origin(remote.url) if remote else None,
            has_headers=bool(remote and remote.headers),
            optional=server.optional,
            awaits=server.awaits,
            needs=context.take_needs_since(self._need_counts),
            skip_warnings=skip_warnings,
        )
        context.add_server(declared)
        return server

    def stdio(
        self,
        command: str,
        args: list[LocatedText] | None,
        env: dict[str, LocatedText],
        directory: str = "",
    ) -> StdioTransport:
        line = self._fields.line("command")
        words = [LocatedText(command, line), *(args or ())]
        self._file.needs_permission(
            Permission.MCP_STDIO, line, f"{self._owner} starts a local process"
        )
        if self._dialect.has_headers and _has_entries(self._fields.value("headers")):
            message = "are never sent to a local process; pass the values in env"
            self._fields.warn(FolderCode.MISPLACED_KEY, "headers", message)
        for text, text_line in (*words, *env.values()):
            self._file.context.used_files.note_command(text)
            if "\0" in text:
                message = f"{self._owner} has a NUL character, which no process takes; remove it"
                self._file.error(FolderCode.INVALID_VALUE, text_line, message)
        for name, value in env.items():
            if not name or "=" in name or "\0" in name:
                message = f"{quoted(name)} cannot name a variable; put the value after the name"
                self._file.error(FolderCode.INVALID_NAME, value.line, message)
            is_secret = credential_word(name) or looks_like_credential(name, value.text)
            if is_secret and self._is_literal(value.text):
                self._warn_of_secret(value.line, f"variable {quoted(name)}")
        program, *arguments = (
            self._template(word) if self._dialect.expands_command else literal(word.text)
            for word in words
        )
        variables = {name: self._template(value) for name, value in env.items()}
        start = self._template(LocatedText(directory, self._fields.line("cwd")))
        return StdioTransport(program, tuple(arguments), variables, directory=start)

    def http(self, url: str, headers: dict[str, LocatedText]) -> HttpTransport:
        return HttpTransport(self.url(url), self.headers(headers))

    def url(self, url: str) -> Template:
        line = self._fields.line("url")
        template = self._template(LocatedText(url, line))
        check_url(self._file, line, self._owner, template, Permission.MCP_INSECURE)
        if template.references:
            self._file.needs_permission(
                Permission.MCP_URL_VARS, line, f"{self._owner} has a variable in its URL"
            )
        self._check_credentials_in(url, line)
        self._file.context.addresses.append(Address(template, self._file.path, line, self._owner))
        return template

    def headers(self, headers: dict[str, LocatedText]) -> dict[str, Template]:
        mcp_headers.check_names(self._file, headers)
        return {name: self._header(name, value) for name, value in headers.items()}

    def _check_credentials_in(self, url: str, line: int) -> None:
        """Warns of a literal credential in the URL.

        No part of the URL is shown: a `?` in a password would make a name of its rest.
        """
        if (login := _LOGIN.match(url)) and self._is_literal(login[1]):
            self._warn_of_secret(line, "the login in the URL")
        query = url.partition("#")[0].partition("?")[2]
        for pair in query.split("&") if self._file.spend_budget(line, query.count("&")) else ():
            name, _, value = pair.partition("=")
            if (word := credential_word(name)) and self._is_literal(value):
                self._warn_of_secret(line, f"the {word} in the URL's query")

    def _header(self, name: str, value: LocatedText) -> Template:
        template = self._template(value, header=header_key(name))
        mcp_headers.check_value(self._file, self._owner, name, value, template)
        has_scheme = value.text.lstrip().lower().partition(" ")[0] in SCHEMES
        is_secret = has_scheme or credential_word(name)
        if is_secret and self._is_literal(value.text) and not lacks_credential(value.text):
            self._warn_of_secret(value.line, f"header {quoted(name)}")
        if name.lower() == "host":
            owner = f"header {quoted(name)} of {self._owner}"
            address = Address(template, self._file.path, value.line, owner, header_key(name))
            self._file.context.addresses.append(address)
        return template

    def _template(self, item: LocatedText, *, header: str = "") -> Template:
        if not self._file.spend_budget(item.line, item.text.count("$")):
            return Template()
        template = self._dialect.syntax(item.text)
        if any(isinstance(part, str) and "${" in part for part in template.parts):
            fix = self._dialect.reference_fix
            message = f"a ${{ in {self._owner} is no reference and stays as it is; {fix}"
            self._file.warn(FolderCode.INVALID_REFERENCE, item.line, message)
        may_be_empty = not (header or self._dialect.empty_is_unset)
        use = (self._file.path, item.line, self._owner, may_be_empty, self._optional)
        self._file.context.variables += (
            VariableNeed(name, *use, header_key=header)
            for name, default in dict.fromkeys(template.references)
            if default is None and name not in self._dialect.provided
        )
        self._file.context.variable_uses += (
            VariableUse(name, self._file.path, item.line, self._owner, header)
            for name in dict.fromkeys(each.name for each in template.references)
            if name not in self._dialect.provided
        )
        return template

    def _warn_of_secret(self, line: int, what: str) -> None:
        message = f"{what} of {self._owner} looks like a credential; {self._dialect.secret_fix}"
        self._file.warn(FolderCode.SECRET_IN_FILE, line, message)

    def _is_literal(self, value: str) -> bool:
        return bool(value.strip()) and self._dialect.reference_start not in value
