"""Tools that MCP servers provide."""
