"""A folder's requirements: permissions and variables. The operator and the server check them."""

from collections.abc import Collection, Mapping
from enum import StrEnum
from typing import NamedTuple

from agentfolder.folder.checks.header_values import value_problem
from agentfolder.folder.codes import FolderCode
from agentfolder.folder.findings import Finding, FindingLog, Severity
from agentfolder.folder.messages import quoted
from agentfolder.folder.permissions import Permission
from agentfolder.folder.syntax.templates import Template


class Runtime(StrEnum):
    """The server that runs a folder: the value of `spec.runtime.type`."""

    BUILTIN = "builtin"
    ADAM = "adam"


class PermissionNeed(NamedTuple):
    """A place in the folder that needs a permission."""

    permission: Permission
    path: str
    line: int | None
    reason: str
    """A clause, such as `server "files" starts a local process`."""
    optional: bool = False
    """Without it the agent starts and lacks one thing, so its absence is only a warning."""


class VariableNeed(NamedTuple):
    """A place in the folder that needs an environment variable."""

    name: str
    path: str
    line: int | None
    reason: str
    """What uses it, such as `server "docs"`."""
    may_be_empty: bool = True
    optional: bool = False
    """Without it the agent starts and lacks one thing, so its absence is only a warning."""
    is_token: bool = False
    """Sent as a bearer token, so once trimmed it must be printable ASCII without spaces."""
    header_key: str = ""
    """The HTTP header whose value it is part of, if any, as `header_key` names it."""

    def problem(self, environment: Mapping[str, str | None]) -> tuple[FolderCode, str] | None:
        if self.name not in environment:
            return FolderCode.VARIABLE_MISSING, "is not set; add it to spec.env or spec.envFrom"
        value = environment[self.name]
        if value is None:
            return None
        if not self.may_be_empty and not value.strip():
            return FolderCode.VARIABLE_EMPTY, "is empty; give it a value"
        if self.is_token and not all("!" <= character <= "~" for character in value.strip()):
            return (
                FolderCode.VARIABLE_INVALID,
                "is not ASCII without spaces; set it to the bare token",
            )
        return None


def header_key(name: str) -> str:
    """A header's name for comparing: in lower case, and without a value that slipped into it."""
    return quoted(name.lower())


class HeaderVariable(NamedTuple):
    """A variable in the value of an HTTP header."""

    name: str
    path: str
    line: int | None
    header: str
    """Such as `header "Authorization" of server "docs"`."""
    before: str
    """A scheme such as `Bearer `, a stand-in for any other text, or nothing."""
    after: str
    header_key: str

    def problem(self, environment: Mapping[str, str | None]) -> str | None:
        """What is wrong with the header once the variable is filled in.

        A blank value is a `VariableNeed`'s problem, or else its default's.
        """
        value = environment.get(self.name) or ""
        return value_problem(self.before + value + self.after) if value.strip() else None


class VariableUse(NamedTuple):
    """A place in the folder that passes a variable's value on, whether or not it has a default."""

    name: str
    path: str
    line: int | None
    owner: str
    """What gets the value, such as `server "docs"`."""
    header_key: str = ""


class Address(NamedTuple):
    """A URL that the agent connects to, and where it is written."""

    url: Template
    path: str
    line: int | None
    owner: str
    header_key: str = ""
    """`host` for that header, with which a request reaches another site on the same server."""

    def __repr__(self) -> str:
        return f"Address(of {self.owner} in {self.path})"  # The URL may hold a secret.


class DefaultVariables(dict[str, str]):
    """The values that a folder itself gives to variables. A directory's is `/`."""

    def __repr__(self) -> str:
        return f"DefaultVariables({len(self)})"  # A value, or a mistyped name, may be a secret.


class ServerNeeds(NamedTuple):
    """The requirements that come from one MCP server."""

    permissions: tuple[PermissionNeed, ...] = ()
    variables: tuple[VariableNeed, ...] = ()
    header_variables: tuple[HeaderVariable, ...] = ()
    variable_uses: tuple[VariableUse, ...] = ()
    addresses: tuple[Address, ...] = ()


class DeclaredServer(NamedTuple):
    """What is needed to apply `mcp.servers` to one of a folder's servers. It shows no secret."""

    name: str
    path: str
    line: int | None
    tool_prefix: str
    is_process: bool
    origin: str | None
    """As `url_origin` gives it."""
    has_headers: bool
    optional: bool
    awaits: str | None
    """As on `McpServer`."""
    needs: ServerNeeds
    """They are among the folder's requirements, unless the server awaits a field."""
    skip_warnings: tuple[Finding, ...]
    """The findings that say why it does."""


class Requirements(NamedTuple):
    """All that a folder needs from its Agent."""

    permissions: tuple[PermissionNeed, ...] = ()
    variables: tuple[VariableNeed, ...] = ()
    model_variables: tuple[VariableNeed, ...] = ()
    """Needed by the folder's own model, so not when the deployment names another."""
    header_variables: tuple[HeaderVariable, ...] = ()
    names_model: bool = False
    """The folder brings a model of its own."""
    own_image: bool = False
    """The folder is a compiled program, which no runtime of ours can serve."""
    runtime_findings: tuple[tuple[Runtime, Finding], ...] = ()
    """What has no effect in one runtime (a warning) or stops it (an error)."""
    servers: tuple[DeclaredServer, ...] = ()
    """Those of subagents too."""
    variable_uses: tuple[VariableUse, ...] = ()
    addresses: tuple[Address, ...] = ()
    """Those of MCP servers and remote agents."""
    model_address: Address | None = None
    model_key_variable: str | None = None
    """With `model_address`, of the folder's own model."""
    default_variables: Mapping[str, str] = DefaultVariables()

    def unmet(
        self,
        *,
        runtime: Runtime,
        granted: Collection[Permission],
        environment: Mapping[str, str | None],
        model_given: bool,
    ) -> list[Finding]:
        """Findings for what a deployment lacks. In `environment`, None is set but unknown."""
        log = FindingLog()
        for permission, path, line, reason, optional in self.permissions:
            if permission not in granted:
                variable = permission.variable
                message = f"{reason}; set spec.{permission} to true (outside a cluster, {variable})"
                severity = Severity.WARNING if optional else Severity.ERROR
                log.add(severity, FolderCode.PERMISSION_MISSING, path, line, message)
        for need in self.variables + (() if model_given else self.model_variables):
            if problem := need.problem(environment):
                code, fix = problem
                severity = Severity.WARNING if need.optional else Severity.ERROR
                message = f"{need.reason} uses the variable {quoted(need.name)}, which {fix}"
                log.add(severity, code, need.path, need.line, message)
        for use in self.header_variables:
            if fault := use.problem(environment):
                message = f"with the value of the variable {quoted(use.name)}, {use.header} {fault}"
                log.add(Severity.WARNING, FolderCode.VARIABLE_INVALID, use.path, use.line, message)
        return log.findings + [found for where, found in self.runtime_findings if where == runtime]
