"""The SDK's server, with the one tool `ask`."""

import logging

from mcp import MCPError, types
from mcp.server import Server

from agentfolder import __version__
from agentfolder.folder.definition import Card
from agentfolder.server.web.adapter import ServedAgent
from agentfolder.server.web.mcp.ask import AskCall, McpContext
from agentfolder.server.web.mcp.results import AskResult

TOOL = "ask"
_INPUT_SCHEMA = {
    "type": "object",
    "properties": {
        "message": {
            "type": "string",
            "description": "A request for the agent, or the answer to its question. It sees "
            "nothing else of your chat or your files, so include all that it needs. An empty "
            "message sends nothing, and gets the latest result of the conversation.",
        },
        "conversation": {
            "type": "string",
            "description": "To go on with a conversation, the id that an earlier result gave. "
            "Leave it out to start a new one.",
        },
    },
    "required": ["message"],
    "additionalProperties": False,
}

log = logging.getLogger(__name__)


def mcp_server(agent: ServedAgent) -> Server:
    card = agent.definition.card
    tool = types.Tool(
        name=TOOL,
        title=f"Ask {card.name}",
        description=_description(card),
        input_schema=_INPUT_SCHEMA,
        output_schema=AskResult.model_json_schema(),
    )

    async def list_tools(_: McpContext, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[tool])

    async def call_tool(
        context: McpContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if params.name != TOOL:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. The only one is {TOOL}.")
        try:
            return await AskCall(agent, context).respond(params)
        except Exception:  # The SDK may send its text to the caller.
            log.exception("internal fault in a request")
            raise MCPError(types.INTERNAL_ERROR, "Internal error") from None

    return Server(
        agent.definition.name,
        version=__version__,
        title=card.name,
        # Some clients show their model only this, until it looks for a tool.
        instructions=f"The tool {TOOL} reaches the agent {card.name}. {card.description}".strip(),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _description(card: Card) -> str:
    skills = [f"- {skill.name}: {skill.description}" for skill in card.skills]
    opening = f"Ask the agent {card.name}, and get its answer. {card.description}".strip()
    return "\n".join([opening, "Its skills:", *skills]) if skills else opening
