"""The gibson format: a Go project that runs from its own image."""

from agentfolder.folder.formats.gibson.agent import LAYOUT, load

__all__ = ["LAYOUT", "load"]
