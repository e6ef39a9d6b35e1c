"""The tools that a model may call."""

from agentfolder.server.tools.arguments import check_arguments
from agentfolder.server.tools.assembly import open_toolbox
from agentfolder.server.tools.tool import CallContext
from agentfolder.server.tools.toolbox import Toolbox

__all__ = ["CallContext", "Toolbox", "check_arguments", "open_toolbox"]
