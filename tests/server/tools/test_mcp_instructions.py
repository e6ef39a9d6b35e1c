from agentfolder.folder.permissions import Permission
from tests.support.mcp.scripted_server import scripted_program, scripted_toolbox, tool
from tests.support.mcp.sdk_server import server
from tests.support.server.toolboxes import SECRET, toolbox


async def test_the_prompt_has_the_instructions_of_the_servers_whose_tools_are_offered(tmp_path):
    def saying(name, text, **fields):
        return server(scripted_program(tools=[tool("stock")], instructions=text), name, **fields)

    servers = [
        saying("shop", "Amounts are in cents."),
        saying("silent", None),
        saying("unselected", "Unused."),
        saying("sealed", "Unused.", allowed_tools=()),
    ]
    async with toolbox(
        tmp_path, granted=[Permission.MCP_STDIO], mcp_servers=servers, tool_selection=("s*",)
    ) as tools:
        assert tools.prompt == (
            'The MCP server "shop" gives these instructions for its tools, whose names start with '
            "shop__:\nAmounts are in cents."
        )


async def test_instructions_are_masked_and_then_cut(tmp_path):
    instructions = "x" * 7990 + SECRET + "y" * 50_000
    async with scripted_toolbox(
        tmp_path, tools=[tool("stock")], instructions=instructions
    ) as tools:
        assert tools.prompt.endswith("x[redacted]\n[the rest is cut]")
