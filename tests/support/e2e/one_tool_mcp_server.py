"""An MCP server over stdio, whose one tool is simple enough for a very small model."""

from mcp.server import MCPServer

server = MCPServer("shop", log_level="WARNING")


@server.tool(structured_output=False)
def count_stock() -> str:
    """Counts stock."""
    return "in stock: 6850"


if __name__ == "__main__":
    server.run()
