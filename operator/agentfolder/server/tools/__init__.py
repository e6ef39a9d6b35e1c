"""The tools that a model may call.

`open_toolbox` gathers those of one agent, and the run loop calls them through its `Toolbox`.
"""

from agentfolder.server.tools.base import (
    BLANK_MESSAGE,
    CallContext,
    NestedCall,
    ToolError,
    ToolFunction,
    subagent_spec,
)
from agentfolder.server.tools.factory import open_toolbox
from agentfolder.server.tools.schemas.arguments import check_arguments
from agentfolder.server.tools.toolbox import Toolbox, capped, storable

__all__ = [
    "BLANK_MESSAGE",
    "CallContext",
    "NestedCall",
    "ToolError",
    "ToolFunction",
    "Toolbox",
    "capped",
    "check_arguments",
    "open_toolbox",
    "storable",
    "subagent_spec",
]
