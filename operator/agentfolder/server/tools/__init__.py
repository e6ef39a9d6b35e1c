"""The tools that a model may call."""

from agentfolder.server.tools.assembly import open_toolbox
from agentfolder.server.tools.schemas.arguments import check_arguments
from agentfolder.server.tools.tool import BLANK_MESSAGE, CallContext, describe_subagent
from agentfolder.server.tools.toolbox import Toolbox

__all__ = [
    "BLANK_MESSAGE",
    "CallContext",
    "Toolbox",
    "check_arguments",
    "describe_subagent",
    "open_toolbox",
]
