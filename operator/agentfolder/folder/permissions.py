"""The table of permissions: the switches with which an Agent lets its folder do something risky.

The spec's fields, the names that a profile may limit, the pod's variables and the server's
settings are all derived from this table. After a change, run `make generate`.
"""

from enum import StrEnum
from typing import Self


class Permission(StrEnum):
    """A permission. Its value is the path of its boolean field in an Agent's spec."""

    variable: str
    """The environment variable that grants it to the server."""
    description: str
    """The field's description, which `kubectl explain` prints."""

    def __new__(cls, path: str, variable: str, description: str) -> Self:
        member = str.__new__(cls, path)
        member._value_, member.variable, member.description = path, variable, description
        return member

    # Every pod gets each variable, in this order. So adding or moving an entry changes the pod
    # template, and restarts every agent when the operator is upgraded.
    MCP_STDIO = (
        "mcp.allowStdio",
        "MCP_ALLOW_STDIO",
        "Let the folder start MCP servers as processes in the pod (MCP_ALLOW_STDIO).",
    )
    MCP_INSECURE = (
        "mcp.allowInsecure",
        "MCP_ALLOW_INSECURE",
        "Let the folder reach MCP servers over plain http, in the cluster too"
        " (MCP_ALLOW_INSECURE).",
    )
    MCP_URL_VARS = (
        "mcp.allowURLVars",
        "MCP_ALLOW_URL_VARS",
        "Let the folder use ${VAR} in an MCP server's address (MCP_ALLOW_URL_VARS).",
    )
    INSECURE_REMOTES = (
        "a2a.allowInsecureRemotes",
        "A2A_ALLOW_INSECURE_REMOTES",
        "Let the folder call remote subagents over plain http (A2A_ALLOW_INSECURE_REMOTES).",
    )
    SHELL = (
        "allowShell",
        "AGENT_ALLOW_SHELL",
        "Let the folder run a shell in the pod: prompt commands, hooks and shell tools.",
    )
