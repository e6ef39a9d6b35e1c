"""The claude format: `AGENTS.md`, with `knowledge/`, `.claude/skills/` and `.mcp.json`."""

from agentfolder.folder.formats.claude.agent import LAYOUT, load

__all__ = ["LAYOUT", "load"]
