"""The limits that a folder puts on tool calls."""
