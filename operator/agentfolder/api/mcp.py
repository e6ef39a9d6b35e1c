"""The spec's `mcp`: what the folder's MCP servers may do, and changes to single servers."""

from typing import Annotated

from pydantic import Field

from agentfolder.api.base import StrictModel, matching
from agentfolder.api.model import HeaderValue
from agentfolder.api.permissions import with_permissions
from agentfolder.typedefs import Json


class McpServerSpec(StrictModel):
    url: Annotated[str, matching("[!-~]+", "a URL in ASCII, without spaces", 2048)] | None = None
    """The address, in place of the folder's address or command. It may hold ${VAR}. The folder's
    headers are not sent to another host."""
    headers: dict[str, HeaderValue] = Field(default_factory=dict)
    """Headers for each request, laid over the folder's. Write a token as ${VAR}, and take the
    variable from a Secret in env."""
    disabled: bool = False
    """Leave the server out. It then needs no permission or variable."""
    optional: bool | None = None
    """Whether the agent starts while the server is down or lacks a variable. Omitted: as the
    folder says."""


@with_permissions("mcp")
class McpSpec(StrictModel):
    servers: dict[str, McpServerSpec] = Field(default_factory=dict)
    """Fills in, moves or turns off the folder's MCP servers, by name, in subagents too."""

    def servers_as_json(self) -> dict[str, Json]:
        return {name: server.as_json() for name, server in self.servers.items()}
