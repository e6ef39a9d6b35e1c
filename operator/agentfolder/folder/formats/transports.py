"""The transports of MCP servers: the rules and requirements that all formats share."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentfolder.folder.checks import mcp_headers
from agentfolder.folder.checks.header_values import SCHEMES, lacks_credential
from agentfolder.folder.checks.urls import check_url
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.definition import HttpTransport, StdioTransport
from agentfolder.folder.messages import quoted
from agentfolder.folder.permissions import Permission
from agentfolder.folder.requirements import VariableNeed
from agentfolder.folder.syntax.fields import Fields, LocatedText
from agentfolder.folder.syntax.nodes import Node, NodeKind
from agentfolder.folder.syntax.templates import ReferenceSyntax, Template, literal

_SECRET_LIKE = re.compile("authorization|token|secret|password|api[-_]?key|credential")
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


def server_sections(top: Fields) -> Iterator[tuple[str, int, Fields]]:
    """The name, line and keys of each server under `mcpServers`."""
    servers = top.section("mcpServers")
    for name, node in servers.node.entries.items():
        if node.kind is NodeKind.MAP:
            yield name, servers.line(name), servers.section(name)
        else:
            servers.wrong_type(name, "a map that describes the server")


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

    def stdio(
        self, command: str, args: list[LocatedText] | None, env: dict[str, LocatedText]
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
            if _SECRET_LIKE.search(name.lower()) and self._is_literal(value.text):
                self._warn_of_secret(value.line, f"variable {quoted(name)}")
        program, *arguments = (
            self._template(word) if self._dialect.expands_command else literal(word.text)
            for word in words
        )
        variables = {name: self._template(value) for name, value in env.items()}
        return StdioTransport(program, tuple(arguments), variables)

    def http(self, url: str, headers: dict[str, LocatedText]) -> HttpTransport:
        line = self._fields.line("url")
        template = self._template(LocatedText(url, line))
        check_url(self._file, line, self._owner, template, Permission.MCP_INSECURE)
        if template.references:
            self._file.needs_permission(
                Permission.MCP_URL_VARS, line, f"{self._owner} has a variable in its URL"
            )
        self._check_credentials_in(url, line)
        mcp_headers.check_names(self._file, headers)
        return HttpTransport(
            template, {name: self._header(name, headers[name]) for name in headers}
        )

    def _check_credentials_in(self, url: str, line: int) -> None:
        """Warns of a literal credential in the URL.

        No part of the URL is shown: a `?` in a password would make a name of its rest.
        """
        if (login := _LOGIN.match(url)) and self._is_literal(login[1]):
            self._warn_of_secret(line, "the login in the URL")
        query = url.partition("#")[0].partition("?")[2]
        for pair in query.split("&") if self._file.spend_budget(line, query.count("&")) else ():
            name, _, value = pair.partition("=")
            if (word := _SECRET_LIKE.search(name.lower())) and self._is_literal(value):
                self._warn_of_secret(line, f"the {word[0]} in the URL's query")

    def _header(self, name: str, value: LocatedText) -> Template:
        template = self._template(value, in_header=True)
        mcp_headers.check_value(self._file, self._owner, name, value, template)
        has_scheme = value.text.lstrip().lower().partition(" ")[0] in SCHEMES
        is_secret = has_scheme or _SECRET_LIKE.search(name.lower())
        if is_secret and self._is_literal(value.text) and not lacks_credential(value.text):
            self._warn_of_secret(value.line, f"header {quoted(name)}")
        return template

    def _template(self, item: LocatedText, *, in_header: bool = False) -> Template:
        if not self._file.spend_budget(item.line, item.text.count("$")):
            return Template()
        template = self._dialect.syntax(item.text)
        if any(isinstance(part, str) and "${" in part for part in template.parts):
            message = f"a ${{ in {self._owner} is no reference and stays as it is; write ${{NAME}}"
            self._file.warn(FolderCode.INVALID_REFERENCE, item.line, message)
        may_be_empty = not (in_header or self._dialect.empty_is_unset)
        self._file.context.variables += (
            VariableNeed(
                name, self._file.path, item.line, self._owner, may_be_empty, self._optional
            )
            for name, default in dict.fromkeys(template.references)
            if default is None
        )
        return template

    def _warn_of_secret(self, line: int, what: str) -> None:
        message = f"{what} of {self._owner} looks like a credential; use ${{NAME}} and a Secret"
        self._file.warn(FolderCode.SECRET_IN_FILE, line, message)

    def _is_literal(self, value: str) -> bool:
        return bool(value.strip()) and self._dialect.reference_start not in value
