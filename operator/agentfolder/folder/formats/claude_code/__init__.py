"""The claude-code format: a Claude Code project, plugin or marketplace, or an Agent Plugin."""

from agentfolder.folder.formats.claude_code.agent import LAYOUT, load

__all__ = ["LAYOUT", "load"]
