"""The built-in agent server."""
