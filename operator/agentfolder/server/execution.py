"""The environment in which tools, hooks and model clients run."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from agentfolder.folder.permissions import Permission
from agentfolder.server.redaction import Redactor

if TYPE_CHECKING:  # It would load the HTTP client for tools that need none.
    from agentfolder.server.outbound_http import OutboundPolicy


@dataclass(frozen=True)
class ExecutionEnvironment:
    """The variables, permissions, directories and connections that a worker gives an agent."""

    environment: Mapping[str, str]
    """The whole environment, for a folder's `${VAR}` references."""
    shell_environment: Mapping[str, str]
    """What commands inherit: the environment less the server's own secrets."""
    granted: frozenset[Permission]
    folder: Path
    """The agent's files, read-only. Prompt commands, text hooks and MCP servers start here."""
    workspace: Path
    """The one directory that tools may write to."""
    outbound: "OutboundPolicy"
    redact: Redactor
