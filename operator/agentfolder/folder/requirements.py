"""What a folder needs from whatever runs it. The operator and the server check it alike."""

from collections.abc import Collection, Mapping
from enum import StrEnum
from typing import NamedTuple

from agentfolder.folder.findings import Finding


class Runtime(StrEnum):
    BUILTIN = "builtin"
    ADAM = "adam"


class Permission(StrEnum):
    """Spelled as the path of the field in an Agent's spec."""

    MCP_STDIO = "mcp.allowStdio"
    MCP_INSECURE = "mcp.allowInsecure"
    MCP_URL_VARS = "mcp.allowURLVars"
    INSECURE_REMOTES = "a2a.allowInsecureRemotes"
    SHELL = "allowShell"


PERMISSION_VARIABLES = {
    Permission.MCP_STDIO: "MCP_ALLOW_STDIO",
    Permission.MCP_INSECURE: "MCP_ALLOW_INSECURE",
    Permission.MCP_URL_VARS: "MCP_ALLOW_URL_VARS",
    Permission.INSECURE_REMOTES: "A2A_ALLOW_INSECURE_REMOTES",
    Permission.SHELL: "AGENT_ALLOW_SHELL",
}


class PermissionNeed(NamedTuple):
    permission: Permission
    path: str
    line: int | None
    reason: str
    """A clause, such as `server "files" starts a local process`."""


class VariableNeed(NamedTuple):
    name: str
    path: str
    line: int | None
    reason: str
    """What uses it, such as `server "docs"`."""
    may_be_empty: bool = True
    optional: bool = False
    """Without it the agent starts and lacks one thing, so its absence is only a warning."""


class Requirements(NamedTuple):
    permissions: tuple[PermissionNeed, ...] = ()
    variables: tuple[VariableNeed, ...] = ()
    model_variables: tuple[VariableNeed, ...] = ()
    """Needed by the folder's own model, so not when the deployment names another."""
    names_model: bool = False
    """The folder brings a model of its own."""
    own_image: bool = False
    """The folder is a compiled program, which no runtime of ours can serve."""
    runtime_findings: tuple[tuple[Runtime, Finding], ...] = ()
    """What has no effect in one runtime (a warning) or stops it (an error)."""

    def unmet(
        self,
        *,
        runtime: Runtime,
        granted: Collection[Permission],
        environment: Mapping[str, str | None],
        model_given: bool,
    ) -> list[Finding]:
        """Findings for what a deployment lacks. In `environment`, None is set but unknown."""
        raise NotImplementedError
