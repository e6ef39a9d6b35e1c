"""The a3s format: an A3S Code AgentDir, as releases up to 8.6 read it."""

from agentfolder.folder.formats.a3s.agent import LAYOUT, load

__all__ = ["LAYOUT", "load"]
