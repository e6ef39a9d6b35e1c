"""The agent as an MCP server, at /mcp."""
