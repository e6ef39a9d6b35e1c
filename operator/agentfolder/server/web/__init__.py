"""The HTTP interface: A2A, /api/agents, the chat page and the probes."""
