"""The ollie format: one JSON file an agent."""

from agentfolder.folder.formats.ollie.agent import LAYOUT, load

__all__ = ["LAYOUT", "load"]
