"""The HTTP interface: A2A, /mcp, /v1, /api/agents, the chat page and the probes."""
